#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tables/acid/events.h"
#include "tables/acid/folders.h"
#include "tables/snapshot.h"

namespace skep::acid {

// The committed delete events of one bucket, read on first use. Safe on any thread.
class DeleteEvents {
 public:
  // Ascending row ids.
  using ByWriter = std::map<WriterKey, std::vector<int64_t>>;

  DeleteEvents(std::vector<BucketFile> files, std::shared_ptr<const ValidIds> writes);

  const ByWriter& Get() const;

 private:
  ByWriter Load() const;

  std::vector<BucketFile> files_;
  std::shared_ptr<const ValidIds> writes_;
  mutable std::mutex mutex_;
  mutable std::optional<ByWriter> events_;
};

// The files of one bucket in one folder. If they have no ACID columns, their rows are numbered
// through all of them in order (OrcRawRecordMerger). Safe on any thread.
class BucketFiles {
 public:
  BucketFiles(std::vector<BucketFile> files, WriterKey writer);

  const std::vector<BucketFile>& files() const { return files_; }
  const WriterKey& writer() const { return writer_; }
  int64_t FirstRowId(size_t file) const;

 private:
  std::vector<BucketFile> files_;
  WriterKey writer_;
  mutable std::mutex mutex_;
  mutable std::vector<int64_t> first_row_ids_ = {0};  // of the files counted so far
};

// What hides rows of one file. `deletes` is null if there are none, and `writes` if every write id
// that the file can hold has committed.
struct RowFilter {
  std::shared_ptr<const BucketFiles> bucket;
  size_t file = 0;
  std::shared_ptr<const DeleteEvents> deletes;
  std::shared_ptr<const ValidIds> writes;
};

std::shared_ptr<const DeletedRows> MakeDeletedRows(RowFilter filter);

}  // namespace skep::acid
