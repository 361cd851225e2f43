#include <array>
#include <charconv>

#include "functions/declare.h"
#include "functions/families.h"

namespace skep {
namespace {

void AppendInBase(uint64_t value, int base, std::string& out) {
  std::array<char, 64> digits;
  const char* const end = std::to_chars(digits.begin(), digits.end(), value, base).ptr;
  out += ToUpper({digits.data(), end});
}

bool IsBase(int64_t base) { return base >= 2 && base <= 36; }

// As MySQL's CONV: the number is 64 bits wide, and ends at the first character that is no digit.
bool ConvertBase(std::string_view text, int32_t from, int32_t to, std::string& out) {
  if (text.empty() || !IsBase(from) || !IsBase(std::abs(int64_t{to}))) return false;
  bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  uint64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value, from).ec == std::errc::result_out_of_range) {
    value = UINT64_MAX;
  }
  const bool has_top_bit = value > INT64_MAX;
  if (to > 0 && negative) value = has_top_bit ? UINT64_MAX : -value;
  if (to < 0 && has_top_bit) {
    value = -value;
    negative = true;
  }
  if (to < 0 && negative) out += '-';
  AppendInBase(value, std::abs(to), out);
  return true;
}

}  // namespace

void AddRadixFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "bin",
                       .signature = "bin(n)",
                       .doc = "The binary digits of a BIGINT, in two's complement.",
                       .examples = {{"bin(13)", "1101"}},
                       .bind = Fixed({kBigInt}, kString, PerRow([](int64_t n, std::string& out) {
                                       AppendInBase(static_cast<uint64_t>(n), 2, out);
                                     }))});
  functions.push_back(
      {.name = "conv",
       .signature = "conv(number, from_base, to_base)",
       .doc = "Rewrites a 64-bit number from one base in another, both from 2 to 36. The result is "
              "unsigned unless to_base is negative.",
       .examples = {{"conv('ff', 16, 10)", "255"}, {"conv(-10, 10, -16)", "-A"}},
       .bind = Fixed({kString, kInt, kInt}, kString,
                     PerRow([](std::string_view text, int32_t from, int32_t to, std::string& out) {
                       return ConvertBase(text, from, to, out);
                     }))});
}

}  // namespace skep
