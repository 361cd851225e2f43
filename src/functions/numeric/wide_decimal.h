#pragma once

#include <optional>

#include "types/value.h"

// The slow paths of decimal arithmetic, for intermediates that outgrow 128 bits. Each gives nullopt
// for a result of more than 38 digits.
namespace skep::wide_decimal {

// unscaled * 10^shift
struct Shifted {
  Int128 unscaled = 0;
  int shift = 0;
};

// These drop the last `dropped` digits of the exact result, rounding half up.
std::optional<Int128> Add(Shifted left, Shifted right, int dropped);
// Hive multiplies without rounding first (HiveDecimal.multiply), so this is also nullopt if the
// exact product, which has `scale`, needs more than 38 digits.
std::optional<Int128> Multiply(Int128 left, Int128 right, int scale, int dropped);

// The divisor is not zero.
std::optional<Int128> Divide(Shifted dividend, Shifted divisor);
// With the sign of the dividend or, if `like_divisor`, of the divisor.
std::optional<Int128> Remainder(Shifted dividend, Shifted divisor, bool like_divisor);

}  // namespace skep::wide_decimal
