#include "formats/parquet/bit_unpacking.h"

#include <algorithm>
#include <array>

#include "formats/simd_targets.h"

// Highway compiles this file once for each instruction set, and picks one when it is first called.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/parquet/bit_unpacking.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skep::parquet_format::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A number this wide lies within 4 bytes, wherever in a byte it starts.
constexpr unsigned kMaxLaneWidth = 25;

// Moves the 8 numbers of a group into lanes. Each half of the group is loaded from its first byte.
struct alignas(32) GroupLayout {
  std::array<uint32_t, 8> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr auto kLayouts = [] {
  std::array<GroupLayout, kMaxLaneWidth + 1> layouts{};
  for (unsigned width = 0; width <= kMaxLaneWidth; ++width) {
    for (unsigned lane = 0; lane < 8; ++lane) {
      const unsigned first_byte = lane * width / 8 - (lane < 4 ? 0 : width / 2);
      layouts[width].bytes[lane] = 0x03020100 + first_byte * 0x01010101;
      layouts[width].shifts[lane] = lane * width % 8;
    }
  }
  return layouts;
}();

void UnpackGroupsInLanes(const char* packed, unsigned width, size_t groups, uint32_t* out) {
  if (width > kMaxLaneWidth) {
    for (size_t i = 0; i < 8 * groups; ++i) out[i] = UnpackOne(packed, width, i);
    return;
  }
  const hn::FixedTag<uint32_t, 4> lanes;
  const hn::FixedTag<uint8_t, 16> bytes;
  const GroupLayout& layout = kLayouts[width];
  const auto low_bytes = hn::Load(lanes, layout.bytes.data());
  const auto high_bytes = hn::Load(lanes, layout.bytes.data() + 4);
  const auto low_shifts = hn::Load(lanes, layout.shifts.data());
  const auto high_shifts = hn::Load(lanes, layout.shifts.data() + 4);
  const auto mask = hn::Set(lanes, (uint32_t{1} << width) - 1);
  const auto* in = reinterpret_cast<const uint8_t*>(packed);
  for (size_t group = 0; group < groups; ++group, in += width, out += 8) {
    const auto low = hn::TableLookupBytes(hn::LoadU(bytes, in), low_bytes);
    const auto high = hn::TableLookupBytes(hn::LoadU(bytes, in + width / 2), high_bytes);
    hn::StoreU(hn::And(hn::Shr(low, low_shifts), mask), lanes, out);
    hn::StoreU(hn::And(hn::Shr(high, high_shifts), mask), lanes, out + 4);
  }
}

// A vector's worth of picks mostly lie within two vectors of numbers.
void PickInLanes(const uint32_t* numbers, const Picks& picks, uint32_t* out) {
  const hn::CappedTag<uint32_t, 8> lanes;
  const size_t step = hn::Lanes(lanes);
  const auto [offsets, count, base] = picks;
  size_t i = 0;
  for (; i + step <= count; i += step) {
    const uint32_t first = offsets[i];
    if (offsets[i + step - 1] - first >= 2 * step) {
      for (size_t j = i; j < i + step; ++j) out[j] = numbers[offsets[j] - base];
      continue;
    }
    const uint32_t* const near = numbers + (first - base);
    const auto places = hn::Sub(hn::LoadU(lanes, offsets + i), hn::Set(lanes, first));
    hn::StoreU(
        hn::TwoTablesLookupLanes(lanes, hn::LoadU(lanes, near), hn::LoadU(lanes, near + step),
                                 hn::IndicesFromVec(lanes, places)),
        lanes, out + i);
  }
  for (; i < count; ++i) out[i] = numbers[offsets[i] - base];
}

uint32_t GreatestInLanes(const uint32_t* numbers, size_t count) {
  const hn::ScalableTag<uint32_t> lanes;
  const size_t step = hn::Lanes(lanes);
  auto greatest = hn::Zero(lanes);
  size_t i = 0;
  for (; i + step <= count; i += step) greatest = hn::Max(greatest, hn::LoadU(lanes, numbers + i));
  return hn::ReduceMax(lanes, hn::Max(greatest, hn::LoadN(lanes, numbers + i, count - i)));
}

}  // namespace
}  // namespace skep::parquet_format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skep::parquet_format {

HWY_EXPORT(UnpackGroupsInLanes);
HWY_EXPORT(PickInLanes);
HWY_EXPORT(GreatestInLanes);

void UnpackGroups(const char* packed, unsigned width, size_t groups, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(UnpackGroupsInLanes)(packed, width, groups, out);
}

void PickNumbers(const uint32_t* numbers, const Picks& picks, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(PickInLanes)(numbers, picks, out);
}

uint32_t Greatest(const uint32_t* numbers, size_t count) {
  return HWY_DYNAMIC_DISPATCH(GreatestInLanes)(numbers, count);
}

}  // namespace skep::parquet_format
#endif
