#include "tables/hive/journal.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <thread>

#include "catalog/commit_marks.h"
#include "fs/file_steps.h"
#include "fs/hadoop/trash.h"
#include "fs/io_threads.h"
#include "fs/local_file_system.h"
#include "tables/hive/commit_records.h"
#include "tables/hive/entries.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/record_file.h"

namespace skep {
namespace {

using namespace std::chrono_literals;
using Step = Journal::Step;
using Kind = Step::Kind;

std::string FolderOfJournals(std::string_view warehouse) {
  return JoinPath(warehouse, ".skep/journal");
}

// A journal's records are named MARK.N. They come by mark and in order. The mark of a record that
// is still being written is empty.
std::map<std::string, std::vector<FileStatus>> ListJournals(std::string_view warehouse) {
  std::map<std::string, std::vector<FileStatus>> journals;
  for (FileStatus& record : ListIfPresent(FolderOfJournals(warehouse))) {
    const std::string_view name = BaseName(record.path);
    const std::string mark(name.substr(0, name.find('.')));
    journals[mark].push_back(std::move(record));
  }
  return journals;
}

std::optional<FileStatus> Stat(std::string_view path) { return FileSystem::For(path).Stat(path); }

// A copy of the warehouse has another.
int64_t IdentityOf(std::string_view warehouse) {
  if (IsRemotePath(warehouse)) return 0;
  return static_cast<int64_t>(Stat(JoinPath(warehouse, ".skep")).value_or(FileStatus()).generation);
}

bool StaysWithin(const Step& step, std::string_view warehouse) {
  const auto is_within = [&](const std::string& path) {
    return path.empty() || IsWithin(path, warehouse);
  };
  return is_within(step.from) && is_within(step.to) &&
         std::ranges::all_of(step.files, is_within, &FileStatus::path);
}

std::string Encode(std::span<const Step> steps, std::string_view warehouse) {
  RecordWriter out(warehouse);
  out.Add(warehouse);
  out.AddNumber(IdentityOf(warehouse));
  for (const Step& step : steps) {
    out.AddNumber(static_cast<int64_t>(step.kind));
    for (const std::string& path : {step.from, step.to}) {
      out.AddNumber(path.empty() ? 0 : 1);
      if (!path.empty()) out.AddPath(path);
    }
    out.AddNumber(step.to_trash ? 1 : 0);
    out.AddNumber(static_cast<int64_t>(step.generation));
    out.AddNumber(std::ssize(step.files));
    for (const FileStatus& file : step.files) out.AddFile(file);
  }
  return out.text();
}

// A record that has gone has no steps.
std::vector<Step> ReadSteps(std::span<const FileStatus> records, std::string_view warehouse) {
  std::vector<Step> steps;
  for (const FileStatus& record : records) {
    RecordReader in(warehouse, record.path);
    if (!in.found()) continue;
    const std::string origin = in.Take();
    const int64_t identity = in.TakeNumber();
    // Outside folders are the original's too, which has settled these steps and gone on.
    const bool is_stale_copy = identity != IdentityOf(warehouse) &&
                               identity == IdentityOf(origin) &&
                               !Stat(JoinPath(FolderOfJournals(origin), BaseName(record.path)));
    while (!in.AtEnd()) {
      const int64_t kind = in.TakeNumber();
      in.Require(kind >= 0 && kind <= static_cast<int64_t>(Kind::kPrune));
      Step& step = steps.emplace_back(static_cast<Kind>(kind));
      for (std::string* path : {&step.from, &step.to}) {
        if (in.TakeNumber() != 0) *path = in.TakePath();
      }
      step.to_trash = in.TakeNumber() != 0;
      step.generation = static_cast<uint64_t>(in.TakeNumber());
      for (int64_t left = in.TakeNumber(); left > 0; --left) {
        step.files.push_back(in.TakeFile());
        in.Require(IsWithin(step.files.back().path, step.from) || step.from.empty());
      }
      if (is_stale_copy && !StaysWithin(step, warehouse)) steps.pop_back();
    }
  }
  return steps;
}

std::vector<std::string> PathsOf(std::span<const FileStatus> files) {
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const FileStatus& file : files) paths.push_back(file.path);
  return paths;
}

std::vector<std::string> PathsOfCopies(const Step& step) {
  std::vector<std::string> paths = PathsOf(step.files);
  for (std::string& path : paths) path.replace(0, step.from.size(), step.to);
  return paths;
}

// What lies behind a link is not the folder's, so the link goes in its place.
std::vector<std::string> PathsToDelete(const Step& step) {
  std::vector<std::string> paths = PathsOf(step.files);
  if (step.from.empty() || IsRemotePath(step.from)) return paths;
  for (std::string& path : paths) {
    const std::string file = path;
    for (std::string_view above = ParentPath(file); IsWithin(above, step.from);
         above = ParentPath(above)) {
      if (IsLink(above)) path = above;
    }
  }
  return paths;
}

void RemoveEmptyTree(const std::string& folder) {
  if (IsLink(folder)) return FileSystem::For(folder).Remove(folder);
  if (!Stat(folder).value_or(FileStatus()).is_directory) return;
  std::vector<FileStatus> entries = ListIfPresent(folder);
  std::erase_if(entries, [](const FileStatus& entry) { return !entry.is_directory; });
  ForEachRequest(folder, entries.size(), [&](size_t i) { RemoveEmptyTree(entries[i].path); });
  FileSystem::For(folder).RemoveIfEmpty(folder);
}

void Copy(const Step& step, const std::function<void()>& check) {
  const std::vector<std::string> copies = PathsOfCopies(step);
  ForEachRequest(step.from, copies.size(), [&](size_t i) {
    if (check) check();
    CopyFile(step.files[i].path, copies[i]);
  });
  if (PathsOf(FileSystem::For(step.from).ListTree(step.from, /*with_hidden=*/true)) !=
      PathsOf(step.files)) {
    throw Error(ErrorCode::kConflict, "{} was written to while it was being moved", step.from);
  }
  if (copies.empty()) FileSystem::For(step.to).CreateDirectories(step.to);
}

void Do(const Step& step, const std::function<void()>& check) {
  if (step.kind == Kind::kCopy) return Copy(step, check);
  // A folder may have been set aside with one that holds it.
  if (step.kind > Kind::kSetAside || !Stat(step.from)) return;
  FileSystem& file_system = FileSystem::For(step.to);
  file_system.CreateDirectories(ParentPath(step.to));
  if (file_system.RenameIfAbsent(step.from, step.to)) return;
  throw Error(ErrorCode::kStorage, "Cannot move {} to {}, which exists", step.from, step.to);
}

// Keeps what `target` has by now, as a writer may have made it anew.
void MoveInto(const FileStatus& source, const std::string& target) {
  FileSystem& file_system = FileSystem::For(target);
  if (file_system.RenameIfAbsent(source.path, target)) return;
  if (source.is_directory && Stat(target).value_or(FileStatus()).is_directory) {
    for (const FileStatus& entry : file_system.List(source.path)) {
      MoveInto(entry, JoinPath(target, BaseName(entry.path)));
    }
    return file_system.RemoveIfEmpty(source.path);
  }
  MoveInto(source, JoinPath(ParentPath(target), CopyName(BaseName(target), 1)));
}

// Can be repeated, and does nothing to a step that was never taken.
void UndoStep(const Step& step) {
  if (step.kind == Kind::kCopy) {
    FileSystem::For(step.to).RemoveFiles(PathsOfCopies(step));
    return RemoveEmptyTree(step.to);
  }
  if (step.kind > Kind::kSetAside || !HasEntry(step.to)) return;
  const std::optional<FileStatus> there = Stat(step.from);
  if (there && there->generation == step.generation) return;
  FileSystem::For(step.from).CreateDirectories(ParentPath(step.from));
  MoveInto(Stat(step.to).value_or(FileStatus{.path = step.to}), step.from);
}

void UndoSteps(std::span<const Step> steps) {
  for (const Step& step : std::views::reverse(steps)) UndoStep(step);
}

// Can be repeated. Returns a warning, if there is one, and adds the folders that it deletes from.
std::string FinishStep(const Step& step, std::set<std::string>& folders) {
  if (step.kind == Kind::kMove) return {};
  if (step.kind == Kind::kSetAside) {
    folders.emplace(ParentPath(step.to));
    return HasEntry(step.to) ? DeleteTree(step.to, step.from, step.to_trash) : "";
  }
  if (step.kind == Kind::kPrune) {
    for (std::string_view path = step.from; path != step.to && IsWithin(path, step.to);
         path = ParentPath(path)) {
      FileSystem::For(path).RemoveIfEmpty(path);
      if (Stat(path)) break;
      folders.emplace(ParentPath(path));  // the one that has gone can no longer be synced
    }
    return {};
  }
  const std::vector<std::string> paths = PathsToDelete(step);
  std::string warning = DeleteFiles(paths, step.to_trash);
  for (const std::string& path : paths) folders.emplace(ParentPath(path));
  if (!step.from.empty()) {
    RemoveEmptyTree(step.from);
    folders.emplace(ParentPath(step.from));
  }
  return warning;
}

// What it deletes cannot come back once the records have gone.
void FinishSteps(std::span<const Step> steps, std::vector<std::string>& warnings) {
  std::set<std::string> folders;
  for (const Step& step : steps) warnings.push_back(FinishStep(step, folders));
  std::ranges::for_each(folders, SyncRemovalsFrom);
}

// Other files may have taken the names since.
void KeepSameFiles(Step& step) {
  if (step.files.empty()) return;
  ForEachRequest(step.files[0].path, step.files.size(), [&](size_t i) {
    const std::optional<FileStatus> now = Stat(step.files[i].path);
    if (!now || !IsPlannedFile(step.files[i], *now)) step.files[i].path.clear();
  });
  std::erase_if(step.files, [](const FileStatus& file) { return file.path.empty(); });
}

// A metastore's other clients do not settle a journal first. One may have renamed the table whose
// drop was never sent, or have taken a folder for a table or partition. `folder` is the one from
// which a step would delete files.
void SpareUsed(std::vector<Step>& steps, std::string Step::* folder, Catalog& catalog) {
  if (!catalog.IsRemote()) return;
  std::erase_if(steps, [&](const Step& step) {
    const std::string& path = step.*folder;
    const auto is_there = [&](const LocationUse& use) { return IsWithin(use.location, path); };
    return !step.files.empty() && !path.empty() &&
           std::ranges::any_of(UsesOf(path, catalog), is_there);
  });
}

// A failure leaves only files that no table has, so it stops no statement.
void FinishAbandoned(std::span<const FileStatus> records, std::string_view warehouse,
                     Catalog& catalog) {
  constexpr auto kTriedFor = 1h;
  const auto attempt = [](const auto& work) {
    try {
      work();
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  const bool is_finished = attempt([&] {
    std::vector<Step> steps = ReadSteps(records, warehouse);
    SpareUsed(steps, &Step::from, catalog);
    std::ranges::for_each(steps, KeepSameFiles);
    std::vector<std::string> unheard;
    FinishSteps(steps, unheard);
  });
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::milliseconds(records.back().modified_millis);
  if (is_finished || age > kTriedFor) {
    attempt([&] { FileSystem::For(warehouse).RemoveFiles(PathsOf(records)); });
  }
}

void UndoAbandoned(std::vector<Step> steps, Catalog& catalog) {
  SpareUsed(steps, &Step::to, catalog);
  // A copy whose original has gone may be all that is left of it.
  if (catalog.IsRemote()) std::ranges::for_each(steps, KeepSameFiles);
  UndoSteps(steps);
}

// A user may have rights only to tables that are elsewhere.
std::map<std::string, std::vector<FileStatus>> VisibleJournals(std::string_view warehouse) {
  try {
    return ListJournals(warehouse);
  } catch (const Error&) {
    return {};
  }
}

// It must not come back and undo what later statements do.
void RemoveUndone(std::span<const std::string> records) {
  DeleteFiles(records, /*to_trash=*/false);
  if (!records.empty()) SyncRemovalsFrom(ParentPath(records[0]));
}

}  // namespace

void Journal::Record(std::span<const Step> steps) {
  CommitMarks& marks = CommitMarks::Of(catalog_);
  const auto only_prunes = [](const Step& step) { return step.kind == Kind::kPrune; };
  if (std::ranges::all_of(steps, only_prunes)) return;
  const std::string warehouse = marks.Warehouse();
  if (mark_.empty()) {
    mark_ = RandomName();
    claim_ = marks.Claim(mark_);
    // The sync of the new record makes the removal of the other journals durable too.
    std::vector<std::string> kept;
    for (const auto& [mark, records] : ListJournals(warehouse)) kept.push_back(mark);
    marks.PutMark("", mark_, kept);
  }
  records_.push_back(
      JoinPath(FolderOfJournals(warehouse), fmt::format("{}.{:08}", mark_, records_.size())));
  // Its draft has no mark, and would pass for that of a writer that has gone.
  marks.Exclusively([&] { PutIfAbsent(records_.back(), Encode(steps, warehouse)); });
}

void Journal::Take(std::vector<Step> steps, const std::function<void()>& check) {
  for (Step& step : steps) {
    if (step.kind > Kind::kSetAside) continue;
    step.generation = Stat(step.from).value_or(FileStatus()).generation;
  }
  DirectorySyncBatch syncs;
  Record(steps);
  syncs.Flush();
  for (Step& step : steps) Do(steps_.emplace_back(std::move(step)), check);
  syncs.Flush();
}

std::vector<std::string> Journal::Around(const std::function<void()>& transaction) {
  try {
    transaction();
  } catch (const Error& error) {
    error.code() == ErrorCode::kCommitUnknown ? SettleInDoubt() : Undo();
    throw;
  } catch (...) {
    Undo();
    throw;
  }
  return Finish();
}

std::vector<std::string> Journal::Finish() {
  std::vector<std::string> warnings;
  try {
    for (Step& step : steps_) {
      if (step.from.empty()) KeepSameFiles(step);  // their folders are another's
    }
    FinishSteps(steps_, warnings);
    DeleteFiles(records_, /*to_trash=*/false);
  } catch (const Error& error) {
    warnings.push_back(
        fmt::format("The statement is committed, but some files were left. {}", error.what()));
  }
  std::erase(warnings, "");
  return warnings;
}

void Journal::Undo() noexcept {
  try {
    UndoSteps(steps_);
    RemoveUndone(records_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Journal::SettleInDoubt() {
  if (records_.empty()) return;
  claim_.reset();
  try {
    CommitMarks::Of(catalog_).FinishAbandoned();
    SettleJournals(catalog_, /*must_look=*/true);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next statement tries again.
  }
}

bool SettleJournals(Catalog& catalog, bool must_look) {
  CommitMarks& marks = CommitMarks::Of(catalog);
  const std::string warehouse = marks.Warehouse();
  static LookTimer timer;
  if (!must_look && !timer.IsDue(warehouse)) return false;
  const auto is_claimed = [&](const auto& journal) { return marks.IsClaimed(journal.first); };
  if (std::ranges::all_of(VisibleJournals(warehouse), is_claimed)) return false;
  bool has_undone = false;
  std::vector<std::vector<FileStatus>> committed;
  marks.Exclusively([&] {
    // Once its writer has gone, a journal no longer grows.
    std::set<std::string> abandoned;
    for (const auto& journal : ListJournals(warehouse)) {
      if (!is_claimed(journal)) abandoned.insert(journal.first);
    }
    for (auto& [mark, records] : ListJournals(warehouse)) {
      if (!abandoned.contains(mark)) continue;
      if (marks.HasMark(mark)) {
        if (!marks.HasCallsLeft(mark)) committed.push_back(std::move(records));
        continue;
      }
      try {
        DirectorySyncBatch syncs;
        if (!mark.empty()) UndoAbandoned(ReadSteps(records, warehouse), catalog);
        syncs.Flush();
        RemoveUndone(PathsOf(records));
      } catch (Error& error) {
        if (mark.empty()) continue;  // nothing came of it, and the warehouse may be read-only
        error.In(fmt::format("undoing the interrupted statement of {}", records[0].path))
            .Remedy("Make its files reachable, or move them back and then remove that record.");
        throw;
      }
      has_undone = true;
    }
  });
  for (const std::vector<FileStatus>& records : committed)
    FinishAbandoned(records, warehouse, catalog);
  return has_undone;
}

bool AwaitMovesAt(std::string_view folder, Catalog& catalog) {
  CommitMarks& marks = CommitMarks::Of(catalog);
  const std::string warehouse = marks.Warehouse();
  const auto moves_it = [&](const Step& step) {
    return step.kind <= Kind::kSetAside &&
           (IsWithin(folder, step.from) || IsWithin(step.from, folder));
  };
  bool has_waited = false;
  for (const auto& [mark, records] : VisibleJournals(warehouse)) {
    if (!marks.IsClaimed(mark) || std::ranges::none_of(ReadSteps(records, warehouse), moves_it)) {
      continue;
    }
    while (!marks.HasMark(mark) && marks.IsClaimed(mark)) {
      has_waited = true;
      std::this_thread::sleep_for(5ms);
    }
  }
  return has_waited;
}

bool LookTimer::IsDue(std::string_view warehouse) {
  if (!IsRemotePath(warehouse)) return true;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_.load()) return false;
  next_ = now + 5s;
  return true;
}

}  // namespace skep
