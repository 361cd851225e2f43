#pragma once

#include <span>
#include <string>
#include <vector>

#include "vector/physical.h"

namespace skep {

// Makes one text of several. For one thread.
class KeyFuser {
 public:
  // So many cost no more to fuse than one batch of rows.
  static constexpr double kFewCombinations = 1024;

  // Of the entries of dictionaries and constants. Infinite if a key is neither.
  static double CombinationsOf(const DataChunk& keys);

  // The result is a dictionary vector, if the keys have few enough combinations.
  void Fuse(DataChunk& keys, Vector& result);
  // Gives back one of the keys.
  static void Extract(const Vector& fused, idx_t rows, size_t position, Vector& result);

 private:
  void AddEntries(DataChunk& keys, std::span<const duckdb::sel_t> combinations);

  std::vector<std::string> sources_;  // of all below: each key's dictionary id or constant
  // Only the combinations that have occurred get an entry, as DuckDB is quickest once it has met
  // all.
  std::vector<duckdb::sel_t> met_;
  size_t rows_met_ = 0;
  size_t entries_made_ = 0;
  std::vector<duckdb::sel_t> entry_of_;  // by combination
  duckdb::buffer_ptr<duckdb::DictionaryEntry> entries_;
};

}  // namespace skep
