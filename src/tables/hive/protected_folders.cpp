#include "tables/hive/protected_folders.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "catalog/default_database.h"
#include "common/error.h"
#include "common/process_variables.h"
#include "common/properties.h"
#include "fs/file_steps.h"
#include "fs/io_threads.h"
#include "fs/local_file_system.h"
#include "fs/real_path.h"
#include "tables/acid_folder_names.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/staging.h"

namespace skep {
namespace {

bool Holds(std::string_view folder, std::string_view name) {
  return FileSystem::For(folder).Stat(JoinPath(folder, name)).has_value();
}

bool HoldsDeltaLog(std::string_view folder) { return Holds(folder, "_delta_log"); }

std::string DeltaTable(std::string_view root) { return fmt::format("the Delta table {}", root); }
std::string AcidTable(std::string_view root) { return fmt::format("the ACID table {}", root); }

// `folder` is a real path. Links are not followed, as deleting one leaves its target alone.
std::optional<std::string> VersionedTableBelow(const std::string& folder, bool acid_counts) {
  std::vector<std::string> below;
  for (const FileStatus& entry : FileSystem::For(folder).List(folder)) {
    if (!entry.is_directory) continue;
    if (BaseName(entry.path) == "_delta_log") return DeltaTable(folder);
    if (acid::IsWrittenLikeFolder(BaseName(entry.path))) {
      if (acid_counts) return AcidTable(folder);
      continue;
    }
    // A hidden folder may be another writer's, and be gone at any moment.
    if (BaseName(entry.path).starts_with('.') || RealPath(entry.path) != entry.path) continue;
    below.push_back(entry.path);
  }
  std::vector<std::optional<std::string>> tables(below.size());
  ForEachRequest(folder, below.size(),
                 [&](size_t i) { tables[i] = VersionedTableBelow(below[i], acid_counts); });
  for (std::optional<std::string>& table : tables) {
    if (table) return std::move(table);
  }
  return std::nullopt;
}

// Links are not followed here either.
bool HasCatalogBelow(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    if (entry->is_symlink(ignored) || !entry->is_directory(ignored)) continue;
    if (entry->path().filename() == ".skep" || HasCatalogBelow(entry->path())) return true;
  }
  return false;
}

void RequirePlainFiles(std::string_view location, std::span<const FileStatus> files,
                       const std::function<bool(std::string_view folder)>& is_delta_root) {
  std::string_view checked;
  for (const FileStatus& file : files) {
    const std::string_view parent = ParentPath(file.path);
    if (parent == std::exchange(checked, parent)) continue;
    if (parent.size() > location.size() && acid::IsWrittenLikeFolder(BaseName(parent)) &&
        BaseName(file.path).starts_with("bucket_")) {
      throw Error(ErrorCode::kUnsupported, "{} holds the files of a transactional table", location)
          .Remedy(fmt::format("A full ACID table can be queried as orc.`{}`.", ParentPath(parent)));
    }
    for (std::string_view folder = parent; folder.size() >= std::max<size_t>(location.size(), 2);
         folder = ParentPath(folder)) {
      if (is_delta_root(folder)) {
        throw Error(ErrorCode::kSemantic, "{} is a Delta table, whose files may hold removed rows",
                    folder)
            .Remedy(fmt::format("Query it as delta.`{}`, or declare it STORED AS DELTA.", folder));
      }
    }
  }
}

constexpr const char* kSharedFolder = "skep.folder.shared";
constexpr const char* kOutsidePartitions = "skep.overwrite.outside";

// The other paths under which the catalog may have a local folder or a part of it, each with the
// part that it stands for: with the folder's links followed, and by way of the warehouse's or a
// table's. None lies within another.
std::map<std::string, std::string> AliasesOf(const std::string& path, Catalog& catalog,
                                             OthersLinks others) {
  const std::string real = RealPath(path);
  std::vector<Link> links;
  if (others == OthersLinks::kFollow) links = catalog.ListLinks();
  const std::string warehouse =
      catalog.FindDatabase(kDefaultDatabase).value_or(Database()).location;
  std::ranges::move(LinksAmong({&warehouse, 1}), std::back_inserter(links));
  std::map<std::string, std::string> aliases = {{real, path}};
  for (const Link& link : links) {
    if (link.real == "/" || real == "/") continue;
    if (IsWithin(real, link.real)) {
      aliases.emplace(link.path + real.substr(link.real.size()), path);
    } else if (IsWithin(link.real, real)) {
      aliases.emplace(link.path, path + link.real.substr(real.size()));
    }
  }
  aliases.erase(path);
  std::erase_if(aliases, [&](const auto& alias) {
    std::string_view above = ParentPath(alias.first);
    while (above.size() > 1 && !aliases.contains(std::string(above))) above = ParentPath(above);
    return above.size() > 1;
  });
  return aliases;
}

std::optional<Error> SharingError(std::string_view deed, const std::string& folder,
                                  const FolderOwner& owner, Catalog& catalog) {
  size_t own = 0;
  std::set<std::string> consenting;
  for (const LocationUse& use : UsesOf(folder, catalog)) {
    // A statement may declare a table over files that it has staged.
    if (use.table.empty() || !Staging::HomeOf(use.location).empty()) continue;
    const bool is_inside = IsWithin(use.location, folder);
    const std::string name = fmt::format("{}.{}", use.database, use.table);
    if (owner.table != nullptr && name == owner.table->QualifiedName()) {
      if (!is_inside || ++own <= owner.locations) continue;
      return Error(ErrorCode::kSemantic, "{} {} would change the rows of another partition of {}",
                   deed, folder, name)
          .Remedy(
              "ALTER TABLE ... PARTITION (...) SET LOCATION can give each a folder of its own.");
    }
    if (consenting.contains(name) || (!is_inside && !ReachesDownTo(use, folder, catalog))) continue;
    if (IsTrue(catalog.FindTable(use.database, use.table).value_or(Table()).parameters,
               kSharedFolder)) {
      consenting.insert(name);
      continue;
    }
    return Error(ErrorCode::kSemantic, "{} {} would take the files of the table {}", deed, folder,
                 name)
        .Remedy(fmt::format("Use a folder that holds nothing else. If {0} is meant to change with "
                            "it, first run ALTER TABLE {0} SET TBLPROPERTIES ('{1}'='true').",
                            name, kSharedFolder));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> VersionedTableAround(std::string_view path) {
  const std::string real = RealPath(path);
  for (std::string_view folder = real; folder.size() > 1; folder = ParentPath(folder)) {
    if (BaseName(folder) == "_delta_log") return DeltaTable(ParentPath(folder));
    try {
      if (HoldsDeltaLog(folder)) return DeltaTable(folder);
    } catch (const Error& error) {
      // Rights in a bucket often end at a prefix.
      if (error.code() != ErrorCode::kPermissionDenied || folder == real) throw;
      break;
    }
    if (acid::IsWrittenLikeFolder(BaseName(folder))) return AcidTable(ParentPath(folder));
  }
  return std::nullopt;
}

std::optional<std::string> VersionedTableAt(std::string_view path, bool acid_counts) {
  if (auto around = VersionedTableAround(path)) return around;
  const std::optional<FileStatus> status = FileSystem::For(path).Stat(path);
  return status && status->is_directory ? VersionedTableBelow(RealPath(path), acid_counts)
                                        : std::nullopt;
}

std::optional<std::string> VersionedTableBesides(std::string_view root) {
  const std::string real = RealPath(root);
  if (auto around = VersionedTableAround(ParentPath(real))) return around;
  for (const FileStatus& entry : FileSystem::For(real).List(real)) {
    if (!entry.is_directory || BaseName(entry.path).starts_with('.') ||
        RealPath(entry.path) != entry.path)
      continue;
    if (auto found = VersionedTableBelow(entry.path, /*acid_counts=*/true)) return found;
  }
  return std::nullopt;
}

std::optional<std::string> VitalContents(std::string_view folder, Catalog& catalog) {
  const std::string real = RealPath(folder);
  constexpr const char* kCatalog = "a warehouse's catalog";
  if ((!IsRemotePath(real) && Holds(real, ".skep")) ||
      (real + '/').find("/.skep/") != std::string::npos) {
    return kCatalog;
  }
  const auto holds = [&](std::string_view path) {
    return !path.empty() && IsWithin(RealPath(path), real);
  };
  if (holds(ProcessVariable("HOME").value_or(""))) return "the home directory";
  if (holds(".")) return "the current directory";
  for (const std::string& name : catalog.ListDatabases()) {
    const std::optional<Database> database = catalog.FindDatabase(name);
    if (database && holds(database->location)) return "the database " + name;
  }
  if (!IsRemotePath(real) && HasCatalogBelow(real)) return kCatalog;
  return std::nullopt;
}

void RequireUnshared(std::string_view deed, const std::string& folder, const FolderOwner& owner,
                     Catalog& catalog) {
  if (std::optional<Error> error = SharingError(deed, folder, owner, catalog))
    throw *std::move(error);
}

void RequireOwnToOverwrite(const std::string& folder, const Table& table) {
  const std::string& root = table.storage.location;
  if (IsTrue(table.parameters, kOutsidePartitions) || IsWithin(RealPath(folder), RealPath(root)) ||
      ListDataFiles(folder).empty()) {
    return;
  }
  throw Error(ErrorCode::kSemantic, "Overwriting {} would delete files outside the folder of {}",
              RealPath(folder), table.QualifiedName())
      .Remedy(fmt::format("If they are all the partition's, first run ALTER TABLE {} SET "
                          "TBLPROPERTIES ('{}'='true').",
                          table.QualifiedName(), kOutsidePartitions));
}

void RequireSafeToEmpty(const std::string& folder, const FolderOwner& owner, Catalog& catalog) {
  if (!IsRemotePath(folder) && !FileSystem::For(folder).Stat(folder)) return;
  if (const std::optional<std::string> lost = VitalContents(folder, catalog)) {
    throw Error(ErrorCode::kSemantic, "Overwriting {} would delete {}", folder, *lost)
        .Remedy("Use a folder that holds nothing else.");
  }
  if (std::optional<Error> error = SharingError("Overwriting", folder, owner, catalog)) {
    RequireWritableFolder(folder);  // which no property can mend
    throw *std::move(error);
  }
  if (owner.table != nullptr) RequireOwnToOverwrite(folder, *owner.table);
}

bool ReachesDownTo(const LocationUse& above, std::string_view folder, Catalog& catalog) {
  if (IsWithin(folder, above.location) && IsHiddenBelow(above.location, folder)) return false;
  const std::string real = RealPath(above.location);
  const std::optional<Table> table = catalog.FindTable(above.database, above.table);
  // Such a table reads only its partitions' folders.
  if (table && !table->partition_columns.empty() && RealPath(table->storage.location) == real) {
    return false;
  }
  return std::ranges::none_of(catalog.ListDatabases(), [&](const std::string& name) {
    const std::string location = catalog.FindDatabase(name).value_or(Database()).location;
    return !location.empty() && IsWithin(RealPath(location), real);
  });
}

std::vector<LocationUse> UsesOf(const std::string& path, Catalog& catalog, OthersLinks others) {
  const std::string_view own = RootOfPath(path);
  std::vector<LocationUse> uses;
  for (const std::string& root : SpellingsOfRoot(own)) {
    for (LocationUse& use : catalog.ListUses(root + path.substr(own.size()))) {
      use.location.replace(0, root.size(), own);
      uses.push_back(std::move(use));
    }
  }
  if (!own.empty()) return uses;
  for (const auto& [alias, part] : AliasesOf(path, catalog, others)) {
    for (LocationUse& use : catalog.ListUses(alias)) {
      if (IsWithin(use.location, path) || IsWithin(path, use.location)) continue;  // it is there
      const bool is_inside = IsWithin(use.location, alias);
      if (is_inside) use.location.replace(0, alias.size(), part);
      if (is_inside || part == path) uses.push_back(std::move(use));
    }
  }
  return uses;
}

std::vector<FileStatus> ListPlainFolder(std::string_view location) {
  FileSystem& file_system = FileSystem::For(location);
  if (&file_system != &LocalFileSystem()) {
    const bool with_hidden = file_system.AsObjectStore() != nullptr;
    return PlainFilesAmong(location, file_system.ListTree(location, with_hidden));
  }
  std::set<std::string, std::less<>> delta_roots;
  std::vector<FileStatus> files = ListLocalTree(location, [&](auto folder, auto name) {
    if (name == "_delta_log") delta_roots.emplace(folder);
    return false;
  });
  RequirePlainFiles(location, files, [&](auto folder) { return delta_roots.contains(folder); });
  return files;
}

std::vector<FileStatus> PlainFilesAmong(std::string_view location, std::vector<FileStatus> files) {
  const bool lists_hidden = FileSystem::For(location).AsObjectStore() != nullptr;
  std::set<std::string, std::less<>> delta_roots;
  std::erase_if(files, [&](const FileStatus& file) {
    if (!lists_hidden || !IsHiddenBelow(location, file.path)) return false;
    if (const size_t log = file.path.find("/_delta_log/"); log != std::string::npos) {
      delta_roots.insert(file.path.substr(0, log));
    }
    return true;
  });
  RequirePlainFiles(location, files, [&](std::string_view folder) {
    return lists_hidden ? delta_roots.contains(folder) : HoldsDeltaLog(folder);
  });
  return files;
}

}  // namespace skep
