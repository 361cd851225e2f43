#include "tables/follow_ups.h"

#include <algorithm>
#include <chrono>

#include "catalog/commit_marks.h"
#include "catalog/record.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "tables/delta/owed_entry.h"
#include "tables/delta/promised_commit.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/journal.h"
#include "tables/hive/record_file.h"

namespace skep {
namespace {

std::string FolderOfRecords(std::string_view warehouse) {
  return JoinPath(warehouse, ".skep/follow-ups");
}

// Records store these numbers.
enum Kind : uint8_t { kDirectory, kDeltaCommit, kDeltaEntry };

bool IsDeltaCommit(const FollowUp& follow_up) { return !follow_up.commit.empty(); }

std::string Encode(std::span<const FollowUp> follow_ups, std::string_view warehouse) {
  RecordWriter out(warehouse);
  for (const FollowUp& one : follow_ups) {
    out.AddPath(one.root);
    if (!one.entry.empty()) {
      out.AddNumber(kDeltaEntry);
      out.AddNumber(one.follows_version);
      out.AddBytes(EncodeRecord(one.entry));
      continue;
    }
    out.AddNumber(IsDeltaCommit(one) ? kDeltaCommit : kDirectory);
    if (!IsDeltaCommit(one)) continue;
    out.Add(one.commit);
    out.Add("id " + one.table_id);
    out.AddNumber(one.follows_version);
  }
  return out.text();
}

std::vector<FollowUp> Read(const std::string& record, std::string_view warehouse, bool stands) {
  std::vector<FollowUp> follow_ups;
  try {
    for (RecordReader in(warehouse, record); in.found() && !in.AtEnd();) {
      FollowUp one{.root = in.TakePath()};
      const int64_t kind = in.TakeNumber();
      if (kind == kDeltaEntry) {
        one.follows_version = in.TakeNumber();
        DecodeRecord(in.TakeBytes(), one.entry);
      } else if (kind != kDirectory) {
        one.commit = in.Take();
        const std::string id = in.Take();
        in.Require(id.starts_with("id "));
        one.table_id = id.substr(3);
        one.follows_version = in.TakeNumber();
      }
      if (stands || !IsDeltaCommit(one)) follow_ups.push_back(std::move(one));
    }
  } catch (const Error& error) {
    // Its writer died while writing it, and so before it did anything.
    if (stands || error.code() != ErrorCode::kCorruptFile) throw;
  }
  return follow_ups;
}

// Returns the failure that no later attempt can mend, if there is one.
std::optional<Error> Settle(std::span<const FollowUp> follow_ups, Catalog& catalog) {
  std::optional<Error> broken;
  for (const FollowUp& one : follow_ups) {
    if (!one.entry.empty()) {
      delta::SettleEntry(one, catalog);
      continue;
    }
    if (!IsDeltaCommit(one)) {
      SettleCommits(one.root, &catalog);
      Staging::RemoveAbandoned(ListIfPresent(one.root));
      continue;
    }
    try {
      delta::MakePromisedCommit(one);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kConflict) throw;
      broken = BrokenPromise(one.root, error);
    }
  }
  return broken;
}

// It must not come back after a loss of power, and undo what later statements do.
void RemoveRecord(const std::string& path) {
  FileSystem::For(path).Remove(path);
  SyncRemovalsFrom(ParentPath(path));
}

void SettleRecord(const FileStatus& record, const std::string& warehouse, CommitMarks& marks,
                  Catalog& catalog) {
  constexpr std::chrono::hours kTriedFor{1};
  const std::string_view mark = BaseName(record.path);
  const bool stands = marks.HasMark(mark);
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::milliseconds(record.modified_millis);
  std::optional<Error> broken;
  try {
    const std::shared_ptr<void> claim = marks.Claim(mark);
    try {
      broken = Settle(Read(record.path, warehouse, stands), catalog);
    } catch (const Error&) {
      if (stands || age < kTriedFor) throw;
    }
    RemoveRecord(record.path);
  } catch (Error& error) {
    // A directory has its own journal, so it stops no statement. A conflict is over the claim.
    if (!stands || error.code() == ErrorCode::kConflict) return;
    error.In(fmt::format("finishing the interrupted statement of {}", record.path))
        .Remedy("Make its Delta tables writable, or remove that record to give up their rows.");
    throw;
  }
  if (broken) throw *std::move(broken);
}

}  // namespace

FollowUpRecord::FollowUpRecord(Catalog& catalog, std::span<const FollowUp> follow_ups) {
  CommitMarks& marks = CommitMarks::Of(catalog);
  if (follow_ups.empty()) return;
  const std::string warehouse = marks.Warehouse();
  const std::string folder = FolderOfRecords(warehouse);
  const std::string mark = RandomName();
  PrepareFolder(folder);
  claim_ = marks.Claim(mark);
  if (std::ranges::any_of(follow_ups, IsDeltaCommit)) {
    // The sync of the new record makes the removal of the others durable too.
    std::vector<std::string> kept;
    for (const FileStatus& record : ListIfPresent(folder)) kept.emplace_back(BaseName(record.path));
    marks.PutMark(folder, mark, kept);
  }
  path_ = JoinPath(folder, mark);
  WriteWholeFile(path_, Encode(follow_ups, warehouse));
}

std::unique_ptr<FollowUpRecord> FollowUpRecord::IfPossible(Catalog& catalog,
                                                           const std::string& directory) {
  try {
    // It creates no warehouse, but a metastore's client has only its journals there.
    const std::string warehouse = CommitMarks::Of(catalog).Warehouse();
    if (!catalog.IsRemote() && (warehouse.empty() || !FileSystem::For(warehouse).Stat(warehouse))) {
      return nullptr;
    }
    return std::make_unique<FollowUpRecord>(catalog, std::vector{FollowUp{.root = directory}});
  } catch (const Error&) {
    return nullptr;
  }
}

void FollowUpRecord::Remove() noexcept {
  try {
    if (!path_.empty()) RemoveRecord(path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next statement removes it.
  }
}

void SettleFollowUps(Catalog& catalog, bool must_look) {
  static LookTimer timer;
  CommitMarks& marks = CommitMarks::Of(catalog);
  const std::string warehouse = marks.Warehouse();
  if (!must_look && !timer.IsDue(warehouse)) return;
  std::vector<FileStatus> records;
  try {
    records = ListIfPresent(FolderOfRecords(warehouse));
  } catch (const Error&) {  // A user may have rights only to tables that are elsewhere.
    return;
  }
  for (const FileStatus& record : records) {
    if (!marks.IsClaimed(BaseName(record.path))) SettleRecord(record, warehouse, marks, catalog);
  }
}

Error BrokenPromise(const std::string& root, const Error& conflict) {
  return Error(ErrorCode::kStorage,
               "A multi-insert has committed, but can no longer change the Delta table {}. {}",
               root, conflict.what())
      .Remedy("Its other targets have their rows, so repeat only the INSERT into that table.");
}

}  // namespace skep
