#include <algorithm>
#include <cmath>

#include "functions/declare.h"
#include "functions/families.h"
#include "types/cast_rules.h"
#include "types/coercion.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/scaled_real.h"

namespace skep {
namespace {

enum class Tie : uint8_t { kAwayFromZero, kToEven };

// `unit` is positive.
template <typename T>
T RoundedQuotient(T value, T unit, Tie tie) {
  const T rounded = DivideHalfUp(value, unit);
  if (tie == Tie::kAwayFromZero) return rounded;
  const bool is_tie = 2 * Magnitude(value % unit) == Magnitude(unit);
  return is_tie && rounded % 2 != 0 ? value / unit : rounded;
}

Int128 DropDigits(Int128 value, int64_t digits, Tie tie) {
  if (digits > Type::kMaxPrecision) return 0;
  return RoundedQuotient(value, PowerOfTen(static_cast<int>(digits)), tie);
}

// Calls `make` with 10^digits, as the narrowest integer that holds the values of a decimal type.
template <typename Make>
KernelPtr WithUnit(const Type& type, int digits, Make make) {
  const Int128 unit = PowerOfTen(digits);
  return type.precision() > Type::kMaxShortPrecision ? make(unit)
                                                     : make(static_cast<int64_t>(unit));
}

int64_t RoundInteger(int64_t value, int64_t scale, Tie tie) {
  if (scale >= 0) return value;
  const Int128 rounded = DropDigits(value, -scale, tie);
  return rounded == 0 ? 0 : static_cast<int64_t>(rounded * PowerOfTen(static_cast<int>(-scale)));
}

// Rounds the digits that Java prints for the number (RoundUtils), so 1.005 is a tie.
double RoundDouble(double value, int64_t scale, Tie tie) {
  if (const std::optional<double> scaled = ScaledUnlessNearTie(value, scale)) {
    const auto unit = static_cast<int64_t>(PowerOfTen(static_cast<int>(scale)));
    return *scaled / static_cast<double>(unit) + 0.0;
  }
  if (!std::isfinite(value)) return value;
  const ShortestDigits shortest = ShortestDigitsOf(value);
  const int64_t dropped = -int64_t{shortest.exponent} - scale;
  if (dropped <= 0) return value + 0.0;
  const auto digits = static_cast<int64_t>(DropDigits(shortest.digits, dropped, tie));
  return ParseDouble(fmt::format("{}e{}", digits, -scale)).value_or(0);
}

Binding BindRoundDecimal(const Call& call, Tie tie) {
  const Type& type = call.arguments[0].type;
  const Value given =
      call.arguments.size() == 2 ? ExpectConstant(call, 1, kInt) : Value::Integer(0);
  const int64_t scale = given.IsNull() ? 0 : given.integer();
  const int whole = type.precision() - type.scale() + (scale < type.scale() ? 1 : 0);
  const auto kept = static_cast<int>(std::clamp<int64_t>(scale, 0, Type::kMaxPrecision));
  const Type result = Type::Decimal(std::min(whole + kept, Type::kMaxPrecision), kept);
  if (given.IsNull()) return Strict({}, result, ConstantKernel({}, result));
  const int64_t dropped = std::max<int64_t>(type.scale() - scale, 0);
  if (scale >= 0 && dropped > 0) {
    // A digit is dropped for the one that a carry may add, so the result always fits.
    return Strict({}, result, WithUnit(type, static_cast<int>(dropped), [tie]<typename T>(T unit) {
                    return PerRow([=](T value) { return RoundedQuotient(value, unit, tie); });
                  }));
  }
  return Strict({}, result,
                PerRow([=, scale_left = type.scale() - dropped,
                        precision = result.precision()](Int128 value) {
                  return Rescale(DropDigits(value, dropped, tie), scale_left, precision, kept);
                }));
}

Binding BindRound(const Call& call, Tie tie) {
  ExpectCount(call, 1, 2);
  const Type& given = ExpectNumberOrText(call, 0);
  const bool has_scale = call.arguments.size() == 2;
  if (has_scale && !ConvertsImplicitly(call.arguments[1].type, kBigInt)) {
    RejectArgument(call, 1, "an integer");
  }
  if (given.Is(kDecimal)) return BindRoundDecimal(call, tie);
  const Type type = given.IsNumeric() ? given : kDouble;
  if (!has_scale) {
    return Strict({type}, type, type.IsInteger() ? nullptr : PerRow([tie](double x) {
                    return RoundDouble(x, 0, tie);
                  }));
  }
  return Strict({type, kInt}, type,
                type.IsInteger()
                    ? PerRow([tie](int64_t x, int32_t n) { return RoundInteger(x, n, tie); })
                    : PerRow([tie](double x, int32_t n) { return RoundDouble(x, n, tie); }));
}

// `direction` is -1 for the floor and 1 for the ceiling.
Binding BindWhole(const Call& call, int direction) {
  ExpectCount(call, 1);
  const Type& type = ExpectNumberOrText(call, 0);
  if (!type.Is(kDecimal)) {
    return Strict(
        {kDouble}, kBigInt, PerRow([direction](double x) {
          return cast_rules::TruncateReal<int64_t>(direction < 0 ? std::floor(x) : std::ceil(x));
        }));
  }
  const int precision = std::min(type.precision() - type.scale() + 1, Type::kMaxPrecision);
  return Strict({}, Type::Decimal(precision, 0),
                WithUnit(type, type.scale(), [direction]<typename T>(T one) {
                  return PerRow([=](T x) -> T {
                    return x / one + static_cast<int>(x % one * direction > 0) * direction;
                  });
                }));
}

}  // namespace

void AddRoundingFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "round",
       .signature = "round(x [, d])",
       .doc = "Rounds to d digits after the point, or before it if d is negative. A tie goes away "
              "from zero. For a decimal, d must be a constant.",
       .examples = {{"round(2.345, 2)", "2.35"}, {"round(1250, -2)", "1300"}},
       .bind = [](const Call& call) { return BindRound(call, Tie::kAwayFromZero); }});
  functions.push_back({.name = "bround",
                       .signature = "bround(x [, d])",
                       .doc = "As round, but a tie goes to the even neighbour.",
                       .examples = {{"bround(2.345, 2)", "2.34"}, {"bround(3.5D)", "4.0"}},
                       .bind = [](const Call& call) { return BindRound(call, Tie::kToEven); }});
  functions.push_back(
      {.name = "floor",
       .signature = "floor(x)",
       .doc = "The greatest whole number not above x: a BIGINT, or a decimal if x is.",
       .examples = {{"floor(-1.5)", "-2"}},
       .bind = [](const Call& call) { return BindWhole(call, -1); }});
  functions.push_back({.name = "ceil",
                       .aliases = {"ceiling"},
                       .signature = "ceil(x)",
                       .doc = "The least whole number not below x: a BIGINT, or a decimal if x is.",
                       .examples = {{"ceil(-1.5)", "-1"}},
                       .bind = [](const Call& call) { return BindWhole(call, 1); }});
}

}  // namespace skep
