#include "functions/numeric/decimal_arithmetic.h"

#include <algorithm>

#include "functions/declare.h"
#include "functions/numeric/wide_decimal.h"
#include "types/decimal.h"

namespace skep {
namespace {

using MaybeDecimal = std::optional<Int128>;

constexpr int kMaxDigits = Type::kMaxPrecision;

struct Operand {
  int precision = 0;
  int scale = 0;
  bool is_short = false;  // its values fit 64 bits

  int whole() const { return precision - scale; }
};

// An integer constant has only the digits that it shows (WritableConstantIntObjectInspector).
Operand OperandOf(const Argument& argument) {
  if (argument.type.IsInteger() && argument.constant && !argument.constant->IsNull()) {
    return {.precision = DigitCount(argument.constant->integer()), .is_short = true};
  }
  const Type type = DecimalTypeOf(argument.type);
  return {type.precision(), type.scale(),
          argument.type.IsInteger() || type.precision() <= Type::kMaxShortPrecision};
}

// Past 38 digits the fraction gives way, down to six digits (GenericUDFBaseNumeric).
Type Adjusted(int precision, int scale) {
  if (precision <= kMaxDigits) return Type::Decimal(precision, scale);
  return Type::Decimal(kMaxDigits, std::max(kMaxDigits - (precision - scale), std::min(scale, 6)));
}

MaybeDecimal IfFits(Int128 value, int precision) {
  return FitsPrecision(value, precision) ? MaybeDecimal(value) : std::nullopt;
}

// Whether value * 10^shift has at most 37 digits, so that two such numbers add up safely.
bool ShiftsSafely(Int128 value, int shift) {
  return shift < kMaxDigits && FitsPrecision(value, kMaxDigits - 1 - shift);
}

// The loops below wrap, since they also run on the arbitrary bits of NULL rows.
template <typename T>
using Unsigned = std::conditional_t<std::is_same_v<T, Int128>, UInt128, uint64_t>;

template <typename T>
KernelPtr UncheckedSum(int left_shift, int right_shift, int sign) {
  using U = Unsigned<T>;
  if (left_shift == 0 && right_shift == 0 && sign > 0) {
    return PerRow([](T a, T b) { return static_cast<T>(static_cast<U>(a) + static_cast<U>(b)); },
                  RowCalls::kAlsoForNulls);
  }
  if (left_shift == 0 && right_shift == 0) {
    return PerRow([](T a, T b) { return static_cast<T>(static_cast<U>(a) - static_cast<U>(b)); },
                  RowCalls::kAlsoForNulls);
  }
  return PerRow(
      [left = static_cast<U>(PowerOfTen(left_shift)),
       right = static_cast<U>(sign * PowerOfTen(right_shift))](T a, T b) {
        return static_cast<T>(static_cast<U>(a) * left + static_cast<U>(b) * right);
      },
      RowCalls::kAlsoForNulls);
}

KernelPtr CheckedSum(int left_shift, int right_shift, int sign, int dropped) {
  return PerRow([=](Int128 a, Int128 b) -> MaybeDecimal {
    if (sign < 0) b = -b;
    if (!ShiftsSafely(a, left_shift) || !ShiftsSafely(b, right_shift)) [[unlikely]] {
      return wide_decimal::Add({a, left_shift}, {b, right_shift}, dropped);
    }
    const Int128 sum = a * PowerOfTen(left_shift) + b * PowerOfTen(right_shift);
    return dropped == 0 ? sum : DropDigits(sum, dropped);
  });
}

Binding BindSum(const Call& call, int sign) {
  std::array operands{OperandOf(call.arguments[0]), OperandOf(call.arguments[1])};
  const int scale = std::max(operands[0].scale, operands[1].scale);
  const int precision = std::max(operands[0].whole(), operands[1].whole()) + scale + 1;
  const Type result = Adjusted(precision, scale);
  std::vector<Type> arguments = ArgumentTypes(call);
  // A constant is brought to the common scale once, rather than in every row.
  for (size_t i = 0; i < operands.size(); ++i) {
    if (call.arguments[i].constant && precision <= kMaxDigits) {
      arguments[i] = Type::Decimal(operands[i].whole() + scale, scale);
      operands[i].scale = scale;
    }
  }
  const int left_shift = scale - operands[0].scale;
  const int right_shift = scale - operands[1].scale;
  if (precision <= Type::kMaxShortPrecision) {
    return Strict(arguments, result, UncheckedSum<int64_t>(left_shift, right_shift, sign));
  }
  if (precision <= kMaxDigits) {
    return Strict(arguments, result, UncheckedSum<Int128>(left_shift, right_shift, sign));
  }
  return Strict({}, result, CheckedSum(left_shift, right_shift, sign, scale - result.scale()));
}

template <typename Result, typename Left, typename Right>
KernelPtr UncheckedProduct() {
  return PerRow(
      [](Left a, Right b) {
        if constexpr (sizeof(Result) == sizeof(Left) + sizeof(Right)) {
          return Result{a} * b;
        } else {
          return static_cast<Result>(static_cast<Unsigned<Result>>(a) *
                                     static_cast<Unsigned<Result>>(b));
        }
      },
      RowCalls::kAlsoForNulls);
}

// The product of two 64-bit numbers always has fewer than 39 digits.
template <typename Left, typename Right>
KernelPtr CheckedProduct(int scale, int dropped) {
  if (scale > kMaxDigits) {
    return PerRow([=](Left a, Right b) { return wide_decimal::Multiply(a, b, scale, dropped); });
  }
  return PerRow([=](Left a, Right b) -> MaybeDecimal {
    Int128 product = 0;
    if (FitsInt64(a) && FitsInt64(b)) [[likely]] {
      product = Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
    } else if (__builtin_mul_overflow(a, b, &product) || !FitsPrecision(product, kMaxDigits)) {
      return wide_decimal::Multiply(a, b, scale, dropped);
    }
    return dropped == 0 ? product : DropDigits(product, dropped);
  });
}

template <typename Left, typename Right>
KernelPtr LongProduct(int precision, int scale, int dropped) {
  return precision <= kMaxDigits ? UncheckedProduct<Int128, Left, Right>()
                                 : CheckedProduct<Left, Right>(scale, dropped);
}

template <typename T>
T Remainder(T value, T modulus, bool like_divisor) {
  const T rest = value % modulus;
  return like_divisor && rest != 0 && (rest < 0) != (modulus < 0) ? rest + modulus : rest;
}

KernelPtr RemainderKernel(const Operand& left, const Operand& right, int precision,
                          bool like_divisor) {
  const int left_shift = std::max(right.scale - left.scale, 0);
  const int right_shift = std::max(left.scale - right.scale, 0);
  if (std::max(left.precision + left_shift, right.precision + right_shift) <=
      Type::kMaxShortPrecision) {
    // A remainder is no longer than its operands, so it fits.
    return PerRow(
        [like_divisor, left_unit = static_cast<int64_t>(PowerOfTen(left_shift)),
         right_unit = static_cast<int64_t>(PowerOfTen(right_shift))](int64_t a, int64_t b) {
          return b == 0 ? std::nullopt
                        : std::optional(Remainder(a * left_unit, b * right_unit, like_divisor));
        });
  }
  return PerRow([=](Int128 a, Int128 b) -> MaybeDecimal {
    if (b == 0) return std::nullopt;
    if (!ShiftsSafely(a, left_shift) || !ShiftsSafely(b, right_shift)) {
      return wide_decimal::Remainder({a, left_shift}, {b, right_shift}, like_divisor);
    }
    return IfFits(Remainder(a * PowerOfTen(left_shift), b * PowerOfTen(right_shift), like_divisor),
                  precision);
  });
}

}  // namespace

std::optional<Int128> DivideDecimal(Int128 dividend, Int128 divisor, int shift, int precision) {
  if (divisor == 0) return std::nullopt;
  if (shift < 0 || !ShiftsSafely(dividend, shift)) {
    const MaybeDecimal quotient =
        wide_decimal::Divide({dividend, std::max(shift, 0)}, {divisor, std::max(-shift, 0)});
    return quotient ? IfFits(*quotient, precision) : std::nullopt;
  }
  const Int128 numerator = (divisor < 0 ? -dividend : dividend) * PowerOfTen(shift);
  const auto denominator = static_cast<Int128>(Magnitude(divisor));
  if (FitsInt64(numerator) && FitsInt64(denominator)) {
    return IfFits(DivideHalfUp(static_cast<int64_t>(numerator), static_cast<int64_t>(denominator)),
                  precision);
  }
  return IfFits(DivideHalfUp(numerator, denominator), precision);
}

Binding BindDecimalPlus(const Call& call) { return BindSum(call, 1); }

Binding BindDecimalMinus(const Call& call) { return BindSum(call, -1); }

Binding BindDecimalMultiply(const Call& call) {
  const Operand left = OperandOf(call.arguments[0]);
  const Operand right = OperandOf(call.arguments[1]);
  const int precision = left.precision + right.precision + 1;
  const int scale = left.scale + right.scale;
  const Type result = Adjusted(precision, scale);
  const int dropped = scale - result.scale();
  if (precision <= Type::kMaxShortPrecision) {
    return Strict({}, result, UncheckedProduct<int64_t, int64_t, int64_t>());
  }
  if (left.is_short) {
    return Strict({}, result,
                  right.is_short ? LongProduct<int64_t, int64_t>(precision, scale, dropped)
                                 : LongProduct<int64_t, Int128>(precision, scale, dropped));
  }
  return Strict({}, result,
                right.is_short ? LongProduct<Int128, int64_t>(precision, scale, dropped)
                               : LongProduct<Int128, Int128>(precision, scale, dropped));
}

Binding BindDecimalDivide(const Call& call) {
  const Operand left = OperandOf(call.arguments[0]);
  const Operand right = OperandOf(call.arguments[1]);
  const int scale = std::max(6, left.scale + right.precision + 1);
  const Type result = Adjusted(left.whole() + right.scale + scale, scale);
  return Strict(
      {}, result,
      PerRow([shift = result.scale() - left.scale + right.scale, precision = result.precision()](
                 Int128 a, Int128 b) { return DivideDecimal(a, b, shift, precision); }));
}

Binding BindDecimalRemainder(const Call& call) {
  const Operand left = OperandOf(call.arguments[0]);
  const Operand right = OperandOf(call.arguments[1]);
  const int scale = std::max(left.scale, right.scale);
  const int precision = std::min(left.whole(), right.whole()) + scale;
  return Strict({}, Type::Decimal(precision, scale),
                RemainderKernel(left, right, precision, /*like_divisor=*/false));
}

Binding BindDecimalPositiveRemainder(const Call& call) {
  const Operand left = OperandOf(call.arguments[0]);
  const Operand right = OperandOf(call.arguments[1]);
  const int scale = std::max(left.scale, right.scale);
  const int precision = std::min(std::max(left.whole(), right.whole()) + scale, kMaxDigits);
  return Strict({}, Type::Decimal(precision, scale),
                RemainderKernel(left, right, precision, /*like_divisor=*/true));
}

}  // namespace skep
