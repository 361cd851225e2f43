#pragma once

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

namespace skep {

inline constexpr size_t kMaskBytes = 64;

// Bit i is set if byte i of the kMaskBytes at `text` is one of the given bytes.
template <typename... Bytes>
HWY_INLINE uint64_t MaskOf(const char* text, Bytes... bytes) {
  namespace simd = hwy::HWY_NAMESPACE;
  const simd::Full128<uint8_t> lanes;
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kMaskBytes; i += 16) {
    const auto block = simd::LoadU(lanes, reinterpret_cast<const uint8_t*>(text) + i);
    auto found = simd::MaskFalse(lanes);
    ((found = simd::Or(found, simd::Eq(block, simd::Set(lanes, static_cast<uint8_t>(bytes))))),
     ...);
    mask |= simd::BitsFromMask(lanes, found) << i;
  }
  return mask;
}

// The lowest `count` bits, or all of them for a larger count.
constexpr uint64_t LowBits(size_t count) {
  return count >= kMaskBytes ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

}  // namespace skep
