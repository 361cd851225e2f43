#pragma once

#include <cstdint>
#include <map>
#include <roaring/roaring64map.hh>

#include "types/value.h"

namespace skep {

// The rows that one UPDATE, DELETE or MERGE takes out of a table, by their ROW__ID.
struct RemovedRows {
  struct Key {
    Row partition_values;  // the old ones, in the order of the table's partition columns
    int64_t write = 0;
    int32_t bucket = 0;

    bool operator<(const Key& other) const {
      return std::tie(partition_values, write, bucket) <
             std::tie(other.partition_values, other.write, other.bucket);
    }
  };

  // Values of RowId::row. No row is in both, and at least one has some.
  struct Rows {
    roaring::Roaring64Map deleted;
    roaring::Roaring64Map updated;
  };

  std::map<Key, Rows> groups;
};

}  // namespace skep
