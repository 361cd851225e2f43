// Where an element starts depends on the one before it, and that chain of loads bounds a scalar
// decoder. Here every byte of a window is taken for a tag, to find where the next one would be.
// Composing that map with itself gives the positions of all the real tags at once, and their
// lengths and offsets are then decoded and checked side by side. Only the copying is serial.
//
// This needs byte permutes across 512 bits, so it is written for AVX-512 VBMI alone.

#include "formats/snappy_elements.h"

#ifdef __x86_64__

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

#define SKEP_VBMI gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi2")

// NOLINTBEGIN(portability-simd-intrinsics)
namespace skep::snappy_format {
namespace {

constexpr size_t kMaxElements = kWindowBytes / 2;
// Each step is taken for this many windows before the next, so that their latencies overlap.
constexpr size_t kBatchWindows = 16;
// The next position after an element whose size its tag does not tell.
constexpr char kUnknownPosition = 127;

using Bytes = std::array<uint8_t, 2 * kWindowBytes>;

// Indexes into the last 64 bytes of output followed by 64 from a source. The 64 that start at
// `length` in row `offset` give the last 64 bytes after a copy; row 0 takes them from the source.
alignas(64) constexpr auto kAppendIndexes = [] {
  std::array<Bytes, kWindowBytes + 1> rows{};
  for (size_t offset = 0; offset < rows.size(); ++offset) {
    for (size_t i = 0; i < sizeof(Bytes); ++i) {
      const bool repeats = offset > 0 && i >= kWindowBytes;
      rows[offset][i] = repeats ? rows[offset][i - offset] : static_cast<uint8_t>(i);
    }
  }
  return rows;
}();

[[SKEP_VBMI]] inline __m512i EachByte(int value) {
  return _mm512_set1_epi8(static_cast<char>(value));
}
[[SKEP_VBMI]] inline __m512i EachLane(ptrdiff_t value) {
  return _mm512_set1_epi16(static_cast<int16_t>(value));
}

// Looks positions up in `map`. Those past the window stay as they are.
[[SKEP_VBMI]] inline __m512i Follow(__m512i positions, __m512i map, __mmask64 which = ~0ULL) {
  return _mm512_mask2_permutex2var_epi8(map, positions, which,
                                        _mm512_load_si512(&kAppendIndexes[0][kWindowBytes]));
}

// Returns the position of element i in both bytes of lane i. Every byte of `first` has the position
// of the first element, and gets that of the first one past the window.
[[SKEP_VBMI]] inline __m512i FindElements(__m512i window, __m512i& first) {
  const __m512i kinds = _mm512_and_si512(window, EachByte(3));
  const __m512i uppers = _mm512_and_si512(_mm512_srli_epi16(window, 2), EachByte(63));
  const __mmask64 literals = _mm512_testn_epi8_mask(kinds, kinds);
  const __mmask64 rare = _mm512_mask_cmpge_epu8_mask(literals, uppers, EachByte(kMaxShortLiteral)) |
                         _mm512_cmpeq_epi8_mask(kinds, EachByte(kFarCopy));
  const __m512i after_tag = _mm512_mask_add_epi8(kinds, literals, uppers, EachByte(1));
  __m512i next = _mm512_mask_add_epi8(EachByte(kUnknownPosition), ~rare, after_tag,
                                      _mm512_loadu_si512(&kAppendIndexes[0][1]));
  __m512i positions = first;
#pragma GCC unroll 5
  for (const __mmask64 lanes_with_bit :
       {0xCCCC'CCCC'CCCC'CCCC, 0xF0F0'F0F0'F0F0'F0F0, 0xFF00'FF00'FF00'FF00, 0xFFFF'0000'FFFF'0000,
        0xFFFF'FFFF'0000'0000}) {
    positions = Follow(positions, next, lanes_with_bit);
    next = Follow(next, next);
  }
  first = Follow(first, next);
  return positions;
}

[[SKEP_VBMI]] inline __m512i RunningTotals(__m512i lanes) {
  const __m512i zero = _mm512_setzero_si512();
  const __m512i in_fours = _mm512_mullo_epi64(lanes, EachLane(1));
  const __m512i last_of_four = _mm512_set4_epi32(0x0F0E0F0E, 0x0F0E0F0E, 0x07060706, 0x07060706);
  const __m512i fours = _mm512_shuffle_epi8(in_fours, last_of_four);
  __m512i totals = _mm512_add_epi16(fours, _mm512_maskz_alignr_epi64(0xFF, fours, zero, 7));
  totals = _mm512_add_epi16(totals, _mm512_maskz_alignr_epi64(0xFF, totals, zero, 6));
  totals = _mm512_add_epi16(totals, _mm512_maskz_alignr_epi64(0xFF, totals, zero, 4));
  return _mm512_add_epi16(totals, _mm512_sub_epi16(in_fours, fours));
}

// A lane for each element. The lanes after the last have length 0.
struct Elements {
  __mmask32 present;
  __mmask32 copies;
  __m512i places;  // in the window
  __m512i lengths;
  __m512i offsets;  // of copies
};

[[SKEP_VBMI]] inline Elements DecodeElements(const uint8_t* in, __m512i positions) {
  constexpr __mmask64 kLow = 0x5555'5555'5555'5555;
  const __m512i places = _mm512_srli_epi16(positions, 8);
  const __mmask32 present = _mm512_cmplt_epu16_mask(places, EachLane(kWindowBytes));
  const __m512i tags = _mm512_maskz_permutexvar_epi8(kLow, positions, _mm512_loadu_si512(in));
  const __mmask32 copies = _mm512_mask_test_epi16_mask(present, tags, EachLane(3));
  const __mmask32 short_copies = _mm512_mask_test_epi16_mask(present, tags, EachLane(kShortCopy));
  const __m512i uppers = _mm512_srli_epi16(tags, 2);
  const __m512i lengths =
      _mm512_mask_add_epi16(_mm512_maskz_add_epi16(present, uppers, EachLane(1)), short_copies,
                            _mm512_and_si512(uppers, EachLane(7)), EachLane(4));
  const __m512i high = _mm512_mask_slli_epi16(
      _mm512_maskz_permutexvar_epi8(~kLow, positions, _mm512_loadu_si512(in + 2)), short_copies,
      _mm512_srli_epi16(tags, 5), 8);
  return {present, copies, _mm512_maskz_mov_epi16(present, places), lengths,
          _mm512_mask_permutexvar_epi8(high, kLow, positions, _mm512_loadu_si512(in + 1))};
}

using Lanes = std::array<uint16_t, kMaxElements>;

// What copying a window's elements takes.
struct alignas(64) Plan {
  std::array<const uint8_t*, kMaxElements> sources;
  Lanes starts;   // in the window's output
  Lanes ends;     // the same
  Lanes indexes;  // into kAppendIndexes
  uint8_t* out;
  int count;
  bool is_plain;  // no element is longer than 32 bytes or overlaps its source, and few are near it
  bool is_short;  // none is longer than 16
};

[[SKEP_VBMI]] inline __m512i Widen(const Lanes& lanes, size_t first) {
  return _mm512_maskz_cvtepu16_epi64(
      0xFF, _mm_loadu_si128(reinterpret_cast<const __m128i*>(lanes.data() + first)));
}

// Elements outside `from_output` get their place in the input.
[[SKEP_VBMI]] inline void SetSources(const Elements& elements, __mmask32 from_output,
                                     const uint8_t* in, Plan& plan) {
  alignas(64) Lanes distances;
  _mm512_store_si512(distances.data(),
                     _mm512_mask_mov_epi16(elements.places, from_output, elements.offsets));
  const __m512i literals = _mm512_set1_epi64(reinterpret_cast<int64_t>(in + 1));
  const __m512i out = _mm512_set1_epi64(reinterpret_cast<int64_t>(plan.out));
#pragma GCC unroll 4
  for (size_t i = 0; i < kMaxElements; i += 8) {
    const __m512i distance = Widen(distances, i);
    _mm512_store_si512(
        &plan.sources[i],
        _mm512_mask_sub_epi64(_mm512_add_epi64(literals, distance),
                              static_cast<__mmask8>(from_output >> i),
                              _mm512_add_epi64(out, Widen(plan.starts, i)), distance));
  }
}

// Returns false if an element is faulty or comes near the end of the output.
[[SKEP_VBMI]] inline bool MakePlan(const Cursor& cursor, __m512i positions, Plan& plan) {
  const Elements elements = DecodeElements(cursor.in, positions);
  const auto& [present, copies, places, lengths, offsets] = elements;
  const __m512i ends = RunningTotals(lengths);
  const __m512i starts = _mm512_sub_epi16(ends, lengths);
  _mm512_store_si512(plan.starts.data(), starts);
  _mm512_store_si512(plan.ends.data(), ends);
  const __mmask32 near = _mm512_mask_cmple_epu16_mask(copies, offsets, EachLane(kWindowBytes));
  _mm512_store_si512(plan.indexes.data(),
                     _mm512_mask_add_epi16(lengths, near, lengths, _mm512_slli_epi16(offsets, 7)));
  plan.out = cursor.out;
  plan.count = std::popcount(present);
  plan.is_short = _mm512_cmpgt_epu16_mask(lengths, EachLane(16)) == 0;
  plan.is_plain = (_mm512_cmpgt_epu16_mask(lengths, EachLane(32)) |
                   _mm512_mask_cmplt_epu16_mask(copies, offsets, lengths)) == 0 &&
                  std::popcount(near) < 8;
  SetSources(elements, plan.is_plain ? copies : copies & ~near, cursor.in, plan);
  const ptrdiff_t written = std::min<ptrdiff_t>(cursor.out - cursor.out_begin, 0xFFFF);
  const __m512i reach = _mm512_adds_epu16(starts, EachLane(written));
  return _mm512_mask_cmpge_epu16_mask(copies, _mm512_sub_epi16(offsets, EachLane(1)), reach) == 0 &&
         cursor.out_end - cursor.out >= plan.ends.back() + kWindowBytes;
}

// Copies more than each element has, which the next one then overwrites.
template <typename Register>
[[SKEP_VBMI]] inline void CopyPlain(const Plan& plan) {
  uint8_t* const out = plan.out;
#pragma GCC unroll 32
  for (size_t i = 0; i < kMaxElements; ++i) {
    Register bytes;
    std::memcpy(&bytes, plan.sources[i], sizeof(bytes));
    std::memcpy(out + plan.starts[i], &bytes, sizeof(bytes));
  }
}

// For any elements. The last 64 bytes of output stay in a register, as loading bytes that were just
// stored in pieces stalls.
[[SKEP_VBMI]] inline void CopyThroughRegister(const Plan& plan) {
  const auto* table = reinterpret_cast<const uint8_t*>(kAppendIndexes.data());
  uint8_t* const behind = plan.out - kWindowBytes;
  __m512i last = _mm512_loadu_si512(behind);
  for (int i = 0, count = plan.count; i < count; ++i) {
    last = _mm512_permutex2var_epi8(last, _mm512_loadu_si512(table + plan.indexes[i]),
                                    _mm512_loadu_si512(plan.sources[i]));
    _mm512_storeu_si512(behind + plan.ends[i], last);
  }
}

struct alignas(64) Found {
  __m512i positions;
  int overhang;  // how far the last element reaches into the next window
};

// Returns how many windows it took. The first element is `overhang` bytes into the first.
[[SKEP_VBMI]] inline size_t FindBatch(const Cursor& cursor, int overhang,
                                      std::array<Found, kBatchWindows>& batch) {
  __m512i first = EachByte(overhang);
  const uint8_t* in = cursor.in;
  size_t count = 0;
  for (; count < kBatchWindows && cursor.in_end - in > 2 * kWindowBytes; ++count) {
    batch[count].positions = FindElements(_mm512_loadu_si512(in), first);
    const int next = _mm512_cvtsi512_si32(first) & 0xFF;
    if (next == kUnknownPosition) break;
    batch[count].overhang = next - static_cast<int>(kWindowBytes);
    first = _mm512_sub_epi8(first, EachByte(kWindowBytes));
    in += kWindowBytes;
  }
  return count;
}

[[SKEP_VBMI]] void DecodeWindowsWithVbmi(Cursor& shared) {
  Cursor cursor = shared;  // its input moves by whole windows
  int overhang = 0;
  std::array<Found, kBatchWindows> batch;
  std::array<Plan, kBatchWindows> plans;
  for (size_t count = kBatchWindows; count == kBatchWindows;) {
    const size_t found = FindBatch(cursor, overhang, batch);
    bool all_short = true;
    for (count = 0; count < found && MakePlan(cursor, batch[count].positions, plans[count]);
         ++count) {
      all_short &= plans[count].is_short;
      overhang = batch[count].overhang;
      cursor.in += kWindowBytes;
      cursor.out += plans[count].ends.back();
    }
    for (const Plan& plan : std::span(plans).first(count)) {
      if (!plan.is_plain) {
        CopyThroughRegister(plan);
      } else if (all_short) {
        CopyPlain<__m128i>(plan);
      } else {
        CopyPlain<__m256i>(plan);
      }
    }
  }
  shared.in = cursor.in + overhang;
  shared.out = cursor.out;
}

}  // namespace

bool CanDecodeWindows() { return __builtin_cpu_supports("avx512vbmi") != 0; }

void DecodeWindows(Cursor& cursor) {
  if (cursor.out - cursor.out_begin >= kWindowBytes) DecodeWindowsWithVbmi(cursor);
}

}  // namespace skep::snappy_format
// NOLINTEND(portability-simd-intrinsics)

#else

namespace skep::snappy_format {

bool CanDecodeWindows() { return false; }
void DecodeWindows(Cursor& /*cursor*/) {}

}  // namespace skep::snappy_format

#endif
