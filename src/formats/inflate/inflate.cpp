// Inflating in two passes over short batches. The first turns bits into tokens, one table look-up
// each, for all streams in step and with no branch on what a token is. The second copies the
// literals and matches of one stream at a time.

#include "formats/inflate/inflate.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "formats/inflate/block_reader.h"
#include "formats/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/inflate/inflate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skep::inflate::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The tokens that one load of bits nearly always suffices for, and the most bytes that they take.
constexpr size_t kRoundTokens = 4;
constexpr size_t kMaxRoundBytes = 14;
constexpr size_t kBatchTokens = 512;
constexpr size_t kTokenSlack = 64;

struct Lane {
  InflateJob* job;
  char* out;
  size_t token_count;
  uint64_t position;  // ahead of the reader's during the first pass
  const uint8_t* bytes;
  BlockReader reader;
  alignas(64) std::array<Token, kBatchTokens + kTokenSlack> tokens;
  std::array<uint32_t, kBatchTokens + kTokenSlack> bits;  // where each token starts
};

struct Workspace {
  // A token's kDistanceNext bit is the distance in bytes from a lane's first table to its second.
  static constexpr size_t kTableStride = kDistanceNext / sizeof(Table);

  const Table* TablesAfter(uint64_t token) const {
    return tables.data() + (token & kDistanceNext) / sizeof(Table);
  }

  alignas(64) std::array<Table, kTableStride + kInflateLanes> tables;
  std::array<Lane, kInflateLanes> lanes;
};

// Keeps the compiler from rearranging the arithmetic around a value into longer chains.
template <typename T>
HWY_INLINE T Opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// Decodes tokens up to `end` with every check. Returns false if the block ends first.
HWY_NOINLINE bool DecodeCarefully(Lane& lane, size_t next, size_t end) {
  lane.reader.set_position(lane.position);
  for (; next < end; ++next) {
    lane.bits[next] = PeekBits(lane.bytes, lane.reader.position());
    const auto token = lane.reader.NextToken(next > 0 && lane.tokens[next - 1] >= kDistanceNext);
    if (!token) break;
    lane.tokens[next] = *token;
  }
  lane.position = lane.reader.position();
  lane.token_count = next;
  return next == end;
}

// Decodes up to `limit` tokens in each of the first lanes, or until one's block ends.
template <size_t kLanes>
HWY_NOINLINE void DecodeTokens(Workspace& work, size_t limit) {
  // Shifting a marker down with the bits counts how many have been used.
  constexpr uint64_t kMarker = uint64_t{1} << 63;
  std::array<const Table*, kLanes> next_tables;
  next_tables.fill(work.tables.data());
  size_t next = 0;
  for (; next < limit; next += kRoundTokens) {
    std::array<uint64_t, kLanes> bits;
#pragma GCC unroll 4
    for (size_t i = 0; i < kLanes; ++i) {
      bits[i] = PeekBits(work.lanes[i].bytes, work.lanes[i].position) | kMarker;
    }
#pragma GCC unroll 4
    for (size_t step = 0; step < kRoundTokens; ++step) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kLanes; ++i) {
        const uint64_t token = Opaque(uint64_t{next_tables[i][i][bits[i] % (1 << kTableBits)]});
        // Without volatile, GCC gathers these stores in vector registers, at twice the cost.
        static_cast<volatile Token&>(work.lanes[i].tokens[next + step]) = token;
        static_cast<volatile uint32_t&>(work.lanes[i].bits[next + step]) = bits[i];
        bits[i] >>= token & kBitCountMask;
        next_tables[i] = Opaque(work.TablesAfter(token));
      }
    }
    // Both an undecoded token and too many bits in all push the marker down this far.
#pragma GCC unroll 4
    for (size_t i = 0; i < kLanes; ++i) {
      Lane& lane = work.lanes[i];
      if (HWY_LIKELY(bits[i] >= kMarker >> kPeekedBits)) {
        lane.position += std::countl_zero(bits[i]);
      } else {
        if (!DecodeCarefully(lane, next, next + kRoundTokens)) limit = 0;
        next_tables[i] = work.TablesAfter(lane.tokens[next + kRoundTokens - 1]);
      }
    }
  }
  for (Lane& lane : std::span(work.lanes).first(kLanes)) {
    // A batch does not end between a length and its distance.
    if (lane.reader.IsInBlock()) {
      DecodeCarefully(lane, next, next + (lane.tokens[next - 1] >= kDistanceNext ? 1 : 0));
    }
  }
}

template <size_t kSize>
HWY_INLINE void Copy(const void* from, void* to) {
  const hn::CappedTag<uint8_t, kSize> d;
  for (size_t i = 0; i < kSize; i += hn::Lanes(d)) {
    hn::StoreU(hn::LoadU(d, static_cast<const uint8_t*>(from) + i), d,
               static_cast<uint8_t*>(to) + i);
  }
}

HWY_INLINE void CopyLiterals(const uint8_t* literals, size_t count, char* out) {
  Copy<32>(literals, out);
  for (size_t i = 32; HWY_UNLIKELY(i < count); i += 64) Copy<64>(literals + i, out + i);
}

HWY_INLINE void CopyMatch(size_t distance, size_t length, char* out) {
  const char* from = out - distance;
  Copy<16>(from, out);
  if (HWY_LIKELY(length <= std::min<size_t>(distance, 16))) return;
  // A match that overlaps itself repeats, so each copy can reach twice as far back.
  char* const end = out + length;
  for (; distance < 16 && out < end; distance *= 2) {
    Copy<16>(from, out);
    out += distance;
  }
  for (; out < end; out += 16) Copy<16>(out - distance, out);
}

// A match is packed into 32 bits: its distance less 1, its length less 3, and its first token.
constexpr int kLengthShift = 15;
constexpr int kIndexShift = 23;
static_assert(kBatchTokens <= 1 << (32 - kIndexShift));

// Stores the payload of every token, and returns the count of matches.
HWY_INLINE size_t FindMatches(Lane& lane, uint8_t* payloads, uint32_t* matches) {
  const hn::CappedTag<uint32_t, 16> d;
  const hn::Rebind<Token, decltype(d)> d16;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  const size_t count = lane.token_count;
  std::fill_n(&lane.tokens[count], hn::Lanes(d), 0);
  auto indexes = hn::ShiftLeft<kIndexShift>(hn::Iota(d, 0));
  size_t found = 0;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto token = hn::PromoteTo(d, hn::LoadU(d16, &lane.tokens[i]));
    const auto payload = hn::And(hn::ShiftRight<kPayloadShift>(token), hn::Set(d, 0xFF));
    hn::StoreU(hn::TruncateTo(d8, payload), d8, payloads + i);

    const auto next = hn::PromoteTo(d, hn::LoadU(d16, &lane.tokens[i + 1]));
    const auto extra_bits = hn::And(hn::ShiftRight<kPayloadShift>(next), hn::Set(d, 0xF));
    const auto code_bits = hn::And(hn::Sub(next, extra_bits), hn::Set(d, 0xF));
    const auto extra = hn::AndNot(hn::Shl(hn::Set(d, ~0U), extra_bits),
                                  hn::Shr(hn::LoadU(d, &lane.bits[i + 1]), code_bits));
    const auto leading = hn::Shl(hn::ShiftRight<kPayloadShift + 4>(next), extra_bits);
    const auto match =
        hn::Or3(hn::Or(leading, extra), hn::ShiftLeft<kLengthShift>(payload), indexes);

    const auto is_length = hn::TestBit(token, hn::Set(d, kDistanceNext));
    hn::StoreU(hn::Compress(match, is_length), d, matches + found);
    found += hn::CountTrue(d, is_length);
    indexes = hn::Add(indexes, hn::Set(d, hn::Lanes(d) << kIndexShift));
  }
  return found;
}

HWY_NOINLINE void WriteTokens(Lane& lane) {
  const size_t count = lane.token_count;
  std::array<uint8_t, kBatchTokens + 2 * kTokenSlack> payloads;
  std::array<uint32_t, kBatchTokens / 2 + kTokenSlack> matches;
  const size_t match_count = FindMatches(lane, payloads.data(), matches.data());

  char* const begin = lane.job->output.data();
  const char* const end = begin + lane.job->output.size();
  char* out = lane.out;
  size_t next = 0;
  for (const size_t match : std::span(matches).first(match_count)) {
    const size_t literals = (match >> kIndexShift) - next;
    const size_t length = (match >> kLengthShift & 0xFF) + 3;
    const size_t distance = match % (1 << kLengthShift) + 1;
    if (HWY_UNLIKELY(literals + length > size_t(end - out))) ThrowDamaged();
    CopyLiterals(&payloads[next], literals, out);
    out += literals;
    if (HWY_UNLIKELY(distance > size_t(out - begin))) ThrowDamaged();
    CopyMatch(distance, length, out);
    out += length;
    next = (match >> kIndexShift) + 2;
  }
  if (count - next > size_t(end - out)) ThrowDamaged();
  CopyLiterals(&payloads[next], count - next, out);
  lane.out = out + (count - next);
}

// Moves on to a block of codes. Returns false if the stream ends first.
bool EnterBlock(Lane& lane) {
  std::span<char>& output = lane.job->output;
  while (!lane.reader.IsInBlock()) {
    const size_t size = lane.out - output.data();
    if (lane.reader.IsFinished()) {
      output = output.first(size);
      return false;
    }
    const std::string_view stored = lane.reader.StartBlock();
    if (stored.size() > output.size() - size) ThrowDamaged();
    lane.out = std::ranges::copy(stored, lane.out).out;
  }
  lane.position = lane.reader.position();
  return true;
}

// The busy lanes stay the first ones.
void MoveLane(Workspace& work, size_t from, size_t to) {
  Table& symbols = work.tables[to] = work.tables[from];
  Table& distances = work.tables[Workspace::kTableStride + to] =
      work.tables[Workspace::kTableStride + from];
  work.lanes[to] = work.lanes[from];
  work.lanes[to].reader.UseTables(symbols, distances);
}

void InflateAll(std::span<InflateJob> jobs) {
  constexpr std::array kDecoders = {DecodeTokens<1>, DecodeTokens<2>, DecodeTokens<3>,
                                    DecodeTokens<4>};
  static_assert(kDecoders.size() == kInflateLanes);
  Workspace work;
  size_t busy = 0;
  for (InflateJob& job : jobs) {
    Lane& lane = work.lanes.at(busy);
    lane.job = &job;
    lane.out = job.output.data();
    lane.reader.Start(job.input);
    lane.reader.UseTables(work.tables[busy], work.tables[Workspace::kTableStride + busy]);
    lane.bytes = lane.reader.bytes();
    ++busy;
  }

  for (;;) {
    size_t limit = kBatchTokens;
    for (size_t i = busy; i-- > 0;) {
      if (EnterBlock(work.lanes[i])) {
        // This keeps reads within the padding, without a check in each round.
        limit =
            std::min(limit, (work.lanes[i].reader.BytesLeft() / kMaxRoundBytes + 1) * kRoundTokens);
      } else if (i < --busy) {
        MoveLane(work, busy, i);
      }
    }
    if (busy == 0) return;
    kDecoders[busy - 1](work, limit);
    for (size_t i = 0; i < busy; ++i) WriteTokens(work.lanes[i]);
  }
}

}  // namespace
}  // namespace skep::inflate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skep {
namespace inflate {

HWY_EXPORT(InflateAll);

void Dispatch(std::span<InflateJob> jobs) { HWY_DYNAMIC_DISPATCH(InflateAll)(jobs); }

}  // namespace inflate

void InflateTogether(std::span<InflateJob> jobs) { inflate::Dispatch(jobs); }

}  // namespace skep
#endif
