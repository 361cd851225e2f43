#pragma once

#include <cstddef>
#include <cstdint>

#include "formats/parquet/bytes.h"

// Numbers of `width` bits, packed from the lowest bit of each byte up. A group of 8 fills `width`
// bytes. All of these may load up to 32 bytes past the packed ones.
namespace skep::parquet_format {

// `width` is at most 32.
inline uint32_t UnpackOne(const char* packed, unsigned width, size_t index) {
  const size_t bit = index * width;
  return static_cast<uint32_t>((Load<uint64_t>(packed + bit / 8) >> (bit % 8)) &
                               ((uint64_t{1} << width) - 1));
}

void UnpackGroups(const char* packed, unsigned width, size_t groups, uint32_t* out);

// `width` is at most 8. Spreads a group over the bytes of one word by halving it three times.
inline void UnpackGroups(const char* packed, unsigned width, size_t groups, uint8_t* out) {
  const uint64_t four = (uint64_t{1} << (4 * width)) - 1;
  const uint64_t two = ((uint64_t{1} << (2 * width)) - 1) * 0x0000'0001'0000'0001;
  const uint64_t one = ((uint64_t{1} << width) - 1) * 0x0001'0001'0001'0001;
  for (size_t group = 0; group < groups; ++group) {
    auto word = Load<uint64_t>(packed + group * width);
    word = (word & four) | ((word >> (4 * width)) & four) << 32;
    word = (word & two) | ((word >> (2 * width)) & two) << 16;
    word = (word & one) | ((word >> width) & one) << 8;
    std::memcpy(out + 8 * group, &word, sizeof(word));
  }
}

// Stores the picked ones of `numbers`, after whose span 16 more can be read. Most are picked.
void PickNumbers(const uint32_t* numbers, const Picks& picks, uint32_t* out);

// The greatest of the numbers, or 0 if there are none.
uint32_t Greatest(const uint32_t* numbers, size_t count);

}  // namespace skep::parquet_format
