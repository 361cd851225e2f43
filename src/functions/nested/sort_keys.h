#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "functions/nested/vectors.h"

namespace skep {

// A BINARY for each row, which sorts as Hive sorts the row's value, and is NULL if that is.
Vector OrderBytes(const Vector& vector, const Type& type);

// Stands for a value of any type, and compares as Hive compares such values: NULL is lowest.
struct SortKey {
  uint64_t head = 0;
  bool present = false;
  std::string_view tail;

  bool operator==(const SortKey&) const = default;
  std::strong_ordering operator<=>(const SortKey&) const = default;
};

// The keys of all rows of a vector, which must outlive them. Keys of two vectors are comparable if
// the vectors have one type.
class SortKeys {
 public:
  // The type may be left out unless it is nested.
  explicit SortKeys(const Vector& vector, const Type& type = {});

  const SortKey& operator[](idx_t row) const { return keys_[row & row_mask_]; }

  // The first row in `range` that has `key`, or kNoRow.
  duckdb::sel_t Find(list_entry_t range, const SortKey& key) const {
    for (idx_t row = range.offset; row < range.offset + range.length; ++row) {
      if ((*this)[row] == key) return static_cast<duckdb::sel_t>(row);
    }
    return kNoRow;
  }

 private:
  template <typename T>
  void Read(const Vector& vector);

  std::vector<SortKey> keys_;
  idx_t row_mask_;  // zero for a constant vector, which has one key
  std::optional<Vector> encoded_;
};

// A hash table from keys to row numbers that is cheap to empty, for the elements of one row.
class KeyTable {
 public:
  // Empties the table, and makes room for that many keys.
  void Reset(size_t capacity);
  // The number stored for the key: kNoRow if it is new. The key must outlive the entry.
  duckdb::sel_t& operator[](const SortKey& key);
  bool Contains(const SortKey& key) const { return slots_[SlotOf(key)].key != nullptr; }
  // Whether the key is new.
  bool Insert(const SortKey& key) { return std::exchange((*this)[key], 0) == kNoRow; }

 private:
  struct Slot {
    const SortKey* key = nullptr;
    duckdb::sel_t row = kNoRow;
  };

  size_t SlotOf(const SortKey& key) const;

  std::vector<Slot> slots_;
};

// Fills a MAP vector with the entries in each row's range of `keys` and `values`, except that a
// repeated key keeps its first place and takes its last value, as in Java's LinkedHashMap.
void SetMapEntries(const Vector& keys, const Vector& values, idx_t count, Vector& maps);

}  // namespace skep
