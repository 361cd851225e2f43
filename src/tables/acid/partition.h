#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tables/acid/events.h"
#include "tables/acid/folders.h"
#include "tables/snapshot.h"

// The files of one partition, or of a table without partitions.
namespace skep::acid {

class DeleteEvents;

struct Listing {
  std::string path;
  std::vector<Folder> folders;
  std::vector<FileStatus> originals;  // files, and other folders
};

// A missing partition is empty.
Listing ListFolders(std::string_view path);

// The part of a listing that is read. Of the folders, the base comes first and the oldest delta
// next.
Listing Choose(Listing listing, const Visibility& visibility);

struct DataFile {
  BucketFile file;
  std::optional<int32_t> bucket;  // by its name
  int64_t last_write = 0;         // of its folder; 0 for an original file
  bool in_delta = false;
  std::shared_ptr<const DeletedRows> deleted;
  std::shared_ptr<const RowIds> row_ids;
};

struct PartitionFiles {
  // Those of one bucket are in the order of their rows' identities.
  std::vector<DataFile> data;
  std::map<int32_t, std::shared_ptr<const DeleteEvents>> deletes;  // by bucket
};

// For a full ACID table.
PartitionFiles ListFiles(const Listing& chosen, const ValidIds& writes);
// For an insert-only table; and all files, deletes too, for a full one. Empty files are left out.
std::vector<FileStatus> ListPlainFiles(const Listing& chosen);

// All three steps, for files that Skep may not have written. Throws kUnsupported for the update
// deltas of Hive 2.
std::vector<DataFile> ListPartition(std::string_view path, const Visibility& visibility);

}  // namespace skep::acid
