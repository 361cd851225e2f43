#pragma once

#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <optional>
#include <span>
#include <vector>

#include "vector/physical.h"

namespace skep {

// Numbers every combination of keys that their bounds allow, NULLs included.
class KeySlots {
 public:
  // Nothing unless all keys are integers, and 31 bits can number them. A key without statistics
  // has the bounds of its type.
  static std::optional<KeySlots> Of(const duckdb::LogicalAggregate& grouping);

  uint32_t count() const { return count_; }
  // As many as a slot would take if each key had whole bits.
  int bits() const { return bits_; }

  void Find(const DataChunk& keys, uint32_t* slots) const;
  // Fills the first columns of `rows`, and uses up `slots`.
  void WriteKeys(std::span<uint32_t> slots, DataChunk& rows) const;

 private:
  // A key's digit is 0 for NULL, and 1 for `low`.
  struct Key {
    uint64_t low = 0;
    uint32_t radix = 0;
  };

  std::vector<Key> keys_;
  uint32_t count_ = 1;
  int bits_ = 0;
};

}  // namespace skep
