#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace skep {

// Like `text.find(needle, from)`, but several times as fast on short texts, and linear on any.
// It tests 16 places at once for the needle's first and last byte, and the rest only on a hit.
inline size_t FindBytes(std::string_view text, std::string_view needle, size_t from = 0) {
  using Block = signed char __attribute__((vector_size(16)));
  struct Halves {
    uint64_t bits[2];
  };
  constexpr size_t kLongNeedle = 32;
  constexpr size_t kNone = std::string_view::npos;

  const size_t length = needle.size();
  if (from > text.size() || length > text.size() - from) return kNone;
  if (length == 0) return from;
  const char* const data = text.data();
  if (length == 1) return text.find(needle.front(), from);
  if (length > kLongNeedle) {
    const void* hit = memmem(data + from, text.size() - from, needle.data(), length);
    return hit == nullptr ? kNone : static_cast<const char*>(hit) - data;
  }
  const auto middle_matches = [&](size_t at) {
    size_t i = 1;
    while (i + 1 < length && data[at + i] == needle[i]) ++i;
    return i + 1 >= length;
  };

  const size_t places = text.size() - length + 1;
  if (places < sizeof(Block)) {
    for (size_t at = from; at < places; ++at) {
      if (data[at] == needle.front() && data[at + length - 1] == needle.back() &&
          middle_matches(at)) {
        return at;
      }
    }
    return kNone;
  }

  const Block first = Block{} + static_cast<signed char>(needle.front());
  const Block last = Block{} + static_cast<signed char>(needle.back());
  const size_t final_block = places - sizeof(Block);
  for (size_t next = from; next < places; next += sizeof(Block)) {
    // The final block overlaps the one before it, so that no load passes the end.
    const size_t base = next < final_block ? next : final_block;
    Block heads;
    Block tails;
    std::memcpy(&heads, data + base, sizeof(Block));
    std::memcpy(&tails, data + base + length - 1, sizeof(Block));
    const auto hits = std::bit_cast<Halves>((heads == first) & (tails == last));
    if ((hits.bits[0] | hits.bits[1]) == 0) continue;
    for (size_t half = 0; half < 2; ++half) {
      for (uint64_t bits = hits.bits[half] & 0x0101010101010101; bits != 0; bits &= bits - 1) {
        const size_t at = base + half * 8 + std::countr_zero(bits) / 8;
        if (at >= next && middle_matches(at)) return at;
      }
    }
  }
  return kNone;
}

}  // namespace skep
