#include "tables/hive/protected_folders.h"

#include <algorithm>
#include <cstdlib>

#include "common/error.h"
#include "fs/glob.h"

namespace skep {
namespace {

bool HasEntry(std::string_view folder, std::string_view name) {
  return FileSystem::For(folder).Stat(JoinPath(folder, name)).has_value();
}

bool HoldsDeltaLog(std::string_view folder) { return HasEntry(folder, "_delta_log"); }

bool IsAcidFolderName(std::string_view name) {
  constexpr size_t kWriteIdDigits = 7;
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"base_", "delta_", "delete_delta_"},
      [&](std::string_view prefix) {
        if (!name.starts_with(prefix)) return false;
        const std::string_view id = name.substr(prefix.size());
        const size_t digits = std::min(id.find_first_not_of("0123456789"), id.size());
        // A longer number may be a date, as in base_20240101, unless a second id follows it.
        std::string_view rest = id.substr(digits);
        if (!rest.starts_with('_')) return digits == kWriteIdDigits;
        rest.remove_prefix(rest.starts_with("_v") ? 2 : 1);
        return digits == kWriteIdDigits ||
               (digits > kWriteIdDigits && rest.find_first_of("0123456789") == 0);
      });
}

std::string DeltaTable(std::string_view root) { return fmt::format("the Delta table {}", root); }
std::string AcidTable(std::string_view root) { return fmt::format("the ACID table {}", root); }

// `folder` is a real path. Links are not followed, as deleting one leaves its target alone.
std::optional<std::string> VersionedTableBelow(const std::string& folder) {
  for (const FileStatus& entry : FileSystem::For(folder).List(folder)) {
    if (!entry.is_directory) continue;
    if (BaseName(entry.path) == "_delta_log") return DeltaTable(folder);
    if (IsAcidFolderName(BaseName(entry.path))) return AcidTable(folder);
    // A hidden folder may be another writer's, and be gone at any moment.
    if (BaseName(entry.path).starts_with('.') || RealPath(entry.path) != entry.path) continue;
    if (auto found = VersionedTableBelow(entry.path)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> VersionedTableAround(std::string_view path) {
  const std::string real = RealPath(path);
  for (std::string_view folder = real; folder.size() > 1; folder = ParentPath(folder)) {
    if (HoldsDeltaLog(folder)) return DeltaTable(folder);
    if (IsAcidFolderName(BaseName(folder))) return AcidTable(ParentPath(folder));
  }
  return std::nullopt;
}

std::optional<std::string> VersionedTableAt(std::string_view path) {
  if (auto around = VersionedTableAround(path)) return around;
  const std::optional<FileStatus> status = FileSystem::For(path).Stat(path);
  return status && status->is_directory ? VersionedTableBelow(RealPath(path)) : std::nullopt;
}

std::optional<std::string> VitalContents(std::string_view folder, Catalog& catalog) {
  const std::string real = RealPath(folder);
  if (HasEntry(real, ".skep") || (real + '/').find("/.skep/") != std::string::npos) {
    return "a warehouse's catalog";
  }
  const auto holds = [&](std::string_view path) {
    return !path.empty() && IsWithin(RealPath(path), real);
  };
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  if (home != nullptr && holds(home)) return "the home directory";
  if (holds(".")) return "the current directory";
  for (const std::string& name : catalog.ListDatabases()) {
    const std::optional<Database> database = catalog.FindDatabase(name);
    if (database && holds(database->location)) return "the database " + name;
  }
  return std::nullopt;
}

void RequireSafeToEmpty(const std::string& folder, const Table* owner, Catalog& catalog) {
  const std::optional<FileStatus> status = FileSystem::For(folder).Stat(folder);
  if (!status) return;
  std::optional<std::string> lost = VitalContents(folder, catalog);
  for (const LocationUse& use : catalog.ListUses(folder)) {
    // Tables may share a folder on purpose, but one further down would go unseen.
    const bool is_owner =
        owner != nullptr && use.database == owner->database && use.table == owner->name;
    if (!lost && !is_owner && use.location != folder && IsWithin(use.location, folder)) {
      lost = fmt::format("the table {}.{}", use.database, use.table);
    }
  }
  if (lost) {
    throw Error(ErrorCode::kSemantic, "Overwriting {} would delete {}", folder, *lost)
        .Remedy("Use a folder that holds nothing else.");
  }
}

void RefuseVersionedFiles(std::string_view location, std::span<const FileStatus> files) {
  std::string_view checked;
  for (const FileStatus& file : files) {
    const std::string_view parent = ParentPath(file.path);
    if (parent == std::exchange(checked, parent)) continue;
    if (parent.size() > location.size() && IsAcidFolderName(BaseName(parent)) &&
        BaseName(file.path).starts_with("bucket_")) {
      throw Error(ErrorCode::kUnsupported, "{} holds the files of a transactional table", location)
          .Remedy(fmt::format("A full ACID table can be queried as orc.`{}`.", ParentPath(parent)));
    }
    for (std::string_view folder = parent; folder.size() >= std::max<size_t>(location.size(), 2);
         folder = ParentPath(folder)) {
      if (HoldsDeltaLog(folder)) {
        throw Error(ErrorCode::kSemantic, "{} is a Delta table, whose files may hold removed rows",
                    folder)
            .Remedy(fmt::format("Query it as delta.`{}`, or declare it STORED AS DELTA.", folder));
      }
    }
  }
}

}  // namespace skep
