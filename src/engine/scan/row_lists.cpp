#include "engine/scan/row_lists.h"

#include "formats/simd_targets.h"

// Highway compiles this file once for each instruction set, and picks one when it is first called.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/scan/row_lists.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skep::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<uint32_t> kLanes;
constexpr hn::ScalableTag<uint64_t> kWideLanes;

// `pass` judges a vector's worth of rows from a position, and `passes` one row.
template <typename Many, typename One>
HWY_INLINE size_t List(size_t count, uint32_t* out, const Many& pass, const One& passes) {
  const size_t step = hn::Lanes(kLanes);
  auto rows = hn::Iota(kLanes, 0);
  size_t kept = 0;
  size_t row = 0;
  for (; row + step <= count; row += step) {
    kept += hn::CompressStore(rows, pass(row), kLanes, out + kept);
    rows = hn::Add(rows, hn::Set(kLanes, static_cast<uint32_t>(step)));
  }
  for (; row < count; ++row) {
    out[kept] = static_cast<uint32_t>(row);
    kept += passes(row) ? 1 : 0;
  }
  return kept;
}

HWY_INLINE auto LowHalves(const uint32_t* values) { return hn::LoadU(kLanes, values); }

HWY_INLINE auto LowHalves(const uint64_t* values) {
  return hn::OrderedTruncate2To(kLanes, hn::LoadU(kWideLanes, values),
                                hn::LoadU(kWideLanes, values + hn::Lanes(kWideLanes)));
}

size_t InRange32(const uint32_t* values, size_t count, uint32_t low, uint32_t span,
                 uint32_t* rows) {
  const auto pass = [=](size_t row) HWY_ATTR {
    return hn::Le(hn::Sub(LowHalves(values + row), hn::Set(kLanes, low)), hn::Set(kLanes, span));
  };
  return List(count, rows, pass, [=](size_t row) { return values[row] - low <= span; });
}

size_t InRange64(const uint64_t* values, size_t count, uint64_t low, uint64_t span,
                 uint32_t* rows) {
  const auto half_pass = [=](size_t row) HWY_ATTR {
    const auto offsets = hn::Sub(hn::LoadU(kWideLanes, values + row), hn::Set(kWideLanes, low));
    return hn::VecFromMask(kWideLanes, hn::Le(offsets, hn::Set(kWideLanes, span)));
  };
  const auto pass = [=](size_t row) HWY_ATTR {
    return hn::MaskFromVec(
        hn::OrderedTruncate2To(kLanes, half_pass(row), half_pass(row + hn::Lanes(kWideLanes))));
  };
  return List(count, rows, pass, [=](size_t row) { return values[row] - low <= span; });
}

template <typename T>
HWY_INLINE size_t InBits(const T* values, size_t count, BitsFrom bits, uint32_t* rows) {
  const hn::RebindToSigned<decltype(kLanes)> indexes;
  const auto pass = [=](size_t row) HWY_ATTR {
    const auto places = hn::Min(hn::Sub(LowHalves(values + row), hn::Set(kLanes, bits.low)),
                                hn::Set(kLanes, bits.last));
    const auto words =
        hn::GatherIndex(kLanes, bits.words, hn::BitCast(indexes, hn::ShiftRight<5>(places)));
    return hn::TestBit(words, hn::Shl(hn::Set(kLanes, 1), hn::And(places, hn::Set(kLanes, 31))));
  };
  return List(count, rows, pass,
              [=](size_t row) { return bits.At(static_cast<uint32_t>(values[row])) != 0; });
}

size_t InBits32(const uint32_t* values, size_t count, BitsFrom bits, uint32_t* rows) {
  return InBits(values, count, bits, rows);
}

size_t InBits64(const uint64_t* values, size_t count, BitsFrom bits, uint32_t* rows) {
  return InBits(values, count, bits, rows);
}

}  // namespace
}  // namespace skep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skep {

HWY_EXPORT(InRange32);
HWY_EXPORT(InRange64);
HWY_EXPORT(InBits32);
HWY_EXPORT(InBits64);

size_t ListInRange(const uint32_t* values, size_t count, uint32_t low, uint32_t span,
                   uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(InRange32)(values, count, low, span, rows);
}

size_t ListInRange(const uint64_t* values, size_t count, uint64_t low, uint64_t span,
                   uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(InRange64)(values, count, low, span, rows);
}

size_t ListInBits(const uint32_t* values, size_t count, BitsFrom bits, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(InBits32)(values, count, bits, rows);
}

size_t ListInBits(const uint64_t* values, size_t count, BitsFrom bits, uint32_t* rows) {
  return HWY_DYNAMIC_DISPATCH(InBits64)(values, count, bits, rows);
}

size_t KeepValid(const uint64_t* valid, uint32_t* rows, size_t count) {
  if (valid == nullptr) return count;
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = rows[kept] = rows[i];
    kept += valid[row / 64] >> (row % 64) & 1;
  }
  return kept;
}

}  // namespace skep
#endif
