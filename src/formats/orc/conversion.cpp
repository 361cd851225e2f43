#include "formats/orc/conversion.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "types/cast_rules.h"
#include "vector/per_row.h"

namespace skep::orc_format {
namespace {

using enum TypeKind;

std::optional<int64_t> IntegerOfReal(double value) {
  if (!(value >= -0x1p63 && value < 0x1p63)) return std::nullopt;
  return static_cast<int64_t>(value);
}

// Java's Long.parseLong, which takes no blanks and no fraction.
std::optional<int64_t> IntegerOfText(std::string_view text) {
  return text.find('.') == std::string_view::npos ? ParseInteger(text) : std::nullopt;
}

// `read` gives a value as an optional BIGINT, which is then made a boolean or narrower integer.
template <typename From, typename Read>
KernelPtr ViaBigInt(const Type& to, Read read) {
  if (to.Is(kBoolean)) {
    return PerRow([read](From value) -> std::optional<bool> {
      const std::optional<int64_t> number = read(value);
      return number ? std::optional(*number != 0) : std::nullopt;
    });
  }
  const int unused_bits = 64 - (8 << (static_cast<int>(to.kind()) - static_cast<int>(kTinyInt)));
  return PerRow([read, unused_bits](From value) -> std::optional<int64_t> {
    const std::optional<int64_t> number = read(value);
    return number && *number << unused_bits >> unused_bits == *number ? number : std::nullopt;
  });
}

KernelPtr ToInteger(const Type& from, const Type& to) {
  if (from.IsInteger() && from.kind() > to.kind()) {
    return ViaBigInt<int64_t>(to, [](int64_t value) { return value; });
  }
  if (from.IsFloating()) return ViaBigInt<double>(to, IntegerOfReal);
  if (from.IsText()) return ViaBigInt<std::string_view>(to, IntegerOfText);
  if (from.Is(kTimestamp) || from.Is(kInstant)) {
    return ViaBigInt<Int128>(to,
                             [](Int128 time) { return SplitNanos(time, kNanosPerSecond).whole; });
  }
  return nullptr;
}

KernelPtr ToDecimal(const Type& from, int precision, int scale) {
  if (from.Is(kFloat)) {
    return PerRow([=](double value) { return DoubleToDecimal(value, precision, scale); });
  }
  if (from.Is(kTimestamp) || from.Is(kInstant)) {
    return PerRow([=](Int128 nanos) { return Rescale(nanos, 9, precision, scale); });
  }
  return nullptr;
}

KernelPtr ToText(const Type& from, const Type& to) {
  const auto fit = [to](std::string& text) { text.resize(FitText(text, to).size()); };
  if (from.IsFloating()) {
    return PerRow([fit](double value, std::string& out) {
      AppendDouble(value, out);
      fit(out);
      return !std::isnan(value);
    });
  }
  if (from.Is(kDecimal)) {
    return PerRow([fit, scale = from.scale()](Int128 value, std::string& out) {
      const Decimal shortest = WithoutTrailingZeros({value, scale});
      AppendDecimal(shortest.unscaled, shortest.scale, out);
      fit(out);
    });
  }
  if (from.Is(kBinary)) {
    return PerRow([fit](std::string_view bytes, std::string& out) {
      const std::span octets(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
      fmt::format_to(std::back_inserter(out), "{:02x}", fmt::join(octets, " "));
      fit(out);
    });
  }
  return nullptr;
}

// Whether `text` is the first `length` characters of a timestamp with every field padded.
bool HasShape(std::string_view text, size_t length) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00.000000000";
  return std::ranges::equal(text, kShape.substr(0, length), [](char found, char expected) {
    return expected == '0' ? found >= '0' && found <= '9' : found == expected;
  });
}

std::optional<int32_t> DateOfText(std::string_view text) {
  return HasShape(text, 10) ? ParseDate(text) : std::nullopt;
}

// The seconds and their fraction are optional.
std::optional<Int128> TimestampOfText(std::string_view text) {
  constexpr size_t kToMinutes = 16;
  if (text.size() < kToMinutes || !HasShape(text, text.size())) return std::nullopt;
  return text.size() == kToMinutes ? ParseTimestamp(fmt::format("{}:00", text))
                                   : ParseTimestamp(text);
}

std::optional<Int128> TimestampOfReal(double seconds) {
  const std::optional<int64_t> millis = IntegerOfReal(std::floor(seconds * 1000 + 0.5));
  return millis ? std::optional(Int128{*millis} * kNanosPerMilli) : std::nullopt;
}

KernelPtr ToTimestamp(const Type& from) {
  if (from.IsInteger()) {
    return PerRow([](int64_t seconds) { return cast_rules::TimestampOfSeconds(seconds, 0); });
  }
  if (from.Is(kBoolean))
    return PerRow([](bool value) { return Int128{value ? kNanosPerSecond : 0}; });
  if (from.IsFloating()) return PerRow([](double seconds) { return TimestampOfReal(seconds); });
  if (from.IsText()) return PerRow([](std::string_view text) { return TimestampOfText(text); });
  return nullptr;
}

}  // namespace

KernelPtr Conversion(const Type& from, const Type& to) {
  if (to.Is(kBoolean) || to.IsInteger()) return ToInteger(from, to);
  if (to.Is(kDecimal)) return ToDecimal(from, to.precision(), to.scale());
  if (to.IsText()) return ToText(from, to);
  if (to.Is(kTimestamp)) return ToTimestamp(from);
  if (to.IsFloating() && (from.Is(kTimestamp) || from.Is(kInstant))) {
    return CastKernel(kTimestamp, to, TimeZone());
  }
  if (to.Is(kDate) && from.IsText()) {
    return PerRow([](std::string_view text) { return DateOfText(text); });
  }
  // The stored bytes include the padding.
  if (to.Is(kBinary) && from.Is(kChar)) return CastKernel(from, to, TimeZone());
  return nullptr;
}

}  // namespace skep::orc_format
