#include "catalog/remote/ledger.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <thread>

#include "catalog/remote/change_record.h"
#include "catalog/remote/progress.h"
#include "catalog/sql/byte_locks.h"
#include "common/clock.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "types/hash.h"

namespace skep::remote {
namespace {

constexpr std::string_view kDraft = ".draft";
constexpr std::chrono::milliseconds kPause(200);

uint32_t HashOf(std::string_view text) { return static_cast<uint32_t>(HiveMurmur3(text)); }

// A mark is an empty file, whose name starts with this.
std::string PrefixOf(std::string_view folder) { return fmt::format("{:08x}-", HashOf(folder)); }
std::string_view MarkIn(std::string_view name) { return name.substr(name.find('-') + 1); }

std::string_view ClaimOf(std::string_view record) {
  const std::string_view name = BaseName(record);
  return name.substr(0, name.find('.'));
}

// Nullopt if it has gone, or is only a draft.
std::optional<Change> Read(const std::string& record) {
  if (record.ends_with(kDraft)) return std::nullopt;
  try {
    return DecodeChange(ReadWholeFile(record));
  } catch (Error& error) {
    if (error.code() == ErrorCode::kFileNotFound) return std::nullopt;
    error.In(record).Remedy("Check the tables that it names, then remove it.");
    throw;
  }
}

bool DropsPartitions(const Change& change) {
  return std::ranges::any_of(change.tables, [](const auto& table) {
    return std::ranges::any_of(table.second.partitions,
                               [](auto& one) { return !one.second.after; });
  });
}

// It must not come back after a loss of power, and repeat what later statements have undone.
void Remove(const std::string& record) {
  LocalFileSystem().Remove(record);
  SyncRemovalsFrom(ParentPath(record));
}

void Write(const std::string& record, const Change& change) {
  DirectorySyncBatch syncs;
  const std::string draft = record + std::string(kDraft);
  WriteWholeFile(draft, EncodeChange(change));
  LocalFileSystem().RenameIfAbsent(draft, record);
  syncs.Flush();
}

}  // namespace

void Ledger::Commit(Change change) {
  const Change essentials = Essentials(change);
  if (essentials.marks.empty() && !TakesSeveralCalls(essentials)) {
    return Send(client_, std::move(change));
  }
  const std::string record = JoinPath(Records(), RandomName());
  const std::shared_ptr<void> claim = Claim(ClaimOf(record));
  try {
    Write(record, essentials);
    Send(client_, std::move(change));
  } catch (const PartlyRefused&) {
    // To send the rest again would only fail the next statement too.
    try {
      if (Decide(record, essentials)) Remove(record);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next statement decides it.
    }
    throw;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) Withdraw(record, essentials, error);
    throw;
  }
  try {
    StoreMarks(essentials);
    Remove(record);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the record says the same.
  }
}

void Ledger::Withdraw(const std::string& record, const Change& change, const Error& cause) {
  try {
    LocalFileSystem().Remove(record + std::string(kDraft));
    if (!LocalFileSystem().Stat(record)) return;
    TakeBack(client_, change);
    Remove(record);
  } catch (const Error&) {
    // A transaction that has failed to commit never will.
    if (change.transaction != 0) return;
    throw Error(ErrorCode::kCommitUnknown, "The next statement will finish or undo this one. {}",
                cause.what());
  }
}

void Ledger::StoreMarks(const Change& change) const {
  DirectorySyncBatch syncs;
  for (const std::string& name : change.marks) {
    const std::string path = JoinPath(Marks(), name);
    if (!LocalFileSystem().Stat(path)) WriteWholeFile(path, "");
  }
  syncs.Flush();
  // Those that were there may be of a process that died before it synced them.
  SyncRemovalsFrom(Marks());
}

bool Ledger::IsMarked(std::string_view mark) const {
  return std::ranges::any_of(ListIfPresent(Marks()), [&](const FileStatus& file) {
    return MarkIn(BaseName(file.path)) == mark;
  });
}

bool Ledger::Decide(const std::string& record, const Change& change) {
  const int64_t written = LocalFileSystem().Stat(record).value_or(FileStatus()).modified_millis;
  const auto is_young = [&] {
    return std::abs(CurrentMillis() - written) < client_.late_calls().count();
  };
  const bool is_decided = !change.marks.empty() && IsMarked(MarkIn(change.marks.front()));
  Verdict verdict = Verdict::kStands;
  try {
    while (!is_decided && (verdict = Judge(client_, change)) == Verdict::kUnseen && is_young()) {
      std::this_thread::sleep_for(kPause);
    }
    if (verdict == Verdict::kFalls) TakeBack(client_, change);
  } catch (Error& error) {
    error.In(fmt::format("settling the interrupted statement of {}", record))
        .Remedy("If this lasts, remove that record to undo the statement's files.");
    throw;
  }
  if (verdict == Verdict::kStands) {
    StoreMarks(change);
    return true;
  }
  Remove(record);
  if (verdict != Verdict::kForgotten) return false;
  throw Error(ErrorCode::kCatalog,
              "An earlier write to {} was interrupted, and the metastore no longer knows whether "
              "it committed. Its other targets are left as they were before it",
              fmt::join(std::views::keys(change.stamps), ", "))
      .Remedy("Check those tables, and then repeat this statement.");
}

void Ledger::PutMark(std::string_view folder, std::string_view mark,
                     std::span<const std::string> kept, Change& change) {
  // Nothing kept other statements from putting marks since `kept` was listed.
  constexpr int64_t kKeptMillis = 60'000;
  LocalFileSystem().CreateDirectories(Marks());
  const std::string prefix = PrefixOf(folder);
  for (const FileStatus& file : ListIfPresent(Marks())) {
    const std::string_view name = BaseName(file.path);
    if (name.starts_with(prefix) && std::ranges::count(kept, MarkIn(name)) == 0 &&
        CurrentMillis() - file.modified_millis > kKeptMillis) {
      LocalFileSystem().Remove(file.path);
    }
  }
  change.marks.push_back(prefix + std::string(mark));
}

std::optional<std::pair<std::string, Change>> Ledger::FindRecord(std::string_view mark) const {
  for (const FileStatus& record : ListIfPresent(Records())) {
    std::optional<Change> change = Read(record.path);
    if (change && std::ranges::count(change->marks, mark, MarkIn) > 0) {
      return std::pair(record.path, *std::move(change));
    }
  }
  return std::nullopt;
}

bool Ledger::HasMark(std::string_view mark) {
  // A record goes only after its marks have come, so the records are looked at first.
  const auto found = FindRecord(mark);
  if (!found) return IsMarked(mark);
  const auto& [record, change] = *found;
  // For those calls, Skep's service locks a folder that the caller may hold.
  const bool leaves_rest = DropsPartitions(change);
  std::shared_ptr<void> claim;
  while (!(claim = TryClaim(ClaimOf(record)))) {
    if (leaves_rest && IsMarked(mark)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (!LocalFileSystem().Stat(record)) return IsMarked(mark);
  if (!Decide(record, change)) return false;
  if (!leaves_rest) SendRest(record, change);
  return true;
}

void Ledger::ForgetMark(std::string_view folder, std::string_view mark) const {
  try {
    LocalFileSystem().Remove(JoinPath(Marks(), PrefixOf(folder) + std::string(mark)));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the folder's next mark removes it.
  }
}

void Ledger::SendRest(const std::string& record, const Change& change) {
  constexpr int kAttempts = 4;
  for (int attempt = 1;; ++attempt) {
    try {
      Finish(client_, change);
      break;
    } catch (const Error& error) {
      if (dynamic_cast<const PartlyRefused*>(&error) == nullptr && IsLostConnection(error)) throw;
      if (attempt == kAttempts) {
        Remove(record);
        throw Error(ErrorCode::kCatalog,
                    "An earlier statement was interrupted, and the metastore refuses the rest of "
                    "it. {}",
                    error.what())
            .Remedy("Check its tables, and then repeat this one.");
      }
    }
    std::this_thread::sleep_for(attempt * attempt * kPause);
  }
  Remove(record);
}

void Ledger::FinishAbandoned() {
  for (const FileStatus& record : ListIfPresent(Records())) {
    if (IsClaimed(ClaimOf(record.path))) continue;
    const std::shared_ptr<void> claim = TryClaim(ClaimOf(record.path));
    if (!claim) continue;
    const std::optional<Change> change = Read(record.path);
    if (!change) {
      Remove(record.path);
    } else if (Decide(record.path, *change)) {
      SendRest(record.path, *change);
    }
  }
}

std::shared_ptr<void> Ledger::TryClaim(std::string_view name) {
  try {
    LocalFileSystem().CreateDirectories(folder_);
  } catch (Error& error) {
    error.Remedy("With a Hive metastore too, changes need a --warehouse that can be written.");
    throw;
  }
  const auto locks = std::make_shared<ByteLocks>(JoinPath(folder_, "claims.lock"));
  return locks->TryExclusive(HashOf(name)) ? locks : nullptr;
}

std::shared_ptr<void> Ledger::Claim(std::string_view mark) {
  if (std::shared_ptr<void> claim = TryClaim(mark)) return claim;
  throw Error(ErrorCode::kConflict, "Another statement holds the lock of the journal {}", mark);
}

bool Ledger::IsClaimed(std::string_view mark) {
  const int64_t key = HashOf(mark);
  return !ByteLocks(JoinPath(folder_, "claims.lock")).HeldExclusively({&key, 1}).empty();
}

std::unique_ptr<DirectoryLock> Ledger::Lock() {
  return LocalFileSystem().Lock(folder_, /*wait=*/true);
}

}  // namespace skep::remote
