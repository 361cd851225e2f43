#pragma once

#include <cstddef>
#include <cstdint>

namespace skep {

// Each lists the positions of the values that pass, in room for `count`, and returns their number.
// In unsigned numbers, a value under a range wraps to over it.

// Those for which value - low is at most `span`.
size_t ListInRange(const uint32_t* values, size_t count, uint32_t low, uint32_t span,
                   uint32_t* rows);
size_t ListInRange(const uint64_t* values, size_t count, uint64_t low, uint64_t span,
                   uint32_t* rows);

// The bit for a value is its low 32 bits less `low`, or `last` if that is less.
struct BitsFrom {
  const uint32_t* words;
  uint32_t low;
  uint32_t last;

  uint32_t At(uint32_t value) const {
    const uint32_t place = value - low < last ? value - low : last;
    return words[place / 32] >> (place % 32) & 1;
  }
};

// Those whose bit is set.
size_t ListInBits(const uint32_t* values, size_t count, BitsFrom bits, uint32_t* rows);
size_t ListInBits(const uint64_t* values, size_t count, BitsFrom bits, uint32_t* rows);

// Leaves the listed rows whose bit in `valid` is set. Null stands for all bits set.
size_t KeepValid(const uint64_t* valid, uint32_t* rows, size_t count);

}  // namespace skep
