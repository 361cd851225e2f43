#include "functions/java/digits.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "types/decimal.h"
#include "types/number_text.h"

namespace skep {

Digits::Digits(Int128 unscaled, int scale) : negative_(unscaled < 0) {
  if (unscaled == 0) return;
  const UInt128 magnitude = Magnitude(unscaled);
  digits_ = FitsInt64(unscaled) ? fmt::format_int(static_cast<uint64_t>(magnitude)).str()
                                : fmt::format("{}", magnitude);
  point_ = std::ssize(digits_) - scale;
  digits_.resize(digits_.find_last_not_of('0') + 1);
}

Digits::Digits(double value) {
  const ShortestDigits shortest = ShortestDigitsOf(value);
  *this = Digits(shortest.digits, -shortest.exponent);
  negative_ = std::signbit(value);
  inexact_ = std::abs(value);
}

int64_t Digits::FractionLength() const {
  return IsZero() ? 0 : std::max<int64_t>(std::ssize(digits_) - point_, 0);
}

char Digits::At(int64_t index) const {
  return index >= 0 && index < std::ssize(digits_) ? digits_[index] : '0';
}

int Digits::CompareExact() const {
  if (inexact_ == 0) return 0;
  constexpr int kExactDigits = 770;  // enough for any double
  std::array<char, kExactDigits + 10> text{};
  std::to_chars(text.begin(), text.end(), inexact_, std::chars_format::scientific, kExactDigits);
  text[1] = text[0];
  std::string padded = digits_;
  padded.resize(kExactDigits + 1, '0');
  return std::string_view(&text[1], kExactDigits + 1).compare(padded);
}

void Digits::Round(int64_t fraction_digits, bool ties_to_even) {
  const int64_t kept = point_ + fraction_digits;
  if (kept >= std::ssize(digits_)) return;
  bool up = At(kept) >= '5';
  if (ties_to_even && At(kept) == '5' && kept + 1 == std::ssize(digits_)) {
    const int side = CompareExact();
    up = side != 0 ? side > 0 : (At(kept - 1) - '0') % 2 == 1;
  }
  digits_.resize(std::max<int64_t>(kept, 0));
  digits_.resize(digits_.find_last_not_of(up ? '9' : '0') + 1);
  inexact_ = 0;
  if (!up) {
    if (IsZero()) point_ = 0;
  } else if (digits_.empty()) {
    digits_ = "1";
    ++point_;
  } else {
    ++digits_.back();
  }
}

void Digits::AppendWhole(int64_t least_digits, int64_t group_size, std::string& out) const {
  for (int64_t left = std::max(point_, least_digits); left > 0; --left) {
    out += At(point_ - left);
    if (group_size > 0 && left > 1 && (left - 1) % group_size == 0) out += ',';
  }
}

void Digits::AppendFraction(int64_t digits, std::string& out) const {
  for (int64_t i = 0; i < digits; ++i) out += At(point_ + i);
}

}  // namespace skep
