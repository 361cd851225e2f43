#include "session/file_changes.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "fs/file_steps.h"
#include "fs/hadoop/trash.h"
#include "fs/local_file_system.h"
#include "fs/real_path.h"
#include "session/delta_tables.h"
#include "session/table_locations.h"
#include "tables/delta/log_paths.h"
#include "tables/hive/entries.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/protected_folders.h"
#include "tables/table_protocol.h"

namespace skep {
namespace {

using StepKind = Journal::Step::Kind;

bool Exists(std::string_view path) { return FileSystem::For(path).Stat(path).has_value(); }

bool CanRename(std::string_view path) { return FileSystem::For(path).RenamesAtomically(path); }

std::vector<FileStatus> AllFilesAt(const std::string& path) {
  return FileSystem::For(path).ListTree(path, /*with_hidden=*/true);
}

}  // namespace

bool CanRenameBetween(std::string_view from, std::string_view to) {
  return CanRename(from) && CanRename(to) && &FileSystem::For(from) == &FileSystem::For(to);
}

void FileChanges::Transact(const Context& context, const std::function<void(FileChanges&)>& work) {
  // That would keep a folder that Skep's metastore service is about to lock.
  if (context.catalog.IsRemote()) return Attempt(context, work);
  YieldingToFolders([&] { Attempt(context, work); });
}

void FileChanges::Attempt(const Context& context, const std::function<void(FileChanges&)>& work) {
  FileChanges files(context);
  const std::vector<std::string> later = files.journal_.Around([&] {
    try {
      context.catalog.Atomically([&] {
        SettleJournals(context.catalog);
        DirectorySyncBatch syncs;
        work(files);
        syncs.Flush();
        files.TakeSteps();
      });
    } catch (const std::exception& failure) {
      const auto* error = dynamic_cast<const Error*>(&failure);
      if (error == nullptr || error->code() != ErrorCode::kCommitUnknown) files.RemoveCreated();
      throw;
    }
    files.lock_.reset();
  });
  for (const std::string& warning : files.warnings_) context.sink.Warn(warning);
  for (const std::string& warning : later) context.sink.Warn(warning);
}

void FileChanges::TakeSteps() {
  journal_.Take(std::exchange(steps_, {}), [&] { context_.session.engine.ThrowIfCancelled(); });
}

void FileChanges::KeepReadersFrom(const Table& table) {
  // One at a time, or this and a query of two tables could wait for each other.
  if (lock_) TakeSteps();
  lock_.reset();
  if (table.kind == TableKind::kView) return;
  // Whoever holds a Delta log may have committed in the catalog, and be about to add to it.
  const std::string& location = table.storage.location;
  const std::string root = IsDeltaTable(table) ? JoinPath(location, delta::kLogFolder) : location;
  if (!IsDeltaTable(table)) SettleCommits(root, &context_.catalog);
  // A metastore may be Skep's service, which takes this lock to move the folder.
  if (IsRemotePath(root) || context_.catalog.IsRemote()) return;
  if (FileSystem::For(root).Stat(root).value_or(FileStatus()).is_directory) {
    lock_ = LockFolder(root);
  }
}

void FileChanges::CreateFolder(const std::string& path) {
  if (Exists(path)) return;
  if (std::ranges::count(SplitAt(path, '/'), delta::kLogFolder) > 0) {
    throw Error(ErrorCode::kSemantic, "Cannot create {}, which would pass for a Delta log", path);
  }
  FileSystem::For(path).CreateDirectories(path);
  created_.push_back(path);
}

void FileChanges::MoveFolders(std::span<const Move> moves, bool must_copy) {
  for (const auto& [from, to] : moves) {
    if (Exists(to)) {
      throw Error(ErrorCode::kStorage, "Cannot move {} to {}, which exists", from, to);
    }
    if (!Exists(from)) continue;
    if (std::error_code ignored; IsLink(from) && ParentPath(from) != ParentPath(to) &&
                                 std::filesystem::read_symlink(from, ignored).is_relative()) {
      throw Error(ErrorCode::kStorage, "Cannot move {} to {}: it is a relative link", from, to)
          .Remedy("Make the link absolute.");
    }
    if (CanRenameBetween(from, to) && !must_copy) {
      steps_.push_back({StepKind::kMove, from, to});
    } else {
      steps_.push_back({StepKind::kCopy, from, to, AllFilesAt(from)});
    }
  }
  TakeSteps();
}

std::string FileChanges::ReasonToKeep(const std::string& path, const Table& table,
                                      bool is_default) const {
  const std::string& warehouse = context_.session.warehouse;
  for (const std::string& folder : {warehouse, ConfiguredWarehouse(context_).value_or(warehouse)}) {
    if (IsWithin(RealPath(folder), RealPath(path))) return "it holds the warehouse";
  }
  if (IsWithin(RealPath(path), RealPath(JoinPath(warehouse, ".skep"))))
    return "it is the catalog's";
  if (!is_default) {
    if (const auto vital = VitalContents(path, context_.catalog)) return "it holds " + *vital;
  }
  if (const auto versioned = IsDeltaTable(table)
                                 ? VersionedTableBesides(path)
                                 : VersionedTableAt(path, /*acid_counts=*/!IsAcidTable(table))) {
    return "it overlaps " + *versioned;
  }
  if (IsDeltaTable(table)) {
    if (std::string reason = ReasonToKeepDeltaTable(table, context_.settings); !reason.empty())
      return reason;
  }
  for (const LocationUse& use : UsesOf(path, context_.catalog)) {
    const bool inside = IsWithin(use.location, path);
    if (use.table.empty()) {
      if (inside) return "it holds the database " + use.database;
      continue;
    }
    const bool same_table = use.database == table.database && use.table == table.name;
    if (!inside && (same_table || (is_default && !ReachesDownTo(use, path, context_.catalog)))) {
      continue;
    }
    return fmt::format("{}.{} uses it too", use.database, use.table);
  }
  return "";
}

void FileChanges::Discard(const Table& table, const Partition* partition) {
  const std::string& path = (partition != nullptr ? partition->storage : table.storage).location;
  if (!OwnsFiles(table) || !Exists(path)) return;
  // A partition's folder is only as much the table's own as the table's folder is.
  const bool is_default =
      table.storage.location == DefaultLocation(table, context_) &&
      (partition == nullptr || path == DefaultLocation(table, partition->values));
  const bool is_outside = partition != nullptr && !IsWithin(RealPath(JoinPath(path, "..")),
                                                            RealPath(table.storage.location));
  const std::string reason =
      is_outside ? "it is not inside the table's folder" : ReasonToKeep(path, table, is_default);
  if (!reason.empty()) {
    warnings_.push_back(fmt::format("{} was not deleted, because {}", path, reason));
    return;
  }
  const bool to_trash = !skips_trash_ && !SkipsTrash(table.parameters);
  // Listed or renamed while the catalog is locked, so that a new table of the same name loses no
  // file, and takes none over.
  // A Hive metastore is not locked, and may yet refuse.
  if (!CanRename(path) || context_.catalog.IsRemote()) {
    steps_.push_back({StepKind::kDelete, path, {}, AllFilesAt(path), to_trash});
  } else {
    const std::string aside = JoinPath(ParentPath(path), ".dropped-" + RandomName());
    steps_.push_back({StepKind::kSetAside, path, aside, {}, to_trash});
  }
}

void FileChanges::Prune(std::string_view path, std::string_view top) {
  steps_.push_back({StepKind::kPrune, std::string(path), std::string(top)});
}

void FileChanges::RemoveCreated() noexcept {
  try {
    for (const std::string& path : std::views::reverse(created_)) {
      FileSystem::For(path).RemoveIfEmpty(path);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

}  // namespace skep
