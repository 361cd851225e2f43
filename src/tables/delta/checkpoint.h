#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tables/delta/file_block.h"
#include "tables/delta/table_version.h"

namespace skep::delta {

// A Parquet checkpoint, a part of one, or a sidecar. A scan reads it as it would a table, the
// columns that it filters on first, and only those are kept in memory. Safe on any thread.
class CheckpointFile {
 public:
  explicit CheckpointFile(std::string path) : path_(std::move(path)) {}

  // The splits that a scan needs, but for those that later commits have superseded.
  std::vector<Split> Select(const FileSelector& selector, size_t threads) const;

  // The protocol, the metadata and the sidecars.
  Actions ReadHead(std::string_view root) const;
  // The `txn` and `domainMetadata` actions.
  Actions ReadApplicationState() const;
  // As delta::ForEachFile, but with the superseded ones.
  void ForEachFile(const TableVersion& version, FileState state, const PathTest& wanted,
                   const FileVisitor& visit) const;

 private:
  // Opens the file for `body`, whose errors then name it. `bounded` are the table's columns whose
  // parsed statistics it reads.
  void Reading(Schema bounded, const std::function<void(const FileReader&)>& body) const;

  struct Blocks {
    FileStatus status;
    std::map<int64_t, FileBlock> by_first_row;
  };
  std::shared_ptr<Blocks> BlocksSince(const FileStatus& before_opening) const;

  std::string path_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<Blocks> blocks_;
};

}  // namespace skep::delta
