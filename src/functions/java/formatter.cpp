#include "functions/java/formatter.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/error.h"
#include "functions/java/digits.h"
#include "functions/java/time_conversion.h"
#include "types/ascii.h"
#include "types/hash.h"
#include "types/hex.h"
#include "types/number_text.h"
#include "types/unicode.h"
#include "types/utf16.h"

namespace skep {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr int64_t kMaxWidth = 100'000;

void AppendText(const Value& value, const Type& type, std::string& out) {
  if (value.IsNull()) {
    out += "null";
  } else if (type.Is(TypeKind::kBoolean)) {
    out += value.boolean() ? "true" : "false";
  } else if (type.IsInteger()) {
    AppendInteger(value.integer(), out);
  } else if (type.Is(TypeKind::kFloat)) {
    AppendFloat(static_cast<float>(value.real()), out);
  } else if (type.Is(TypeKind::kDouble)) {
    AppendDouble(value.real(), out);
  } else if (type.Is(TypeKind::kBinary)) {
    for (const char& byte : value.bytes()) {
      if (&byte != value.bytes().data()) out += ' ';
      AppendHex({&byte, 1}, kLowerHexDigits, out);
    }
  } else {
    AppendPadded(value.bytes(), type.Is(TypeKind::kChar) ? type.length() : 0, out);
  }
}

// Java's hashCode, which for numbers is also Hive's hash.
uint32_t HashCodeOf(const Value& value, const Type& type) {
  if (type.Is(TypeKind::kBoolean)) return value.boolean() ? 1231 : 1237;
  if (!type.IsText()) return HashValue(value, type, HashVersion::kJava);
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(PieceOf(value.bytes()));
  int32_t hash = 0;
  for (int32_t i = 0; i < units.length(); ++i) hash = CombineHashes(hash, units[i]);
  return hash;
}

// The two's complement in the width of the value's type.
uint64_t BitsOf(int64_t value, const Type& type) {
  switch (type.kind()) {
    case TypeKind::kTinyInt:
      return static_cast<uint8_t>(value);
    case TypeKind::kSmallInt:
      return static_cast<uint16_t>(value);
    case TypeKind::kInt:
      return static_cast<uint32_t>(value);
    default:
      return static_cast<uint64_t>(value);
  }
}

void AppendHexFloat(double magnitude, int64_t precision, std::string& out) {
  const std::string text = precision < 0
                               ? fmt::format("{:a}", magnitude)
                               : fmt::format("{:.{}a}", magnitude, std::max<int64_t>(precision, 1));
  const size_t exponent = text.find('p');
  out += text.substr(0, exponent);
  if (text.find('.') == kNone) out += ".0";
  out.append("p").append(text.substr(exponent + (text[exponent + 1] == '+' ? 2 : 1)));
}

}  // namespace

Formatter::Formatter(std::string_view format) : format_(format), pieces_(1) {
  for (size_t at = 0; at < format.size();) {
    if (const char c = format[at++]; c != '%') {
      pieces_.back().literal += c;
    } else {
      ReadConversion(at, pieces_.back());
      pieces_.emplace_back();
    }
  }
}

void Formatter::Reject(std::string_view problem) const {
  throw Error(ErrorCode::kInvalidValue, "Wrong format '{}': {}", format_, problem);
}

void Formatter::ReadConversion(size_t& at, Piece& piece) {
  const std::string_view format = format_;
  const auto number = [&]() -> int64_t {
    const std::string_view digits = LeadingDigits(format.substr(at));
    if (digits.empty()) return -1;
    at += digits.size();
    const int64_t value = ParseInteger(digits).value_or(INT64_MAX);
    if (value > kMaxWidth) Reject(fmt::format("{} is more than {}", digits, kMaxWidth));
    return value;
  };
  int64_t position = -1;
  if (format.substr(at + LeadingDigits(format.substr(at)).size(), 1) == "$") {
    position = number();
    if (position < 1) Reject("arguments count from 1");
    ++at;
  }
  const size_t flags_end = std::min(format.find_first_not_of("-#+ 0,(<", at), format.size());
  piece.flags = format.substr(at, flags_end - at);
  at = flags_end;
  piece.width = std::max<int64_t>(number(), 0);
  if (format.substr(at, 1) == ".") {
    ++at;
    piece.precision = number();
    if (piece.precision < 0) Reject("a precision is missing");
  }
  const char letter = at < format.size() ? format[at++] : ' ';
  piece.upper_case = std::string_view("SBHCXEGAT").find(letter) != kNone;
  piece.conversion = piece.upper_case ? static_cast<char>(letter | 0x20) : letter;
  if (piece.conversion == 't') {
    piece.time_letter = at < format.size() ? format[at++] : ' ';
    if (std::string unused; !AppendTimeConversion(piece.time_letter, 0, unused)) {
      Reject(fmt::format("%{}{} means nothing", letter, piece.time_letter));
    }
  }

  // Each conversion with the flags that it takes; a point stands for a precision.
  static constexpr std::string_view kConversions[] = {
      "s-<.",      "b-<.",       "h-<.",      "c-<",      "d-<+ 0,(", "o-<#0", "x-<#0",
      "e-<#+ 0(.", "f-<#+ 0,(.", "g-<+ 0,(.", "a-<#+ 0.", "%-",       "n",     "t-<"};
  const auto* const rule = std::ranges::find(kConversions, piece.conversion,
                                             [](std::string_view text) { return text.front(); });
  if (rule == std::end(kConversions)) Reject(fmt::format("%{} means nothing", letter));
  if (piece.flags.find_first_not_of(*rule) != kNone ||
      (piece.precision >= 0 && !rule->ends_with('.')) || (piece.Has('-') && piece.Has('0')) ||
      (piece.Has('+') && piece.Has(' ')) ||
      (piece.width == 0 && (piece.Has('-') || piece.Has('0')))) {
    Reject(fmt::format("the flags, width or precision do not suit %{}", letter));
  }
  if (letter == '%' || letter == 'n') return;
  if (!piece.Has('<')) last_argument_ = position > 0 ? position - 1 : next_argument_++;
  piece.argument = last_argument_;
}

void Formatter::Format(std::span<const Value> values, std::span<const Type> types,
                       std::string& out) const {
  std::string text;
  for (const Piece& piece : pieces_) {
    out += piece.literal;
    if (piece.conversion == 0) continue;
    text.clear();
    if (piece.conversion == '%' || piece.conversion == 'n') {
      text += piece.conversion == '%' ? '%' : '\n';
    } else if (piece.argument < values.size()) {
      Convert(piece, values[piece.argument], types[piece.argument], text);
    } else {
      Reject(fmt::format("no argument is left for %{}", piece.conversion));
    }
    if (piece.upper_case) {
      icu::UnicodeString units = icu::UnicodeString::fromUTF8(PieceOf(text));
      text.clear();
      units.toUpper(icu::Locale::getRoot()).toUTF8String(text);
    }
    const size_t padding = piece.width - std::min(piece.width, Utf16Length(text));
    if (piece.Has('-')) {
      out.append(text).append(padding, ' ');
    } else {
      out.append(padding, ' ').append(text);
    }
  }
}

void Formatter::Convert(const Piece& piece, const Value& value, const Type& type,
                        std::string& out) const {
  const char conversion = piece.conversion;
  if (conversion == 's' || conversion == 'b' || conversion == 'h' || value.IsNull()) {
    if (conversion == 'b' && (value.IsNull() || !type.Is(TypeKind::kBoolean))) {
      out += value.IsNull() ? "false" : "true";
    } else if (conversion == 'h' && !value.IsNull()) {
      out += fmt::format("{:x}", HashCodeOf(value, type));
    } else {
      AppendText(value, type, out);
    }
    if (piece.precision >= 0) out.resize(Utf16Prefix(out, piece.precision).size());
    return;
  }
  if (conversion == 't') {
    if (!type.Is(TypeKind::kBigInt)) Reject("%t takes a BIGINT of milliseconds");
    AppendTimeConversion(piece.time_letter, value.integer(), out);
    return;
  }
  const bool wants_integer = std::string_view("cdox").find(conversion) != kNone;
  if (wants_integer ? !type.IsInteger() : !type.IsFloating()) {
    Reject(fmt::format("%{} does not take a {}", conversion, type));
  }
  if (conversion == 'c') {
    if (value.integer() < 0 || value.integer() > 0x10FFFF) Reject("%c got no character's code");
    AppendCodePoint(static_cast<char32_t>(value.integer()), out);
    return;
  }
  if (!wants_integer && std::isnan(value.real())) {
    out += "NaN";
    return;
  }

  const bool is_signed = conversion != 'o' && conversion != 'x';
  const bool negative =
      is_signed && (wants_integer ? value.integer() < 0 : std::signbit(value.real()));
  if (negative) {
    out += piece.Has('(') ? '(' : '-';
  } else if (piece.Has('+') || piece.Has(' ')) {
    out += piece.Has('+') ? '+' : ' ';
  } else if (!is_signed && piece.Has('#')) {
    out += conversion == 'x' ? "0x" : "0";
  }
  const size_t digits_start = out.size() + (conversion == 'a' ? 2 : 0);
  if (conversion == 'd') {
    Digits(value.integer(), 0).AppendWhole(1, piece.Has(',') ? 3 : 0, out);
  } else if (wants_integer) {
    out += fmt::format(fmt::runtime(conversion == 'x' ? "{:x}" : "{:o}"),
                       BitsOf(value.integer(), type));
  } else {
    AppendFloating(piece, value.real(), out);
  }
  if (negative && piece.Has('(')) out += ')';
  if (piece.Has('0') && out.size() < piece.width && (wants_integer || !std::isinf(value.real()))) {
    out.insert(digits_start, piece.width - out.size(), '0');
  }
}

void Formatter::AppendFloating(const Piece& piece, double value, std::string& out) {
  if (std::isinf(value)) {
    out += "Infinity";
    return;
  }
  if (piece.conversion == 'a') {
    AppendHexFloat(std::abs(value), piece.precision, out);
    return;
  }
  Digits number(value);
  int64_t fraction = piece.precision < 0 ? 6 : piece.precision;
  bool scientific = piece.conversion == 'e';
  if (piece.conversion == 'g') {
    const int64_t significant = std::max<int64_t>(fraction, 1);
    number.RoundHalfUp(significant - number.point());
    const int64_t point = number.IsZero() ? 1 : number.point();
    scientific = point < -3 || point > significant;
    fraction = significant - (scientific ? 1 : point);
  }
  number.RoundHalfUp(scientific ? fraction + 1 - number.point() : fraction);
  const int64_t exponent = scientific && !number.IsZero() ? number.point() - 1 : 0;
  number.Shift(-exponent);
  number.AppendWhole(1, piece.Has(',') ? 3 : 0, out);
  if (fraction > 0 || piece.Has('#')) out += '.';
  number.AppendFraction(fraction, out);
  if (scientific) out += fmt::format("e{:+03}", exponent);
}

}  // namespace skep
