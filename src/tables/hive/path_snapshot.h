#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "tables/snapshot.h"

// Tables that are just a path, with no entry in a catalog.
namespace skep {

// A file, or all files under a folder, with the columns of the first one.
std::shared_ptr<const Snapshot> OpenFiles(std::string_view root, const FileFormat& format,
                                          const Settings& settings);

// The same for "csv" or "json", with the columns that DuckDB detects in all of the files.
std::shared_ptr<const Snapshot> OpenDetectedFiles(std::string_view kind, std::string_view root,
                                                  const Settings& settings);

// A snapshot of the given splits, which lie under `root` and all take `layout`, whose `stored`
// has their columns. Folders named `key=value` below `root` give STRING partition columns, which
// come last and hide a file's column of the same name.
std::shared_ptr<const Snapshot> PartitionByFolders(std::string_view root, std::vector<Split> splits,
                                                   FileLayout layout, const Settings& settings);

}  // namespace skep
