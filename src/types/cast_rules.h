#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/time_zone.h"
#include "types/utf8.h"

// Hive's casts between primitive types, written once for CastValue and for CastKernel.
//
// WithCastRule passes to `use` a function of one value that is not NULL. It takes a bool, a number
// or a std::string_view, and either returns the result or appends it to a std::string.
namespace skep::cast_rules {

using enum TypeKind;

// Whether every value stays as it is, in the units of Value.
bool KeepsValue(const Type& from, const Type& to);
// Whether Hive takes the cast, but has no value to give, as for DATE to INT.
bool IsAlwaysNull(const Type& from, const Type& to);

// Java's (int) and (long): toward zero, saturating, and 0 for NaN.
template <typename T>
T TruncateReal(double value) {
  using Limits = std::numeric_limits<T>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return std::isnan(value) ? 0 : static_cast<T>(value);
}

template <typename T>
std::optional<T> IfInRange(Int128 value) {
  return value == static_cast<T>(value) ? std::optional(static_cast<T>(value)) : std::nullopt;
}

inline std::string_view WithoutOuterSpaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  return WithoutTrailingSpaces(text);
}

inline double SecondsOf(Int128 nanos) {
  const auto [seconds, rest] = SplitNanos(nanos, kNanosPerSecond);
  return static_cast<double>(seconds) + static_cast<double>(rest) / kNanosPerSecond;
}

// Hive makes a later time of a number too, but reads it back from any job or file as NULL.
inline std::optional<Int128> UpToYear9999(Int128 timestamp) {
  constexpr Int128 kEnd = Int128{253'402'300'800} * kNanosPerSecond;
  return timestamp < kEnd ? std::optional(timestamp) : std::nullopt;
}

// Cuts digits past the nanosecond; nullopt if the milliseconds do not fit 64 bits.
std::optional<Int128> TimestampOfSeconds(Int128 unscaled, int scale);
std::optional<Int128> TimestampOfSeconds(double seconds);

// A TIMESTAMP becomes a number as if in UTC. That is Hive's vectorized answer; its row mode uses
// the session's zone, and loses the fraction.
template <typename Use>
auto ToBoolean(const Type& from, Use use) {
  if (from.IsText()) return use([](std::string_view text) { return TextToBoolean(text); });
  if (from.IsFloating()) return use([](double value) { return value != 0; });
  if (from.IsInteger()) return use([](int64_t value) { return value != 0; });
  return use([](Int128 value) { return value != 0; });
}

template <typename T, typename Use>
auto ToInteger(const Type& from, Use use) {
  if (from.Is(kBoolean)) return use([](bool value) { return static_cast<T>(value); });
  if (from.IsInteger()) return use([](int64_t value) { return static_cast<T>(value); });
  if (from.IsFloating()) {
    using Saturated = std::conditional_t<std::is_same_v<T, int64_t>, int64_t, int32_t>;
    return use([](double value) { return static_cast<T>(TruncateReal<Saturated>(value)); });
  }
  if (from.IsText()) {
    return use([](std::string_view text) { return ParseIntegerAs<T>(WithoutOuterSpaces(text)); });
  }
  if (from.Is(kDecimal) && from.precision() <= Type::kMaxShortPrecision) {
    return use([one = static_cast<int64_t>(PowerOfTen(from.scale()))](int64_t value) {
      return IfInRange<T>(value / one);
    });
  }
  if (from.Is(kDecimal)) {
    return use(
        [one = PowerOfTen(from.scale())](Int128 value) { return IfInRange<T>(value / one); });
  }
  return use(
      [](Int128 timestamp) { return IfInRange<T>(SplitNanos(timestamp, kNanosPerSecond).whole); });
}

template <typename T, typename Use>
auto ToReal(const Type& from, Use use) {
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  if (from.Is(kBoolean)) return use([](bool value) { return static_cast<T>(value); });
  if (from.IsInteger()) return use([](int64_t value) { return static_cast<T>(value); });
  if (from.IsFloating()) return use([](double value) { return static_cast<T>(value); });
  if (from.IsText()) {
    return use([](std::string_view text) {
      if constexpr (kIsFloat) {
        return ParseFloat(text);
      } else {
        return ParseDouble(text);
      }
    });
  }
  if (from.Is(kDecimal)) {
    return use([scale = from.scale()](Int128 value) {
      if constexpr (kIsFloat) {
        return DecimalToFloat(value, scale);
      } else {
        return DecimalToDouble(value, scale);
      }
    });
  }
  return use([](Int128 value) { return static_cast<T>(SecondsOf(value)); });
}

template <typename Use>
auto ToDecimal(const Type& from, int precision, int scale, Use use) {
  if (from.Is(kBoolean)) {
    return use([=](bool value) { return Rescale(value ? 1 : 0, 0, precision, scale); });
  }
  if (from.Is(kFloat)) {
    return use([=](float value) { return FloatToDecimal(value, precision, scale); });
  }
  if (from.Is(kDouble)) {
    return use([=](double value) { return DoubleToDecimal(value, precision, scale); });
  }
  if (from.IsText()) {
    return use([=](std::string_view text) { return ParseDecimal(text, precision, scale); });
  }
  if (from.Is(kTimestamp)) {
    return use([=](Int128 value) { return DoubleToDecimal(SecondsOf(value), precision, scale); });
  }
  const int from_scale = from.scale();
  const int added = scale - from_scale;
  if (added < 0 || DecimalTypeOf(from).precision() + added > precision) {
    return use([=](Int128 value) { return Rescale(value, from_scale, precision, scale); });
  }
  const Int128 factor = PowerOfTen(added);
  if (precision > Type::kMaxShortPrecision)
    return use([=](Int128 value) { return value * factor; });
  return use([narrow = static_cast<int64_t>(factor)](int64_t value) { return value * narrow; });
}

template <typename T, typename Use, typename Append>
auto Printed(const Type& to, Use use, Append append) {
  return use([to, append](T value, std::string& out) {
    append(value, out);
    if (!to.Is(kString)) out.resize(FitText(out, to).size());
  });
}

template <typename Use>
auto ToText(const Type& from, const Type& to, const TimeZone& zone, Use use) {
  switch (from.kind()) {
    case kBoolean:
      return use([to](bool value) { return FitText(value ? "TRUE" : "FALSE", to); });
    case kTinyInt:
    case kSmallInt:
    case kInt:
    case kBigInt:
      return Printed<int64_t>(to, use, AppendInteger);
    case kFloat:
      return Printed<float>(to, use, AppendFloat);
    case kDouble:
      return Printed<double>(to, use, AppendDouble);
    case kDecimal:
      return Printed<Int128>(to, use, [scale = from.scale()](Int128 value, std::string& out) {
        AppendDecimal(value, scale, out);
      });
    case kDate:
      return Printed<int64_t>(to, use, AppendDate);
    case kTimestamp:
      return Printed<Int128>(to, use, AppendTimestamp);
    case kInstant:
      return Printed<Int128>(
          to, use, [zone](Int128 value, std::string& out) { AppendInstant(value, zone, out); });
    case kYearMonthInterval:
      return Printed<int32_t>(to, use, AppendYearMonthInterval);
    case kDayTimeInterval:
      return Printed<Int128>(to, use, AppendDayTimeInterval);
    default:
      return use([to](std::string_view text) { return FitText(text, to); });
  }
}

template <typename Use>
auto ToDate(const Type& from, const TimeZone& zone, Use use) {
  if (from.IsText()) {
    return use([](std::string_view text) -> std::optional<int32_t> {
      if (const std::optional<int32_t> days = ParseDate(text)) return days;
      const std::optional<Int128> timestamp = ParseTimestampIgnoringZone(text);
      return timestamp ? std::optional(static_cast<int32_t>(DateOf(*timestamp))) : std::nullopt;
    });
  }
  if (from.Is(kTimestamp)) return use([](Int128 timestamp) { return DateOf(timestamp); });
  return use([zone](Int128 instant) { return DateOf(zone.ToWallClock(instant)); });
}

template <typename Use>
auto ToTimestamp(const Type& from, const TimeZone& zone, Use use) {
  if (from.IsText()) {
    return use([](std::string_view text) { return ParseTimestampIgnoringZone(text); });
  }
  if (from.Is(kDate)) return use([](int32_t days) { return MidnightOf(days); });
  if (from.Is(kInstant)) return use([zone](Int128 instant) { return zone.ToWallClock(instant); });
  if (from.Is(kBoolean)) return use([](bool value) { return Int128{value ? kNanosPerMilli : 0}; });
  if (from.IsInteger())
    return use([](int64_t millis) { return UpToYear9999(Int128{millis} * kNanosPerMilli); });
  if (from.Is(kDecimal)) {
    return use([scale = from.scale()](Int128 value) { return TimestampOfSeconds(value, scale); });
  }
  return use([](double seconds) { return TimestampOfSeconds(seconds); });
}

template <typename Use>
auto ToInstant(const Type& from, const TimeZone& zone, Use use) {
  if (from.IsText()) return use([zone](std::string_view text) { return ParseInstant(text, zone); });
  if (from.Is(kDate)) return use([zone](int32_t days) { return zone.ToInstant(MidnightOf(days)); });
  return use([zone](Int128 timestamp) { return zone.ToInstant(timestamp); });
}

// For pairs that CanCast takes, apart from nested types and those that IsAlwaysNull. Of those that
// KeepsValue, it knows the numbers, whose storage may differ.
template <typename Use>
auto WithCastRule(const Type& from, const Type& to, const TimeZone& zone, Use use) {
  switch (to.kind()) {
    case kBoolean:
      return ToBoolean(from, use);
    case kTinyInt:
      return ToInteger<int8_t>(from, use);
    case kSmallInt:
      return ToInteger<int16_t>(from, use);
    case kInt:
      return ToInteger<int32_t>(from, use);
    case kBigInt:
      return ToInteger<int64_t>(from, use);
    case kFloat:
      return ToReal<float>(from, use);
    case kDouble:
      return ToReal<double>(from, use);
    case kDecimal:
      return ToDecimal(from, to.precision(), to.scale(), use);
    case kBinary:
      return use([length = static_cast<size_t>(from.length())](
                     std::string_view text, std::string& out) { AppendPadded(text, length, out); });
    case kDate:
      return ToDate(from, zone, use);
    case kTimestamp:
      return ToTimestamp(from, zone, use);
    case kInstant:
      return ToInstant(from, zone, use);
    case kYearMonthInterval:
      return use([](std::string_view text) { return ParseYearMonthInterval(text); });
    case kDayTimeInterval:
      return use([](std::string_view text) { return ParseDayTimeInterval(text); });
    default:
      return ToText(from, to, zone, use);
  }
}

}  // namespace skep::cast_rules
