#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tables/delta/actions.h"
#include "tables/delta/file_statistics.h"
#include "tables/delta/table_schema.h"
#include "tables/snapshot.h"

namespace skep::delta {

// What is the same for every data file of one version.
struct TableFiles {
  std::string root;
  TableSchema schema;
  std::shared_ptr<const FileLayout> layout;
  TimeZone partition_zone;  // that of timestamp partition values which name none
};

// Decides which files one scan needs. Safe on any thread; its arguments must outlive it.
class FileSelector {
 public:
  FileSelector(const TableFiles& table, const ScanFilter& filter);

  const TableFiles& table() const { return table_; }
  // The data columns whose statistics matter.
  std::span<const SkippingColumn> skipping() const { return skipping_; }

  // A partition's values, or null if the scan does not need it. Throws if one does not convert.
  std::shared_ptr<const Row> SelectPartition(std::span<const std::string_view> texts) const;

  // `path` is the file's resolved URI, and `records` its count of rows, with the deleted ones.
  Split MakeSplit(std::string path, const FileAction& file, std::shared_ptr<const Row> partition,
                  std::optional<int64_t> records) const;

 private:
  const TableFiles& table_;
  const ScanFilter& filter_;
  std::vector<SkippingColumn> skipping_;
  mutable std::mutex filter_mutex_;
};

// Remembers a selector's answers, so that files share their partition's values. For one thread.
class PartitionCache {
 public:
  explicit PartitionCache(const FileSelector& selector);

  // Takes one of a file's partition values. Those that are not given are NULL.
  void Set(std::string_view physical_name, std::string_view text);
  // SelectPartition for the values set since the last call.
  const std::shared_ptr<const Row>& Select();

 private:
  const FileSelector& selector_;
  std::vector<std::string_view> texts_;
  std::string key_;
  std::unordered_map<std::string, std::shared_ptr<const Row>> known_;
};

}  // namespace skep::delta
