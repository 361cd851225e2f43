#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "tables/acid/events.h"
#include "tables/acid/folders.h"
#include "tables/snapshot.h"

namespace skep::acid {

struct DataFile {
  BucketFile file;
  int64_t last_write = 0;  // of its folder; 0 for an original file
  std::shared_ptr<const DeletedRows> deleted;
};

// The files that hold a snapshot's rows in one partition, or in a table without partitions. Throws
// kUnsupported for the update deltas of Hive 2.
std::vector<DataFile> ListPartition(std::string_view path, const Visibility& visibility);

}  // namespace skep::acid
