#include "session/table_files.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <ranges>

#include "fs/file_steps.h"
#include "fs/file_system.h"
#include "fs/glob.h"
#include "fs/hadoop/trash.h"
#include "fs/io_threads.h"
#include "fs/local_file_system.h"
#include "session/definitions.h"
#include "session/delta_tables.h"
#include "tables/acid/acid_table.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/protected_folders.h"
#include "tables/transaction.h"

namespace skep {
namespace {

bool IsPlain(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; }

// As MetaStoreUtils.encodeTableName, so that no name can reach outside its database's folder.
std::string FolderName(std::string_view name) {
  std::string folder;
  for (const char c : name) {
    folder += IsPlain(c) ? std::string(1, c) : fmt::format("-{}-", static_cast<int>(c));
  }
  return folder;
}

bool Exists(std::string_view path) { return FileSystem::For(path).Stat(path).has_value(); }

void RemoveEmptyFolders(std::string_view path, std::string_view top) {
  for (; path != top && IsWithin(path, top); path = ParentPath(path)) {
    FileSystem::For(path).RemoveIfEmpty(path);
    if (Exists(path)) return;
  }
}

bool CanRename(std::string_view path) { return FileSystem::For(path).RenamesAtomically(path); }

std::vector<std::string> AllFilesAt(const std::string& path) {
  std::vector<std::string> paths;
  for (FileStatus& file : FileSystem::For(path).ListTree(path, /*with_hidden=*/true)) {
    paths.push_back(std::move(file.path));
  }
  return paths;
}

void RemoveEmptyTree(const std::string& folder) {
  std::vector<FileStatus> entries = ListIfPresent(folder);
  std::erase_if(entries, [](const FileStatus& entry) { return !entry.is_directory; });
  ForEachRequest(folder, entries.size(), [&](size_t i) { RemoveEmptyTree(entries[i].path); });
  FileSystem::For(folder).RemoveIfEmpty(folder);
}

// It is read from the settings that the session began with, which no statement can change.
std::optional<std::string> ConfiguredWarehouse(const Context& context) {
  const auto folder = context.session.initial_settings.Find("hive.metastore.warehouse.dir");
  // A plain path, as hive-site.xml often has, gives way to the warehouse that Skep was started on.
  if (!folder || SchemeOf(WithoutFileScheme(*folder)).empty()) return std::nullopt;
  return NormalizePath(*folder);
}

}  // namespace

void ValidateName(const sql::Identifier& name) {
  constexpr size_t kLongest = 128;
  const auto forbidden = [](unsigned char c) { return c < ' ' || c == '.'; };
  if (name.name.empty() || name.name.size() > kLongest ||
      std::ranges::any_of(name.name, forbidden)) {
    throw Error(ErrorCode::kSemantic,
                "A database's or table's name has 1 to {} bytes, and no '.' or control character",
                kLongest)
        .At(name.position);
  }
}

std::string FolderOfDatabases(const Context& context) {
  return context.catalog.FolderForDatabases().value_or(
      ConfiguredWarehouse(context).value_or(context.session.warehouse));
}

std::string DefaultDatabaseLocation(std::string_view name, const Context& context) {
  return JoinPath(FolderOfDatabases(context), FolderName(name) + ".db");
}

std::string DefaultLocation(const Table& table, const Context& context) {
  std::string folder = RequireDatabase({table.database}, context).location;
  if (folder == context.session.warehouse) folder = ConfiguredWarehouse(context).value_or(folder);
  return JoinPath(context.catalog.FolderForTable(table).value_or(folder), FolderName(table.name));
}

std::string DefaultLocation(const Table& table, std::span<const std::string> partition_values) {
  return JoinPath(table.storage.location, PartitionName(table.partition_columns, partition_values));
}

bool OwnsFiles(const Table& table) {
  if (table.kind == TableKind::kView) return false;
  if (IsDeltaTable(table)) return IsOwnDeltaTable(table);
  return table.kind != TableKind::kExternal || IsTrue(table.parameters, "external.table.purge");
}

void FileChanges::Transact(const Context& context, const std::function<void(FileChanges&)>& work) {
  YieldingToFolders(context.catalog, [&] { Attempt(context, work); });
}

void FileChanges::Attempt(const Context& context, const std::function<void(FileChanges&)>& work) {
  FileChanges files(context);
  try {
    context.catalog.Atomically([&] {
      DirectorySyncBatch syncs;
      work(files);
      syncs.Flush();
    });
  } catch (Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) {
      files.Undo();
      throw;
    }
    // Nothing is deleted, and what was set aside for that goes back.
    std::erase_if(files.moves_, [&](const auto& move) {
      if (std::ranges::count(files.discarded_, move.second, &SetAside::path) > 0) return false;
      error.In(fmt::format("the move of {} to {}, which stands", move.first, move.second));
      return true;
    });
    files.copied_.clear();
    files.created_.clear();
    files.Undo();
    throw;
  } catch (...) {
    files.Undo();
    throw;
  }
  files.lock_.reset();
  const auto warn = [&](const std::string& warning) {
    if (!warning.empty()) context.sink.Warn(warning);
  };
  std::ranges::for_each(files.warnings_, warn);
  try {
    for (const SetAside& folder : files.discarded_) warn(folder.Remove());
    for (const FileTree& tree : files.left_) warn(tree.Remove());
    for (const auto& [path, top] : files.to_prune_) RemoveEmptyFolders(path, top);
  } catch (const Error& error) {
    context.sink.Warn(fmt::format("Some files were left behind. {}", error.what()));
  }
}

void FileChanges::KeepReadersFrom(const Table& table) {
  // One at a time, or this and a query of two tables could wait for each other.
  lock_.reset();
  if (table.kind == TableKind::kView || IsDeltaTable(table)) return;
  const std::string& root = table.storage.location;
  FileSystem& file_system = FileSystem::For(root);
  // A metastore may be Skep's service, which takes this lock to move the folder.
  if (file_system.IsRemote() || context_.catalog.IsRemote()) {
    SettleCommits(root, &context_.catalog);
  } else if (file_system.Stat(root).value_or(FileStatus()).is_directory) {
    lock_ = LockFolder(root);
  }
}

void FileChanges::CreateFolder(const std::string& path) {
  if (Exists(path)) return;
  FileSystem::For(path).CreateDirectories(path);
  created_.push_back(path);
}

std::string FileChanges::FileTree::Remove() const {
  std::string warning = to_trash ? TrashFiles(files) : "";
  if (!to_trash) FileSystem::For(folder).RemoveFiles(files);
  RemoveEmptyTree(folder);
  return warning;
}

std::string FileChanges::SetAside::Remove() const {
  if (to_trash) return TrashTree(path, origin);
  FileSystem::For(path).Remove(path);
  return {};
}

void FileChanges::Copy(const std::string& from, const std::string& to) {
  const std::vector<std::string> originals = AllFilesAt(from);
  std::vector<std::string>& copies = copied_.emplace_back(to).files;
  for (const std::string& path : originals) copies.push_back(to + path.substr(from.size()));
  ForEachRequest(from, originals.size(), [&](size_t i) {
    context_.session.engine.ThrowIfCancelled();
    CopyFile(originals[i], copies[i]);
  });
  if (AllFilesAt(from) != originals) {
    throw Error(ErrorCode::kConflict, "{} was written to while it was being moved", from);
  }
  if (originals.empty()) FileSystem::For(to).CreateDirectories(to);
  left_.push_back({from, originals});
}

void FileChanges::Move(const std::string& from, const std::string& to) {
  FileSystem& file_system = FileSystem::For(to);
  if (!CanRename(from) || !CanRename(to) || &FileSystem::For(from) != &file_system) {
    if (!Exists(to)) return Exists(from) ? Copy(from, to) : void();
  } else if (Exists(from)) {
    file_system.CreateDirectories(ParentPath(to));
    try {
      if (file_system.RenameIfAbsent(from, to)) {
        moves_.emplace_back(from, to);
        return;
      }
    } catch (const Error& error) {
      // It may have been done, so Undo must try to move it back.
      if (error.code() == ErrorCode::kCommitUnknown) moves_.emplace_back(from, to);
      throw;
    }
  } else if (!Exists(to)) {
    return;
  }
  throw Error(ErrorCode::kStorage, "Cannot move {} to {}, which exists", from, to);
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
    if (!inside && (is_default || same_table)) continue;
    // What merely points into a table's own folder has no claim on it.
    const std::optional<Table> other = context_.catalog.FindTable(use.database, use.table);
    if (!is_default || (other && OwnsFiles(*other))) {
      return fmt::format("{}.{} uses it too", use.database, use.table);
    }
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
  if (const std::string reason = ReasonToKeep(path, table, is_default); !reason.empty()) {
    warnings_.push_back(fmt::format("{} was not deleted, because {}", path, reason));
    return;
  }
  const bool to_trash = !skips_trash_ && !SkipsTrash(table.parameters);
  // Listed or renamed while the catalog is locked, so that a new table of the same name loses no
  // file, and takes none over.
  // A Hive metastore is not locked, and may yet refuse.
  if (!CanRename(path) || context_.catalog.IsRemote())
    return left_.push_back({path, AllFilesAt(path), to_trash});
  discarded_.push_back({JoinPath(ParentPath(path), ".dropped-" + RandomName()), path, to_trash});
  Move(path, discarded_.back().path);
}

void FileChanges::Prune(std::string_view path, std::string_view top) {
  to_prune_.emplace_back(path, top);
}

void FileChanges::Undo() noexcept {
  // The failure that led here is the one to report, so each step is only tried.
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  for (const auto& move : std::views::reverse(moves_)) {
    attempt([&] { FileSystem::For(move.first).RenameIfAbsent(move.second, move.first); });
  }
  for (const FileTree& tree : copied_) attempt([&] { tree.Remove(); });
  for (const std::string& path : std::views::reverse(created_)) {
    attempt([&] { FileSystem::For(path).RemoveIfEmpty(path); });
  }
}

void RemoveTable(const Table& table, FileChanges& files, const Context& context,
                 const Removal& removal) {
  if (IsAcidTable(table) && !removal.locked.contains(table.QualifiedName())) {
    context.environment.transaction.RequireDdlLock(table);
  }
  if (OwnsFiles(table)) files.KeepReadersFrom(table);
  for (Table& dependent : context.catalog.ListDependents(table)) {
    if (dependent.kind == TableKind::kMaterializedView) {
      throw Error(ErrorCode::kSemantic, "Cannot drop {}, which the materialized view {} reads",
                  table.QualifiedName(), dependent.QualifiedName())
          .Remedy("Drop that first.");
    }
    std::erase_if(dependent.constraints, [&](const Constraint& constraint) {
      return constraint.parent_table == table.QualifiedName();
    });
    context.catalog.AlterTable(dependent.database, dependent.name, dependent);
  }
  std::vector<Partition> partitions;
  if (OwnsFiles(table)) partitions = context.catalog.ListPartitions(table);
  context.catalog.DropTable(table.database, table.name);
  if (removal.keep_files) return;
  for (const Partition& partition : partitions) {
    if (!IsWithin(partition.storage.location, table.storage.location)) {
      files.Discard(table, &partition);
    }
  }
  files.Discard(table);
}

}  // namespace skep
