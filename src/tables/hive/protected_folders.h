#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "fs/file_system.h"

// Which folders a plain table's statements must leave alone. Hive would empty any of them. The
// descriptions complete a sentence, as in "the Delta table /a/b" or "the home directory".
namespace skep {

// The Delta or ACID table that `path` is, or is a part of.
std::optional<std::string> VersionedTableAround(std::string_view path);
// The same, or else one anywhere below `path`, where ACID folders may be expected.
std::optional<std::string> VersionedTableAt(std::string_view path, bool acid_counts = true);
// The same for the root of a Delta table, which itself does not count.
std::optional<std::string> VersionedTableBesides(std::string_view root);

// A warehouse's catalog, a database, the home directory or the current one, at or below `folder`.
std::optional<std::string> VitalContents(std::string_view folder, Catalog& catalog);

// Whose folder a statement takes it for.
struct FolderOwner {
  const Table* table = nullptr;
  // How many of that table's locations, its own and its partitions', it expects at or below there.
  size_t locations = 0;
};

// Throws if another table, or another partition of the owner, has files in the folder. A table that
// has the property skep.folder.shared does not count. `deed` begins the message, as "Moving".
void RequireUnshared(std::string_view deed, const std::string& folder, const FolderOwner& owner,
                     Catalog& catalog);
// Throws if a partition's folder has files and is not inside its table's, with links followed,
// unless the table has the property skep.overwrite.outside.
void RequireOwnToOverwrite(const std::string& folder, const Table& table);
// Both of those, and it also throws if the folder holds something vital.
void RequireSafeToEmpty(const std::string& folder, const FolderOwner& owner, Catalog& catalog);

// Whether a table reads `folder` through a location above it. One that lies over a whole database
// does not count, as nothing there could be replaced or dropped any more.
bool ReachesDownTo(const LocationUse& above, std::string_view folder, Catalog& catalog);

// The data files at or under `location`. Read as plain files, those of a Delta or ACID table would
// give deleted rows too, so it throws if there is one.
std::vector<FileStatus> ListPlainFolder(std::string_view location);
// The same, of a listing. That of an object store must have the hidden files too.
std::vector<FileStatus> PlainFilesAmong(std::string_view location, std::vector<FileStatus> files);

// Catalog::ListUses under every spelling of the path, also with its links followed. The locations
// at or below it are spelled as it is. To find those that lead there through links of their own
// takes a look at every table's folder.
enum class OthersLinks : uint8_t { kFollow, kIgnore };
std::vector<LocationUse> UsesOf(const std::string& path, Catalog& catalog,
                                OthersLinks others = OthersLinks::kFollow);

}  // namespace skep
