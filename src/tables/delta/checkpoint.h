#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "formats/file_format.h"
#include "tables/delta/actions.h"
#include "tables/delta/file_selector.h"

// Parquet checkpoints and sidecars. Their lists of files are never held in memory: each scan reads
// them as it would a table, the columns that it filters on first.
namespace skep::delta {

// The protocol, the metadata and the sidecars that a checkpoint's file names.
Actions ReadCheckpointHead(std::string_view path);

// The splits that a scan needs from some checkpoint files, but for the superseded ones.
std::vector<std::vector<Split>> SelectFromCheckpoint(
    std::span<const std::string> paths, const FileSelector& selector,
    const std::unordered_set<std::string>& superseded, size_t threads);

}  // namespace skep::delta
