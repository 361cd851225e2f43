#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tables/delta/file_statistics.h"

namespace skep::delta {

class FileSelector;
class PartitionCache;

// The partition values of some files, each file's as one text.
class PartitionKeys {
 public:
  // Gives the next file one of its values, or ends its values.
  void Add(std::string_view physical_name, std::string_view text);
  void EndFile() { ends_.push_back(bytes_.size()); }

  std::string_view operator[](size_t file) const;
  static void ForEachValue(
      std::string_view key,
      const std::function<void(std::string_view name, std::string_view text)>& visit);

 private:
  std::string bytes_;
  std::vector<size_t> ends_;
};

// Where a block's files are listed. Rows ascend. A scan makes each call at most once for a block.
class BlockSource {
 public:
  using Rows = std::span<const uint32_t>;

  virtual ~BlockSource() = default;
  // Those that have a file.
  virtual std::vector<uint32_t> ReadRows() = 0;
  virtual void ReadPartitions(Rows rows, PartitionKeys& keys) = 0;
  // For the selector's columns.
  virtual void ReadStatistics(Rows rows,
                              const std::function<void(const LoggedStatistics&)>& visit) = 0;
};

// What scans have decoded of a run of a table's files, kept in columns for the next scan. It
// decodes a column only for the files that are still wanted, and keeps it if those were all. Safe
// on any thread.
class FileBlock {
 public:
  static constexpr size_t kRows = 2048;

  struct Selected {
    uint32_t row = 0;
    uint32_t ordinal = 0;  // among the block's files
    const std::shared_ptr<const Row>* partition = nullptr;
    std::optional<int64_t> records;
  };

  FileBlock();
  ~FileBlock();
  FileBlock(const FileBlock&) = delete;
  FileBlock& operator=(const FileBlock&) = delete;

  std::vector<Selected> Select(const FileSelector& selector, PartitionCache& partitions,
                               BlockSource& source);

 private:
  class Bounds;
  using Files = std::vector<Selected>;

  const Bounds* FindBounds(const Field& column) const;
  void SelectByPartition(Files& files, PartitionCache& partitions, BlockSource& source);
  void SelectByStatistics(Files& files, std::span<const SkippingColumn> columns,
                          BlockSource& source);

  std::mutex mutex_;
  std::optional<std::vector<uint32_t>> rows_;
  std::optional<PartitionKeys> partitions_;
  std::vector<int64_t> records_;  // negative where unknown
  std::vector<Bounds> bounds_;
};

}  // namespace skep::delta
