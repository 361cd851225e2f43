#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "common/error.h"
#include "engine/scan/file_cache.h"
#include "plan/node.h"
#include "plan/scan.h"

namespace skep {

// One table as one query reads it, however many times. Safe on any thread.
class TableSource {
 public:
  explicit TableSource(const plan::Scan& scan, CacheUse cache = {});

  const std::string& name() const { return name_; }
  const Snapshot& snapshot() const { return *snapshot_; }
  // The snapshot's columns, then the virtual ones.
  const Schema& columns() const { return columns_; }
  std::optional<plan::VirtualColumn> AsVirtual(size_t column) const;
  size_t PositionOf(plan::VirtualColumn column) const;
  // What ANALYZE TABLE counted, or 0.
  int64_t DistinctCount(size_t column) const;
  // The column's position among the partition columns, if it is one.
  std::optional<size_t> PartitionPosition(size_t column) const;

  void RequireReadable(std::span<const Split> splits) const;

  // To be called while planning. The footers are then kept from one scan for the next.
  void ExpectSeveralScans() { keep_ = FileCache::Keep::kFooter; }
  // With `keep`, others get the same reader for as long as the query runs.
  FileCache::Opened Open(const Split& split, bool keep = false) {
    return files_.Open(split, keep ? FileCache::Keep::kAlways : keep_);
  }

  void KeepForOtherScans(const FetchedBytes& bytes, int64_t most_bytes) {
    if (keep_ != FileCache::Keep::kNothing) files_.KeepFetched(bytes, most_bytes);
  }

  // Of the fields that did not parse, the one in the earliest section is kept.
  void NoteUnparsedField(size_t section_ordinal, std::function<std::string()> describe);
  std::optional<std::string> UnparsedField();

  // Runs `body`, adding the table and the file to its error.
  template <typename Body>
  decltype(auto) Reading(const Split& split, Body&& body) const {
    try {
      return body();
    } catch (Error& error) {
      Locate(split, error);
      throw;
    }
  }

 private:
  void Locate(const Split& split, Error& error) const;

  std::string name_;
  std::shared_ptr<const Snapshot> snapshot_;
  Schema columns_;
  std::vector<int64_t> distinct_counts_;
  std::function<void(const std::string& path)> require_readable_;
  FileCache files_;
  FileCache::Keep keep_ = FileCache::Keep::kNothing;
  std::mutex mutex_;
  size_t unparsed_ordinal_ = 0;
  std::function<std::string()> describe_unparsed_;
};

}  // namespace skep
