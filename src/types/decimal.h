#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/type.h"
#include "types/value.h"

// A decimal is its unscaled integer; its type gives precision and scale. Rounding is half up (away
// from zero), and a value that does not fit is nullopt, as Hive makes it NULL.
namespace skep {

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, Type::kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// `exponent` is from 0 to 38.
constexpr Int128 PowerOfTen(int exponent) { return kPowersOfTen[static_cast<size_t>(exponent)]; }

constexpr UInt128 Magnitude(Int128 value) {
  return value < 0 ? -static_cast<UInt128>(value) : static_cast<UInt128>(value);
}

constexpr bool FitsInt64(Int128 value) { return value == static_cast<int64_t>(value); }

constexpr bool FitsPrecision(Int128 unscaled, int precision) {
  return unscaled < PowerOfTen(precision) && unscaled > -PowerOfTen(precision);
}

// How many digits the magnitude has; 1 for zero.
int DigitCount(Int128 value);

// `divisor` is positive.
template <typename T>
constexpr T DivideHalfUp(T value, T divisor) {
  const T quotient = value / divisor;
  const T rest = value < 0 ? quotient * divisor - value : value - quotient * divisor;
  // Without a branch, which would be mispredicted for every other value.
  const auto away = static_cast<T>(rest >= divisor - rest);
  return quotient + (value < 0 ? -away : away);
}

// Removes the last `digits` digits, of which there may be any number.
inline Int128 DropDigits(Int128 unscaled, int64_t digits) {
  if (digits > Type::kMaxPrecision) return 0;
  const Int128 divisor = PowerOfTen(static_cast<int>(digits));
  if (FitsInt64(unscaled) && digits <= Type::kMaxShortPrecision) {
    return DivideHalfUp(static_cast<int64_t>(unscaled), static_cast<int64_t>(divisor));
  }
  return DivideHalfUp(unscaled, divisor);
}

// The same number as a DECIMAL(precision, scale). `from_scale` may be anything, negative too.
inline std::optional<Int128> Rescale(Int128 unscaled, int64_t from_scale, int precision,
                                     int scale) {
  if (from_scale > scale) {
    const Int128 rounded = DropDigits(unscaled, from_scale - scale);
    return FitsPrecision(rounded, precision) ? std::optional(rounded) : std::nullopt;
  }
  if (from_scale < scale - precision) return unscaled == 0 ? std::optional(unscaled) : std::nullopt;
  const auto added = static_cast<int>(scale - from_scale);
  if (!FitsPrecision(unscaled, precision - added)) return std::nullopt;
  return unscaled * PowerOfTen(added);
}

// Takes a sign, digits, a fraction and an exponent, with blanks around them.
std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale);

struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;

  // The narrowest type that holds it.
  Type NarrowestType() const;
};

// As HiveDecimal.create: rounded to 38 digits, with no zeros at the end of the fraction.
std::optional<Decimal> ParseDecimal(std::string_view text);
Decimal WithoutTrailingZeros(Decimal value);

// Prints all `scale` digits of the fraction, such as "0.50".
void AppendDecimal(Int128 unscaled, int scale, std::string& out);

// The nearest double or float.
double DecimalToDouble(Int128 unscaled, int scale);
float DecimalToFloat(Int128 unscaled, int scale);

// These round the digits that Java prints for the number, so 1.005 becomes 1.01.
std::optional<Int128> DoubleToDecimal(double value, int precision, int scale);
std::optional<Int128> FloatToDecimal(float value, int precision, int scale);

// The DECIMAL that a number or a string counts as beside a decimal (HiveDecimalUtils).
Type DecimalTypeOf(const Type& type);

}  // namespace skep
