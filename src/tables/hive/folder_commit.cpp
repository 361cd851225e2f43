#include "tables/hive/folder_commit.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "catalog/commit_marks.h"
#include "common/error.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "tables/hive/folder_journal.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/journal.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/recorded_commit.h"

namespace skep {

std::string CopyName(std::string_view name, size_t copy) {
  const size_t dot = std::min(name.rfind('.'), name.size());
  return fmt::format("{}_copy_{}{}", name.substr(0, dot), copy, name.substr(dot));
}

void RequireWritableFolder(const std::string& folder) {
  if (const auto table = VersionedTableAt(folder)) {
    throw Error(ErrorCode::kReadOnly, "Writing to {} would change {}, which is read-only", folder,
                *table);
  }
}

FolderCommit::FolderCommit(Staging& staging, Catalog* catalog, std::string table)
    : staging_(staging),
      catalog_(catalog),
      table_(std::move(table)),
      lock_(LockFolder(staging.root())) {
  const std::string& root = staging.root();
  if (IsRemotePath(root)) {
    recorded_ = std::make_unique<RecordedCommit>(root, catalog_, table_);
    undid_crash_ = recorded_->undid_crash();
  } else {
    undid_crash_ = SettleFolderJournal(root, catalog_);
  }
  Staging::RemoveAbandoned(FileSystem::For(root).List(root));
}

FolderCommit::~FolderCommit() {
  if (finished_ || recorded_) return;
  try {
    UndoMoves(moves_, staging_.root());
  } catch (const Error&) {
    staging_.Keep();
  }
}

void FolderCommit::Plan(const FolderChange& change) {
  RequireWritableFolder(change.folder);
  FileSystem& file_system = FileSystem::For(change.folder);
  std::vector<std::string> missing;
  for (std::string_view path = change.folder; !path.empty() && !file_system.Stat(path);
       path = ParentPath(path)) {
    missing.emplace_back(path);
  }
  for (const std::string& path : std::views::reverse(missing)) moves_.push_back({path, path});
  if (missing.empty()) file_system.CreateDirectories(change.folder);  // refuses a file

  std::set<std::string, std::less<>> taken;
  std::vector<FileStatus> entries = ListIfPresent(change.folder);
  if (!IsWithin(change.folder, staging_.root())) Staging::RemoveAbandoned(entries);
  for (FileStatus& entry : entries) {
    const std::string_view name = BaseName(entry.path);
    if (change.replace && !IsHiddenName(name)) {
      moves_.push_back({std::move(entry.path), staging_.NewPath(change.folder)});
    } else {
      taken.emplace(name);
    }
  }
  for (const StagedFile& file : change.files) {
    std::string name = file.name;
    for (size_t copy = 1; !taken.insert(name).second; ++copy) name = CopyName(file.name, copy);
    moves_.push_back({file.path, JoinPath(change.folder, name)});
  }
}

void FolderCommit::PutMark() {
  CommitMarks& marks = CommitMarks::Of(*catalog_);
  marks.PutMark(staging_.root(), MarkOf(moves_), {});
  const auto adds = [](const Move& move) { return !Staging::HomeOf(move.from).empty(); };
  if (const auto first = std::ranges::find_if(moves_, adds); first != moves_.end()) {
    marks.PutWitness(first->to, SizeOf({.path = first->from}));
  }
}

void FolderCommit::Apply(std::span<const FolderChange> changes, bool by_catalog) {
  const std::string& root = staging_.root();
  // A local table can have partitions elsewhere.
  if (!recorded_ && std::ranges::any_of(changes, IsRemotePath, &FolderChange::folder)) {
    recorded_ = std::make_unique<RecordedCommit>(root, catalog_, table_);
  }
  if (recorded_) {
    const bool puts_mark = by_catalog && (table_.empty() || catalog_->IsRemote());
    return recorded_->Apply(changes, puts_mark);
  }
  DirectorySyncBatch syncs;
  for (const FolderChange& change : changes) Plan(change);
  const auto renames = std::ranges::count_if(moves_, &Move::IsRename);
  if (renames > (by_catalog ? 0 : 1)) {
    if (by_catalog) PutMark();
    marked_ = by_catalog;
    WriteFolderJournal(staging_, moves_, /*has_mark=*/by_catalog);
    syncs.Flush();
  }
  for (const Move& move : moves_) {
    move.IsRename() ? PublishNew({.path = move.from}, move.to) : PrepareFolder(move.to);
  }
  syncs.Flush();
}

std::vector<FileStatus> FolderCommit::FilesIn(std::string_view folder) const {
  std::vector<FileStatus> files = ListDataFiles(folder);
  if (recorded_)
    std::erase_if(files, [&](const auto& file) { return recorded_->Drops(file.path); });
  return files;
}

bool FolderCommit::Mark(Properties& parameters) {
  if (recorded_) recorded_->Mark(parameters);
  return recorded_ != nullptr;
}

void FolderCommit::RequireUndecided() const {
  if (recorded_) recorded_->RequireUndecided();
}

std::string FolderCommit::Finish() {
  if (recorded_) return recorded_->Finish();
  finished_ = marked_;
  try {
    const bool had_journal = RemoveFolderJournal(staging_.root());
    finished_ = true;
    if (had_journal) SyncRemovalsFrom(staging_.root());
    if (marked_) CommitMarks::Of(*catalog_).ForgetMark(staging_.root(), MarkOf(moves_));
  } catch (const Error& error) {
    if (!finished_) throw;
    staging_.Keep();  // whoever comes next finishes it
    return fmt::format("The statement is committed, but some files were left. {}", error.what());
  }
  return {};
}

void FolderCommit::FinishInDoubt() {
  if (recorded_) {
    recorded_->FinishInDoubt();
  } else if (marked_) {
    finished_ = true;
    staging_.Keep();
  } else {
    Finish();
  }
}

bool HoldsCommittedFiles(std::string_view root, std::string_view folder, Catalog& catalog) {
  if (ListDataFiles(folder).empty()) return false;
  SettleCommits(root, &catalog);
  return !ListDataFiles(folder).empty();
}

bool SettleCommits(std::string_view root, Catalog* catalog) {
  FileSystem& file_system = FileSystem::For(root);
  if (file_system.IsRemote()) return SettleRecordedCommits(std::string(root), catalog);
  if (!HasFolderJournal(root)) return false;
  const auto lock = LockFolder(root);
  bool has_undone = false;
  if (lock) {
    has_undone = SettleFolderJournal(root, catalog);
  } else if (catalog != nullptr && !catalog->IsRemote()) {
    // Without locks, a crashed commit is told from a running one only if that holds the catalog.
    catalog->Atomically(
        [&] { has_undone = HasMarkedJournal(root) && SettleFolderJournal(root, catalog); });
  }
  Staging::RemoveAbandoned(file_system.List(root));
  return has_undone;
}

std::unique_ptr<DirectoryLock> HoldOffCommits(std::string_view root,
                                              const std::function<void()>& after_crash,
                                              Catalog* catalog) {
  FileSystem& file_system = FileSystem::For(root);
  if (file_system.IsRemote()) return nullptr;
  // A statement may have moved the folder, or a partition's, and be undecided or have died.
  const auto puts_back = [&] {
    if (catalog == nullptr) return false;
    const bool has_waited = AwaitMovesAt(root, *catalog);
    return SettleJournals(*catalog) || has_waited;
  };
  while (true) {
    const std::optional<FileStatus> status = file_system.Stat(root);
    if (!status && (puts_back() || file_system.Stat(root))) continue;
    if (!status || !status->is_directory) return nullptr;
    std::unique_ptr<DirectoryLock> lock;
    try {
      lock = file_system.LockShared(root);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFileNotFound) throw;
      continue;
    }
    if (!lock) return nullptr;
    // The folder may have been dropped or renamed while this waited.
    if (file_system.Stat(root).value_or(FileStatus()).generation != status->generation) continue;
    puts_back();
    if (!HasFolderJournal(root)) return lock;
    if (!after_crash) {
      throw Error(ErrorCode::kStorage,
                  "A write to {} was interrupted, and left only some of its files", root)
          .Remedy("Query the table that is stored there, or repeat the write.");
    }
    lock.reset();
    if (SettleCommits(root, catalog)) after_crash();
  }
}

}  // namespace skep
