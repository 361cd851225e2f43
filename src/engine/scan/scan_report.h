#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "engine/scan/table_source.h"

namespace skep {

// What one scan has read, for EXPLAIN ANALYZE.
struct ScanReport {
  std::shared_ptr<TableSource> table;
  std::vector<std::string> filtered_columns;
  // Those of which some section was read. The scan's queue counts them, under its lock.
  std::vector<std::shared_ptr<const Row>> partitions;  // may repeat
  int64_t files = 0;
  std::atomic<int64_t> sections_read = 0;
  std::atomic<int64_t> sections_skipped = 0;
  std::atomic<int64_t> rows_decoded = 0;
  std::atomic<int64_t> cached_chunks = 0;  // each is one column of one section
};

}  // namespace skep
