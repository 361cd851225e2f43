#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <roaring/roaring64map.hh>
#include <vector>

#include "tables/acid/events.h"
#include "tables/acid/folders.h"
#include "tables/snapshot.h"

namespace skep::acid {

// The committed delete events of one bucket, read on first use, unless an earlier query has left
// them in memory. Safe on any thread.
class DeleteEvents {
 public:
  // Row ids.
  using ByWriter = std::map<WriterKey, roaring::Roaring64Map>;

  DeleteEvents(std::vector<BucketFile> files, std::shared_ptr<const ValidIds> writes);

  const ByWriter& Get() const;
  const std::vector<BucketFile>& files() const { return files_; }
  const std::shared_ptr<const ValidIds>& writes() const { return writes_; }

 private:
  struct Loaded;

  std::shared_ptr<const Loaded> Load() const;

  std::vector<BucketFile> files_;
  std::shared_ptr<const ValidIds> writes_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Loaded> loaded_;
};

// The files of one bucket in one folder. If they have no ACID columns, their rows are numbered
// through all of them in order (OrcRawRecordMerger). Safe on any thread.
class BucketFiles {
 public:
  // There is no writer if the files' names give no bucket.
  BucketFiles(std::vector<BucketFile> files, std::optional<WriterKey> writer);

  const std::vector<BucketFile>& files() const { return files_; }
  const std::optional<WriterKey>& writer() const { return writer_; }
  // `reader` is that of the file with this index.
  void ForEachRun(size_t file, const FileReader& reader, size_t section,
                  const std::function<void(const EventRun&)>& visit) const;

 private:
  int64_t FirstRowId(size_t file) const;

  std::vector<BucketFile> files_;
  std::optional<WriterKey> writer_;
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
std::shared_ptr<const RowIds> MakeRowIds(std::shared_ptr<const BucketFiles> bucket, size_t file);
// What those two were given; nothing for an object that another has made.
std::optional<RowFilter> FilterOf(const DeletedRows& rows);
std::optional<RowFilter> FilterOf(const RowIds& ids);

// For a file that had to have one.
[[noreturn]] void RefuseFileWithoutBucket(const BucketFile& file);

}  // namespace skep::acid
