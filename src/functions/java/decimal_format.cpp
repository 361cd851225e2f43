#include "functions/java/decimal_format.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "types/calendar.h"
#include "types/date_fields.h"
#include "types/decimal.h"

namespace skep {
namespace {

constexpr std::string_view kNumberCharacters = "#0,.";
// Java prints no more than this after the point.
constexpr int64_t kMaxFractionDigits = 340;

[[noreturn]] void Reject(std::string_view pattern) {
  throw Error(ErrorCode::kInvalidValue, "Wrong number pattern '{}'", pattern);
}

}  // namespace

DecimalFormat::DecimalFormat(std::string_view pattern) {
  if (pattern.empty()) {
    group_size_ = 3;
    least_whole_ = 1;
    most_fraction_ = kMaxFractionDigits;
    return;
  }
  size_t at = 0;
  positive_.prefix = ReadAffix(pattern, at, true);
  ReadNumber(pattern, at);
  positive_.suffix = ReadAffix(pattern, at, false);
  negative_ = {"-" + positive_.prefix, positive_.suffix};
  if (++at >= pattern.size()) return;

  // Of the pattern for negative numbers, only the prefix and the suffix count.
  DecimalFormat other;
  Affixes affixes{.prefix = other.ReadAffix(pattern, at, true)};
  other.ReadNumber(pattern, at);
  affixes.suffix = other.ReadAffix(pattern, at, false);
  if (at < pattern.size()) Reject(pattern);
  if (affixes.prefix != positive_.prefix || affixes.suffix != positive_.suffix) negative_ = affixes;
}

DecimalFormat DecimalFormat::Grouped(int64_t fraction_digits) {
  DecimalFormat format;
  format.group_size_ = 3;
  format.least_whole_ = 1;
  format.least_fraction_ = format.most_fraction_ = std::min(fraction_digits, kMaxFractionDigits);
  return format;
}

std::string DecimalFormat::ReadAffix(std::string_view pattern, size_t& at, bool is_prefix) {
  struct Symbol {
    std::string_view written;
    std::string_view printed;
    int shift;
  };
  static constexpr Symbol kSymbols[] = {
      {"%", "%", 2}, {"‰", "‰", 3}, {"¤¤", "USD", 0}, {"¤", "$", 0}};
  std::string affix;
  bool quoted = false;
  while (at < pattern.size()) {
    const std::string_view rest = pattern.substr(at);
    const auto* const symbol = std::ranges::find_if(
        kSymbols, [&](const Symbol& candidate) { return rest.starts_with(candidate.written); });
    if (rest.starts_with("''")) {
      affix += '\'';
      at += 2;
    } else if (rest.starts_with('\'')) {
      quoted = !quoted;
      ++at;
    } else if (!quoted && symbol != std::end(kSymbols)) {
      if (symbol->shift != 0 && std::exchange(shift_, symbol->shift) != 0) Reject(pattern);
      affix += symbol->printed;
      at += symbol->written.size();
    } else if (!quoted &&
               (rest[0] == ';' || kNumberCharacters.find(rest[0]) != std::string::npos)) {
      if (is_prefix == (rest[0] == ';')) Reject(pattern);
      break;
    } else {
      affix += pattern[at++];
    }
  }
  if (quoted) Reject(pattern);
  return affix;
}

void DecimalFormat::ReadNumber(std::string_view pattern, size_t& at) {
  const size_t end = std::min(pattern.find_first_not_of(kNumberCharacters, at), pattern.size());
  const std::string_view number = pattern.substr(at, end - at);
  at = end;
  const size_t point = std::min(number.find('.'), number.size());
  const std::string_view whole = number.substr(0, point);
  const std::string_view fraction = number.substr(std::min(point + 1, number.size()));
  const auto follows = [](std::string_view text, char first, char second) {
    return text.find(second, text.find(first)) != std::string_view::npos;
  };
  if (follows(whole, '0', '#') || follows(fraction, '#', '0') || whole.ends_with(',') ||
      fraction.find_first_of(".,") != std::string_view::npos) {
    Reject(pattern);
  }
  least_whole_ = std::ranges::count(whole, '0');
  most_whole_ = least_whole_ + std::ranges::count(whole, '#');
  least_fraction_ = std::ranges::count(fraction, '0');
  most_fraction_ = std::ssize(fraction);
  if (const size_t comma = whole.rfind(','); comma != std::string_view::npos) {
    group_size_ = static_cast<int64_t>(whole.size() - comma - 1);
  }
  if (point < number.size()) {
    always_point_ = most_whole_ == 0 || fraction.empty();
    // Without any 0, the digit next to the point counts as one.
    if (least_whole_ + least_fraction_ == 0) (most_whole_ > 0 ? least_whole_ : least_fraction_) = 1;
  }
  if (pattern.substr(at, 1) != "E") return;
  for (++at; pattern.substr(at, 1) == "0"; ++at) ++exponent_digits_;
  if (exponent_digits_ == 0 || most_whole_ + most_fraction_ == 0) Reject(pattern);
}

void DecimalFormat::Format(Int128 unscaled, int scale, std::string& out) const {
  Digits number(unscaled, scale);
  number.Shift(shift_);
  Format(std::move(number), out);
}

void DecimalFormat::Format(double value, std::string& out) const {
  value *= static_cast<double>(PowerOfTen(shift_));
  if (std::isnan(value)) {
    out += "NaN";
  } else if (std::isinf(value)) {
    const Affixes& affixes = value < 0 ? negative_ : positive_;
    out.append(affixes.prefix).append("∞").append(affixes.suffix);
  } else {
    Format(Digits(value), out);
  }
}

void DecimalFormat::Format(Digits number, std::string& out) const {
  const Affixes& affixes = number.negative() ? negative_ : positive_;
  out += affixes.prefix;
  if (exponent_digits_ > 0) {
    FormatScientific(std::move(number), out);
  } else {
    number.RoundHalfEven(most_fraction_);
    FormatPlain(number, least_fraction_, out);
  }
  out += affixes.suffix;
}

void DecimalFormat::FormatPlain(const Digits& number, int64_t least_fraction,
                                std::string& out) const {
  const int64_t fraction = std::max(number.FractionLength(), least_fraction);
  number.AppendWhole(fraction == 0 ? std::max<int64_t>(least_whole_, 1) : least_whole_,
                     exponent_digits_ > 0 ? 0 : group_size_, out);
  if (fraction > 0 || always_point_) out += '.';
  number.AppendFraction(fraction, out);
}

void DecimalFormat::FormatScientific(Digits number, std::string& out) const {
  number.RoundHalfEven(most_whole_ + most_fraction_ - number.point());
  // With optional whole digits, as in ##0.0E0, exponents are multiples of their count.
  const bool engineering = most_whole_ > 1 && most_whole_ > least_whole_;
  int64_t exponent = 0;
  if (!number.IsZero()) {
    exponent = engineering ? FloorDivide(number.point() - 1, most_whole_) * most_whole_
                           : number.point() - least_whole_;
  }
  number.Shift(-exponent);
  const int64_t whole = std::max(number.point(), least_whole_);
  FormatPlain(number, least_whole_ + least_fraction_ - whole, out);
  out += exponent < 0 ? "E-" : "E";
  AppendZeroPadded(std::abs(exponent), exponent_digits_, out);
}

}  // namespace skep
