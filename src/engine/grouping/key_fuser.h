#pragma once

#include <span>
#include <string>
#include <vector>

#include "vector/physical.h"

namespace skep {

// Makes one text of several. For one thread.
class KeyFuser {
 public:
  static constexpr idx_t kMostCombinations = 1024;

  // How many entries it has as a dictionary, if it is one or a constant. Else more than the most.
  static idx_t EntriesOf(const Vector& key);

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
  std::vector<duckdb::sel_t> entry_of_;  // by combination
  duckdb::buffer_ptr<duckdb::DictionaryEntry> entries_;
};

}  // namespace skep
