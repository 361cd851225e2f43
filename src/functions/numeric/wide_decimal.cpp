#include "functions/numeric/wide_decimal.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "types/decimal.h"

namespace skep::wide_decimal {
namespace {

using Wide = boost::multiprecision::int512_t;

Wide Widen(Shifted number) {
  Wide value = number.unscaled;
  for (int left = number.shift; left > 0; left -= Type::kMaxPrecision) {
    value *= Wide(PowerOfTen(std::min(left, Type::kMaxPrecision)));
  }
  return value;
}

std::optional<Int128> Narrow(const Wide& value) {
  if (abs(value) >= Wide(PowerOfTen(Type::kMaxPrecision))) return std::nullopt;
  return value.convert_to<Int128>();
}

std::optional<Int128> RoundedQuotient(const Wide& dividend, const Wide& divisor) {
  Wide quotient;
  Wide rest;
  divide_qr(dividend, divisor, quotient, rest);
  if (2 * abs(rest) >= abs(divisor)) quotient += dividend.sign() * divisor.sign();
  return Narrow(quotient);
}

}  // namespace

std::optional<Int128> Add(Shifted left, Shifted right, int dropped) {
  return RoundedQuotient(Widen(left) + Widen(right), Widen({1, dropped}));
}

std::optional<Int128> Multiply(Int128 left, Int128 right, int scale, int dropped) {
  const Wide product = Wide(left) * Wide(right);
  Wide digits = product;
  for (; scale > Type::kMaxPrecision || !Narrow(digits); --scale, digits /= 10) {
    if (scale == 0 || digits % 10 != 0) return std::nullopt;
  }
  return RoundedQuotient(product, Widen({1, dropped}));
}

std::optional<Int128> Divide(Shifted dividend, Shifted divisor) {
  return RoundedQuotient(Widen(dividend), Widen(divisor));
}

std::optional<Int128> Remainder(Shifted dividend, Shifted divisor, bool like_divisor) {
  const Wide modulus = Widen(divisor);
  const Wide rest = Widen(dividend) % modulus;
  return Narrow(like_divisor && rest.sign() == -modulus.sign() ? rest + modulus : rest);
}

}  // namespace skep::wide_decimal
