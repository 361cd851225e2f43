#pragma once

#include <vector>

#include "vector/physical.h"

namespace skep {

// Calls `use` with a zero of the vector's type. Returns false unless that is an integer that a
// signed one of 64 bits can hold.
template <typename Use>
bool WithKeyType(const duckdb::LogicalType& type, const Use& use) {
  using Storage = duckdb::PhysicalType;
  const auto attempt = [&](Storage storage, auto zero) {
    return type.InternalType() == storage && (use(zero), true);
  };
  return attempt(Storage::INT64, int64_t{}) || attempt(Storage::INT32, int32_t{}) ||
         attempt(Storage::INT16, int16_t{}) || attempt(Storage::INT8, int8_t{}) ||
         attempt(Storage::UINT32, uint32_t{}) || attempt(Storage::UINT16, uint16_t{}) ||
         attempt(Storage::UINT8, uint8_t{});
}

// A set of integers between two bounds, and perhaps NULL.
class KeyBitmap {
 public:
  static constexpr int64_t kMostSpan = int64_t{1} << 26;

  // `high` is less than `low` for a set without integers.
  KeyBitmap(int64_t low, int64_t high, bool has_null);

  void Add(int64_t key) {
    const uint32_t place = static_cast<uint32_t>(key) - low_;
    words_[place / 32] |= uint32_t{1} << (place % 32);
  }

  // Lists the rows whose value plus `offset` is in the set, and returns their number. It compares
  // only the low 32 bits, so it may list others too.
  idx_t Select(const Vector& column, idx_t count, uint64_t offset,
               duckdb::SelectionVector& passed) const;

 private:
  uint32_t low_;
  uint32_t size_;  // the bit there is clear, and stands for all that are out of bounds
  bool has_null_;
  std::vector<uint32_t> words_;
};

}  // namespace skep
