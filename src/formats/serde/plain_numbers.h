#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "formats/padded_bytes.h"
#include "types/calendar.h"

// Fast paths for the usual spellings of numbers and dates, which treat eight bytes as one word and
// so read past the end of the text. Where they give nothing, the general parser decides.
namespace skep {

namespace digits {

constexpr uint64_t EveryByte(uint8_t byte) { return uint64_t{byte} * 0x0101010101010101; }

// With '0' taken off each byte, so that digits are their own values.
inline uint64_t LoadDigits(const char* text) {
  uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ EveryByte('0');
}

// The top bit of each byte that is above 9.
constexpr uint64_t NonDigits(uint64_t word) {
  return (((word & EveryByte(0x7F)) + EveryByte(0x80 - 10)) | word) & EveryByte(0x80);
}

// The number in the first `count` bytes, from 1 to 8, which are all digits.
constexpr int64_t JoinDigits(uint64_t word, size_t count) {
  word <<= 8 * (8 - count);
  word = ((word * 10) + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = ((word * 100) + (word >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<uint32_t>((word * 10'000) + (word >> 32));
}

// Takes a minus sign off the text, and returns 1 or -1.
inline int64_t TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  return negative ? -1 : 1;
}

}  // namespace digits

// An optional minus sign and up to 8 digits.
inline std::optional<int64_t> PlainInteger(std::string_view text) {
  const int64_t sign = digits::TakeSign(text);
  if (text.empty() || text.size() > 8) return std::nullopt;
  const uint64_t word = digits::LoadDigits(text.data());
  if ((digits::NonDigits(word) & LowBytes(text.size())) != 0) return std::nullopt;
  return sign * digits::JoinDigits(word, text.size());
}

struct ScaledDigits {
  int64_t digits;
  int scale;
};

// An optional minus sign and up to 8 digits, with or without a point between two of them.
inline std::optional<ScaledDigits> PlainDecimal(std::string_view text) {
  const int64_t sign = digits::TakeSign(text);
  if (text.empty() || text.size() > 9) return std::nullopt;
  const uint64_t word = digits::LoadDigits(text.data());
  const size_t point = std::countr_zero(digits::NonDigits(word)) / 8;
  if (point >= text.size()) return ScaledDigits{sign * digits::JoinDigits(word, text.size()), 0};
  const size_t count = text.size() - 1;
  const uint64_t joined =
      (word & LowBytes(point)) | (digits::LoadDigits(text.data() + 1) & ~LowBytes(point));
  if (point == 0 || point == count || text[point] != '.' ||
      (digits::NonDigits(joined) & LowBytes(count)) != 0) {
    return std::nullopt;
  }
  return ScaledDigits{sign * digits::JoinDigits(joined, count), static_cast<int>(count - point)};
}

// yyyy-mm-dd, for a day that exists.
inline std::optional<int32_t> PlainDate(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const uint64_t head = digits::LoadDigits(text.data());
  uint64_t word = (head & 0xFFFFFFFF) | (head >> 8 & 0xFFFF00000000) |
                  (digits::LoadDigits(text.data() + 8) << 48);
  if (digits::NonDigits(word) != 0) return std::nullopt;
  word = (word * 10) + (word >> 8);
  const auto pair = [word](int index) { return static_cast<int32_t>(word >> (16 * index) & 0xFF); };
  const CivilDate date{.year = (100 * pair(0)) + pair(1), .month = pair(2), .day = pair(3)};
  if (date.year == 0 || date.month < 1 || date.month > 12 || date.day < 1 ||
      (date.day > 28 && date.day > DaysInMonth(date.year, date.month))) {
    return std::nullopt;
  }
  return static_cast<int32_t>(DaysFromCivil(date));
}

}  // namespace skep
