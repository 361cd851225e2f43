#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tables/delta/actions.h"
#include "tables/delta/file_statistics.h"
#include "tables/delta/table_version.h"
#include "tables/snapshot.h"

namespace skep::delta {

// What is the same for every data file of one version, in one session.
struct TableFiles {
  TableFiles(std::shared_ptr<const TableVersion> of_version, const Settings& settings);

  std::shared_ptr<const TableVersion> version;
  const TableSchema& schema;
  std::shared_ptr<const FileLayout> layout;
  TimeZone partition_zone;  // that of timestamp partition values which name none
  size_t threads;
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

  // `records` is the file's count of rows, with the deleted ones.
  Split MakeSplit(const FileAction& file, std::shared_ptr<const Row> partition,
                  std::optional<int64_t> records) const;

  // The splits of those of the files that the scan needs.
  std::vector<Split> Select(std::span<const FileAction* const> files) const;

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
  const std::shared_ptr<const Row>& Select(const TextEntries& values);

 private:
  const FileSelector& selector_;
  std::vector<std::string_view> texts_;
  std::string key_;
  std::unordered_map<std::string, std::shared_ptr<const Row>> known_;
};

// The version's files that a scan needs, oldest first.
std::vector<Split> SelectFiles(const TableFiles& table, const ScanFilter& filter);

std::vector<Split> Concatenate(std::vector<std::vector<Split>> pieces);

}  // namespace skep::delta
