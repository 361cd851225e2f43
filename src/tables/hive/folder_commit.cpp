#include "tables/hive/folder_commit.h"

#include <algorithm>
#include <set>

#include "common/error.h"
#include "common/strings.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/recorded_commit.h"

namespace skep {
namespace {

using Move = FolderCommit::Move;

std::string JournalPath(std::string_view root) { return JoinPath(root, ".skep-commit"); }

// Each path ends with a NUL. Those under the root are relative, as a warehouse can be moved.
std::string EncodeJournal(std::span<const Move> moves, std::string_view root) {
  std::string journal;
  for (const Move& move : moves) {
    for (const std::string& path : {move.from, move.to}) {
      journal += IsWithin(path, root) ? "./" + path.substr(root.size()) : path;
      journal += '\0';
    }
  }
  return journal;
}

// A journal comes with the table, so it may only name moves that a commit could have made.
bool IsStagingMove(std::string_view staged, std::string_view visible) {
  const std::string_view home = Staging::HomeOf(staged);
  return !home.empty() && IsWithin(ParentPath(visible), home);
}

std::vector<Move> ReadJournal(std::string_view root) {
  const std::string journal = ReadWholeFile(JournalPath(root));
  const std::vector<std::string_view> paths = SplitAt(journal, '\0');
  const auto resolve = [&](std::string_view path) {
    return NormalizePath(path.starts_with("./") ? JoinPath(root, path) : path);
  };
  bool valid = paths.size() % 2 == 1 && std::ranges::count(paths, "") == 1 && paths.back().empty();
  std::vector<Move> moves;
  for (size_t i = 0; valid && i + 1 < paths.size(); i += 2) {
    const Move& move = moves.emplace_back(resolve(paths[i]), resolve(paths[i + 1]));
    valid = IsStagingMove(move.from, move.to) || IsStagingMove(move.to, move.from);
  }
  if (!valid) {
    throw Error(ErrorCode::kCorruptFile, "The journal {} is damaged", JournalPath(root))
        .Remedy("Check the table's files and its .skep-staging folders, then remove the journal.");
  }
  return moves;
}

void Rename(std::string_view from, std::string_view to) {
  PublishNew({.path = std::string(from)}, std::string(to));
}

// A rename is durable at once, whereas a removed journal could come back after a loss of power.
void RetireJournal(std::string_view root) {
  FileSystem& file_system = FileSystem::For(root);
  const std::string journal = JournalPath(root);
  if (!file_system.Stat(journal)) return;
  const std::string retired = journal + "-done";
  file_system.Remove(retired);
  Rename(journal, retired);
  file_system.Remove(retired);
}

// Can be repeated, and works after any prefix of the moves.
void Undo(std::span<const Move> moves, std::string_view root) {
  for (size_t i = moves.size(); i-- > 0;) {
    FileSystem& file_system = FileSystem::For(moves[i].from);
    if (!file_system.Stat(moves[i].from) && file_system.Stat(moves[i].to)) {
      Rename(moves[i].to, moves[i].from);
    }
  }
  RetireJournal(root);
}

// The caller holds the root's lock.
bool UndoCrash(std::string_view root) {
  if (!FileSystem::For(root).Stat(JournalPath(root))) return false;
  Undo(ReadJournal(root), root);
  return true;
}

}  // namespace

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
    undid_crash_ = UndoCrash(root);
  }
  Staging::RemoveAbandoned(FileSystem::For(root).List(root));
}

FolderCommit::~FolderCommit() {
  if (finished_ || recorded_) return;
  try {
    Undo(moves_, staging_.root());
    for (size_t i = created_folders_.size(); i-- > 0;) {
      FileSystem::For(created_folders_[i]).RemoveIfEmpty(created_folders_[i]);
    }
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
  file_system.CreateDirectories(change.folder);
  created_folders_.insert(created_folders_.end(), missing.rbegin(), missing.rend());

  std::set<std::string, std::less<>> taken;
  for (FileStatus& entry : file_system.List(change.folder)) {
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

void FolderCommit::Apply(std::span<const FolderChange> changes) {
  const std::string& root = staging_.root();
  // A local table can have partitions elsewhere.
  if (!recorded_ && std::ranges::any_of(changes, IsRemotePath, &FolderChange::folder)) {
    recorded_ = std::make_unique<RecordedCommit>(root, catalog_, table_);
  }
  if (recorded_) return recorded_->Apply(changes);
  DirectorySyncBatch syncs;
  for (const FolderChange& change : changes) Plan(change);
  if (moves_.size() > 1) {
    const auto journal = FileSystem::For(root).Create(staging_.NewPath(root));
    journal->Append(EncodeJournal(moves_, root));
    journal->Close();
    Rename(journal->path(), JournalPath(root));
    syncs.Flush();
  }
  for (const Move& move : moves_) Rename(move.from, move.to);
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

std::string FolderCommit::Finish() {
  if (recorded_) return recorded_->Finish();
  RetireJournal(staging_.root());
  finished_ = true;
  return {};
}

bool HoldsCommittedFiles(std::string_view root, std::string_view folder, Catalog& catalog) {
  if (ListDataFiles(folder).empty()) return false;
  SettleCommits(root, &catalog);
  return !ListDataFiles(folder).empty();
}

bool SettleCommits(std::string_view root, Catalog* catalog) {
  FileSystem& file_system = FileSystem::For(root);
  if (file_system.IsRemote()) return SettleRecordedCommits(std::string(root), catalog);
  if (!file_system.Stat(JournalPath(root))) return false;
  const auto lock = LockFolder(root);
  // Without locks, a reader cannot tell a crashed commit from a running one.
  return lock != nullptr && UndoCrash(root);
}

std::unique_ptr<DirectoryLock> HoldOffCommits(std::string_view root,
                                              const std::function<void()>& after_crash) {
  FileSystem& file_system = FileSystem::For(root);
  if (file_system.IsRemote()) return nullptr;
  while (true) {
    const std::optional<FileStatus> status = file_system.Stat(root);
    if (!status || !status->is_directory) return nullptr;
    std::unique_ptr<DirectoryLock> lock = file_system.LockShared(root);
    if (!lock) return nullptr;
    // The folder may have been dropped or renamed while this waited.
    if (file_system.Stat(root).value_or(FileStatus()).generation != status->generation) continue;
    if (!file_system.Stat(JournalPath(root))) return lock;
    if (!after_crash) {
      throw Error(ErrorCode::kStorage,
                  "A write to {} was interrupted, and left only some of its files", root)
          .Remedy("Query the table that is stored there, or repeat the write.");
    }
    lock.reset();
    if (SettleCommits(root)) after_crash();
  }
}

}  // namespace skep
