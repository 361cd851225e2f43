#include "formats/orc/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "formats/orc/proto.h"
#include "formats/simd_targets.h"
#include "types/decimal.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/orc/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skep::orc_format::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The bit widths that a run's five-bit code stands for.
constexpr std::array<uint8_t, 32> kWidths = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                             12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                                             23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

// How to move eight packed values, most significant bit first, to the top of 32-bit lanes. They
// take `width` bytes, and each half of them is loaded from the byte in which it starts.
struct UnpackPlan {
  std::array<uint8_t, 32> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr auto kUnpackPlans = [] {
  std::array<UnpackPlan, 33> plans{};
  for (size_t width = 1; width < plans.size(); ++width) {
    for (size_t lane = 0; lane < 8; ++lane) {
      const size_t bit = lane * width - (lane < 4 ? 0 : width / 2 * 8);
      plans[width].shifts[lane] = bit % 8;
      for (size_t i = 0; i < 4; ++i) plans[width].bytes[4 * lane + i] = bit / 8 + 3 - i;
    }
  }
  return plans;
}();

HWY_INLINE uint64_t LoadBigEndian(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return __builtin_bswap64(word);
}

// `zigzag` is 1 for signed values and 0 for unsigned ones, which saves a branch.
HWY_INLINE uint64_t Unfold(uint64_t value, unsigned zigzag) {
  return (value >> zigzag) ^ (0 - (value & zigzag));
}

HWY_INLINE size_t PackedSize(size_t count, unsigned width) { return (count * width + 7) / 8; }

template <typename T>
HWY_INLINE void Unpack(const uint8_t* bytes, size_t count, unsigned width, unsigned zigzag,
                       T* HWY_RESTRICT out) {
  // Values of these widths can span more than four bytes.
  if (HWY_UNLIKELY(width == 30 || width > 32)) {
    for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
      out[i] = Unfold(LoadBigEndian(bytes + bit / 8) << bit % 8 >> (64 - width), zigzag);
    }
    return;
  }
  const hn::CappedTag<uint32_t, 8> d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  const hn::Repartition<uint8_t, decltype(d)> d8;
  const UnpackPlan& plan = kUnpackPlans[width];
  const auto sign_bit = hn::Set(d, zigzag);
  size_t i = 0;
  do {
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
#if HWY_MAX_BYTES >= 32
      const hn::Half<decltype(d8)> half;
      const auto raw = hn::Combine(d8, hn::LoadU(half, bytes + width / 2), hn::LoadU(half, bytes));
#else
      const auto raw = hn::LoadU(d8, bytes + (lane == 0 ? 0 : width / 2));
#endif
      const auto words = hn::TableLookupBytes(raw, hn::LoadU(d8, &plan.bytes[4 * lane]));
      const auto aligned = hn::Shl(hn::BitCast(d, words), hn::LoadU(d, &plan.shifts[lane]));
      const auto folded = hn::ShiftRightSame(aligned, static_cast<int>(32 - width));
      const auto values = hn::Xor(hn::ShiftRightSame(folded, static_cast<int>(zigzag)),
                                  hn::Sub(hn::Zero(d), hn::And(folded, sign_bit)));
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(values, d, out + i + lane);
      } else {
        const hn::Repartition<uint64_t, decltype(d)> d64;
        const auto high =
            hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(
                               signed_d, hn::ShiftLeft<31>(hn::And(folded, sign_bit)))));
        hn::StoreU(hn::BitCast(d64, hn::InterleaveWholeLower(d, values, high)), d64,
                   out + i + lane);
        hn::StoreU(hn::BitCast(d64, hn::InterleaveWholeUpper(d, values, high)), d64,
                   out + i + lane + hn::Lanes(d64));
      }
    }
    bytes += width;
    i += 8;
  } while (i < count);
}

// Writes `first`, `first + step` and so on, 16 at a time so that a short run takes no loop.
template <typename T>
HWY_INLINE void FillSteps(T first, T step, size_t count, T* HWY_RESTRICT out) {
  const hn::CappedTag<T, 16> d;
  auto values = hn::MulAdd(hn::Iota(d, 0), hn::Set(d, step), hn::Set(d, first));
  const auto stride = hn::Set(d, static_cast<T>(step * hn::Lanes(d)));
  size_t i = 0;
  do {
    for (size_t lane = 0; lane < 16; lane += hn::Lanes(d)) {
      hn::StoreU(values, d, out + i + lane);
      values = hn::Add(values, stride);
    }
    i += 16;
  } while (i < count);
}

// Reads at most ten bytes, whatever they hold.
HWY_INLINE uint64_t TakeVarint(const uint8_t*& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = *bytes++;
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// What decoding one run gave. No values means that the run is not whole in the input.
struct Run {
  const uint8_t* end = nullptr;
  size_t count = 0;
};

HWY_INLINE size_t RunLength(const uint8_t* header) {
  return ((header[0] & 1U) << 8 | header[1]) + 1;
}
HWY_INLINE unsigned WidthCode(const uint8_t* header) { return header[0] >> 1 & 0x1F; }

template <typename T>
HWY_INLINE Run DecodeRepeat(Input input, unsigned zigzag, T* out) {
  const uint8_t header = input.position[0];
  const unsigned size = (header >> 3) + 1;
  const uint8_t* end = input.position + 1 + size;
  if (end > input.end) return {};
  const uint64_t value = Unfold(LoadBigEndian(input.position + 1) >> (64 - 8 * size), zigzag);
  const hn::CappedTag<T, 16> d;
  for (size_t i = 0; i < 10; i += hn::Lanes(d))
    hn::StoreU(hn::Set(d, static_cast<T>(value)), d, out + i);
  return {end, (header & 7U) + 3};
}

template <typename T>
HWY_INLINE Run DecodeDirect(Input input, unsigned zigzag, T* out) {
  const size_t count = RunLength(input.position);
  const unsigned width = kWidths[WidthCode(input.position)];
  const uint8_t* end = input.position + 2 + PackedSize(count, width);
  if (end > input.end) return {};
  Unpack(input.position + 2, count, width, zigzag, out);
  return {end, count};
}

template <typename T>
HWY_INLINE Run DecodeDelta(Input input, unsigned zigzag, T* out) {
  const size_t count = RunLength(input.position);
  const unsigned code = WidthCode(input.position);
  const uint8_t* packed = input.position + 2;
  const auto first = static_cast<T>(Unfold(TakeVarint(packed), zigzag));
  const int64_t step = FromZigZag(TakeVarint(packed));
  if (packed > input.end) return {};
  if (code == 0 || count <= 2) {
    FillSteps(first, static_cast<T>(step), count, out);
    return {packed, count};
  }

  const uint8_t* end = packed + PackedSize(count - 2, kWidths[code]);
  if (end > input.end) return {};
  Unpack(packed, count - 2, kWidths[code], 0, out + 2);
  // The packed deltas are magnitudes, with the sign of the first step.
  const T sign = step < 0 ? ~T{0} : T{0};
  T value = first + static_cast<T>(step);
  out[0] = first;
  out[1] = value;
  for (size_t i = 2; i < count; ++i) out[i] = value += (out[i] ^ sign) - sign;
  return {end, count};
}

// Small offsets from a base, and a list of the high bits of the few large ones.
template <typename T>
HWY_NOINLINE Run DecodePatched(Input input, T* out) {
  const uint8_t* header = input.position;
  if (input.end - header < 4) return {};
  const size_t count = RunLength(header);
  const unsigned width = kWidths[WidthCode(header)];
  const unsigned base_size = (header[2] >> 5) + 1;
  const unsigned patch_width = kWidths[header[2] & 0x1F];
  const size_t patch_count = header[3] & 0x1F;
  const auto* entry_width = std::ranges::lower_bound(kWidths, patch_width + (header[3] >> 5) + 1);
  if (entry_width == kWidths.end() || width == 64) ThrowCorrupt("a patched run is too wide");
  const uint8_t* packed = header + 4 + base_size;
  const uint8_t* packed_patches = packed + PackedSize(count, width);
  const uint8_t* end = packed_patches + PackedSize(patch_count, *entry_width);
  if (end > input.end) return {};

  Unpack(packed, count, width, 0, out);
  std::array<uint64_t, 40> patches;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  Unpack(packed_patches, patch_count, *entry_width, 0, patches.data());
  for (size_t i = 0, position = 0; i < patch_count; ++i) {
    position += patches[i] >> patch_width;
    if (position >= count) ThrowCorrupt("a patch lies outside its run");
    out[position] |= (patches[i] & ((uint64_t{1} << patch_width) - 1)) << width;
  }

  const uint64_t sign_and_magnitude = LoadBigEndian(header + 4);
  const uint64_t magnitude = sign_and_magnitude << 1 >> (65 - 8 * base_size);
  const auto base = static_cast<T>(sign_and_magnitude >> 63 != 0 ? 0 - magnitude : magnitude);
  for (size_t i = 0; i < count; ++i) out[i] += base;
  return {end, count};
}

template <typename T>
HWY_INLINE size_t DecodeRuns(Input& unread, unsigned zigzag, size_t wanted, T* out) {
  Input input = unread;
  size_t count = 0;
  while (count < wanted && input.position < input.end) {
    const uint8_t header = *input.position;
    Run run;
    if (header < 0x40) {
      run = DecodeRepeat(input, zigzag, out + count);
    } else if (header < 0x80) {
      run = DecodeDirect(input, zigzag, out + count);
    } else if (header >= 0xC0) {
      run = DecodeDelta(input, zigzag, out + count);
    } else {
      run = DecodePatched(input, out + count);
    }
    if (run.count == 0) break;
    input.position = run.end;
    count += run.count;
  }
  unread = input;
  return count;
}

size_t DecodeRuns32(Input& input, bool is_signed, size_t wanted, uint32_t* out) {
  return DecodeRuns(input, is_signed ? 1 : 0, wanted, out);
}

size_t DecodeRuns64(Input& input, bool is_signed, size_t wanted, uint64_t* out) {
  return DecodeRuns(input, is_signed ? 1 : 0, wanted, out);
}

size_t FindVarintEnds(Input input, size_t wanted, uint16_t* ends) {
  // Eight lanes are compressed by one shuffle, and sixteen by many.
  const hn::CappedTag<uint16_t, 8> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  const size_t size = std::min<size_t>(input.end - input.position, 60'000);
  auto offsets = hn::Iota(d, 1);
  size_t count = 0;
  for (size_t i = 0; i < size && count < wanted; i += hn::Lanes(d)) {
    const auto bytes = hn::PromoteTo(d, hn::LoadU(d8, input.position + i));
    const auto is_last = hn::Lt(bytes, hn::Set(d, 0x80));
    hn::StoreU(hn::Compress(offsets, is_last), d, ends + count);
    count += hn::CountTrue(d, is_last);
    offsets = hn::Add(offsets, hn::Set(d, static_cast<uint16_t>(hn::Lanes(d))));
  }
  while (count > 0 && ends[count - 1] > size) --count;
  return std::min(count, wanted);
}

bool DecodeVarints(const uint8_t* bytes, const uint16_t* starts, size_t count, int64_t* out) {
  for (size_t i = 0; i < count; ++i) std::memcpy(out + i, bytes + starts[i], sizeof(int64_t));

  const hn::ScalableTag<uint64_t> d;
  const auto each = [&](uint64_t bits) HWY_ATTR { return hn::Set(d, bits); };
  auto* words = reinterpret_cast<uint64_t*>(out);
  std::fill_n(words + count, hn::Lanes(d), 0);
  auto too_long = hn::MaskFalse(d);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    auto word = hn::LoadU(d, words + i);
    const auto stops = hn::AndNot(word, each(0x8080808080808080));
    too_long = hn::Or(too_long, hn::Eq(stops, hn::Zero(d)));
    word = hn::And(word, hn::Xor(stops, hn::Sub(stops, each(1))));
    // Closes the gaps between groups of 7, then 14, then 28 bits.
    word = hn::OrAnd(hn::And(word, each(0x007F007F007F007F)), hn::ShiftRight<1>(word),
                     each(0x3F803F803F803F80));
    word = hn::OrAnd(hn::And(word, each(0x00003FFF00003FFF)), hn::ShiftRight<2>(word),
                     each(0x0FFFC0000FFFC000));
    word = hn::OrAnd(hn::And(word, each(0x000000000FFFFFFF)), hn::ShiftRight<4>(word),
                     each(0x00FFFFFFF0000000));
    const auto sign = hn::Sub(hn::Zero(d), hn::And(word, each(1)));
    hn::StoreU(hn::Xor(hn::ShiftRight<1>(word), sign), d, words + i);
  }
  return hn::AllFalse(d, too_long);
}

bool RaiseToScale(int64_t* values, const uint32_t* scales, size_t count, int precision, int scale) {
  // A scale above the target wraps around to a huge shortfall.
  const auto target = static_cast<uint32_t>(scale);
  uint32_t most_missing = 0;
  int64_t largest = 0;
  for (size_t i = 0; i < count; ++i) most_missing = std::max(most_missing, target - scales[i]);
  for (size_t i = 0; i < count; ++i) largest = std::max(largest, std::abs(values[i]));
  if (most_missing > static_cast<uint32_t>(precision) ||
      largest >= PowerOfTen(precision - static_cast<int>(most_missing))) {
    return false;
  }

  const hn::ScalableTag<int64_t> d;
  const hn::Rebind<int32_t, decltype(d)> d32;
  const auto* signed_scales = reinterpret_cast<const int32_t*>(scales);
  for (uint32_t bit = 1; bit <= most_missing; bit *= 2) {
    const auto factor = hn::Set(d, static_cast<int64_t>(PowerOfTen(static_cast<int>(bit))));
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto missing =
          hn::Sub(hn::Set(d, scale), hn::PromoteTo(d, hn::LoadU(d32, signed_scales + i)));
      const auto value = hn::LoadU(d, values + i);
      hn::StoreU(hn::MaskedMulOr(value, hn::TestBit(missing, hn::Set(d, bit)), value, factor), d,
                 values + i);
    }
  }
  return true;
}

template <typename T>
HWY_INLINE void Spread(T* items, const uint8_t* flags, size_t count, size_t values, T filler) {
  const hn::CappedTag<T, kSpreadRows> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  while (count > values) {
    count -= hn::Lanes(d);
    const auto has_value = hn::Ne(hn::PromoteTo(d, hn::LoadU(d8, flags + count)), hn::Zero(d));
    values -= hn::CountTrue(d, has_value);
    const auto spread = hn::Expand(hn::LoadU(d, items + values), has_value);
    hn::StoreU(hn::IfThenElse(has_value, spread, hn::Set(d, filler)), d, items + count);
  }
}

void Spread32(uint32_t* items, const uint8_t* flags, size_t count, size_t values, uint32_t filler) {
  Spread(items, flags, count, values, filler);
}

void Spread64(uint64_t* items, const uint8_t* flags, size_t count, size_t values, uint64_t filler) {
  Spread(items, flags, count, values, filler);
}

}  // namespace
}  // namespace skep::orc_format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skep::orc_format {

HWY_EXPORT(DecodeRuns32);
HWY_EXPORT(DecodeRuns64);
HWY_EXPORT(FindVarintEnds);
HWY_EXPORT(DecodeVarints);
HWY_EXPORT(RaiseToScale);
HWY_EXPORT(Spread32);
HWY_EXPORT(Spread64);

size_t DecodeRunsV2(Input& input, bool is_signed, size_t wanted, uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(DecodeRuns32)(input, is_signed, wanted, out);
}

size_t DecodeRunsV2(Input& input, bool is_signed, size_t wanted, uint64_t* out) {
  return HWY_DYNAMIC_DISPATCH(DecodeRuns64)(input, is_signed, wanted, out);
}

size_t FindVarints(Input input, size_t wanted, uint16_t* ends) {
  return HWY_DYNAMIC_DISPATCH(FindVarintEnds)(input, wanted, ends);
}

bool DecodeShortVarints(const uint8_t* bytes, const uint16_t* starts, size_t count, int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(DecodeVarints)(bytes, starts, count, out);
}

bool RaiseScales(int64_t* values, const uint32_t* scales, size_t count, int precision, int scale) {
  return HWY_DYNAMIC_DISPATCH(RaiseToScale)(values, scales, count, precision, scale);
}

void SpreadWords(uint32_t* items, const uint8_t* flags, size_t count, size_t values,
                 uint32_t filler) {
  HWY_DYNAMIC_DISPATCH(Spread32)(items, flags, count, values, filler);
}

void SpreadWords(uint64_t* items, const uint8_t* flags, size_t count, size_t values,
                 uint64_t filler) {
  HWY_DYNAMIC_DISPATCH(Spread64)(items, flags, count, values, filler);
}

}  // namespace skep::orc_format
#endif
