#pragma once

#include <atomic>
#include <duckdb/planner/filter/table_filter_functions.hpp>
#include <mutex>
#include <span>
#include <vector>

#include "engine/scan/key_bitmap.h"

namespace skep {

// The keys on a join's build side, for a scan on its probe side. A key is one or more integers, of
// any widths, and NULL equals NULL. Single integers that lie close together make a bitmap, and all
// others a Bloom filter. Safe on any thread, but every Add must have ended before the first Select.
class KeySieve {
 public:
  explicit KeySieve(idx_t expected_keys) : expected_keys_(expected_keys) {}

  static bool Takes(const duckdb::LogicalType& type);

  void Add(duckdb::ClientContext& context, std::span<const Vector> keys, idx_t count);
  // Lists the rows whose keys may have been added, and returns their number. Part i of a key is
  // the value in column i plus `offsets[i]`.
  idx_t Select(duckdb::ClientContext& context, const DataChunk& columns,
               std::span<const uint64_t> offsets, duckdb::SelectionVector& passed);
  // Frees its memory, after the last Select.
  void Release();

 private:
  // Returns false if they do not fit in a bitmap with the others, which are then hashed.
  bool List(duckdb::ClientContext& context, std::span<const Vector> keys, idx_t count);
  void Seal(duckdb::ClientContext& context);

  idx_t expected_keys_;
  std::mutex mutex_;
  std::atomic<bool> is_hashed_ = false;
  std::vector<std::vector<int64_t>> listed_;
  size_t listed_count_ = 0;
  int64_t low_ = INT64_MAX;
  int64_t high_ = INT64_MIN;
  bool has_null_ = false;

  std::once_flag sealed_;
  std::optional<KeyBitmap> bitmap_;
  duckdb::BloomFilter hashes_;
};

}  // namespace skep
