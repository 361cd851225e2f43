#include <algorithm>
#include <cmath>
#include <functional>

#include "functions/declare.h"
#include "functions/families.h"
#include "functions/numeric/decimal_arithmetic.h"
#include "functions/numeric/temporal_arithmetic.h"
#include "types/coercion.h"

namespace skep {
namespace {

constexpr RowCalls kCheap = RowCalls::kAlsoForNulls;

// Calls `make` with a value of the C++ type that holds the integer type.
template <typename Make>
KernelPtr ForInteger(const Type& type, Make make) {
  switch (type.kind()) {
    case kTinyInt:
      return make(int8_t{});
    case kSmallInt:
      return make(int16_t{});
    case kInt:
      return make(int32_t{});
    default:
      return make(int64_t{});
  }
}

template <typename Make>
KernelPtr ForNumber(const Type& type, Make make) {
  if (type.Is(kFloat)) return make(float{});
  return type.Is(kDouble) ? make(double{}) : ForInteger(type, make);
}

// Integers wrap, as Java's do.
template <typename Operation, typename T>
T Wrapping(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return Operation()(a, b);
  } else {
    return static_cast<T>(Operation()(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
  }
}

template <typename Operation>
constexpr auto kWrappingKernel = []<typename T>(T /*tag*/) {
  return PerRow([](T a, T b) { return Wrapping<Operation>(a, b); }, kCheap);
};

// The type in which an operator computes (GenericUDFBaseNumeric); DECIMAL comes without its digits.
Type OperandType(const Call& call) {
  ExpectCount(call, 2);
  const Type& left = ExpectNumberOrText(call, 0);
  const Type& right = ExpectNumberOrText(call, 1);
  const TypeKind wider = std::max(left.kind(), right.kind());
  const bool has_null = left.Is(kVoid) || right.Is(kVoid);
  return wider == kVoid || wider > kDouble || (wider == kDecimal && has_null) ? kDouble : wider;
}

Binding BindBinary(const Call& call, const Type& type, KernelPtr kernel) {
  // A kernel widens integers by itself.
  const bool are_integers =
      call.arguments[0].type.IsInteger() && type.IsInteger() && call.arguments[1].type.IsInteger();
  return Strict(are_integers ? std::vector<Type>() : std::vector{type, type}, type,
                std::move(kernel));
}

template <typename Operation>
Binding BindWrapping(const Call& call, Binding (*bind_decimal)(const Call&)) {
  const Type type = OperandType(call);
  if (type.Is(kDecimal)) return bind_decimal(call);
  return BindBinary(call, type, ForNumber(type, kWrappingKernel<Operation>));
}

bool InvolvesTime(const Call& call) {
  return call.arguments.size() == 2 && std::ranges::any_of(call.arguments, [](const Argument& a) {
           return a.type.IsTemporal() || a.type.IsInterval();
         });
}

Type SignedType(const Call& call) {
  ExpectCount(call, 1);
  const Type& type = call.arguments[0].type;
  if (type.IsInterval()) return type;
  return ExpectNumberOrText(call, 0).IsNumeric() ? type : kDouble;
}

Binding BindPositive(const Call& call) {
  const Type type = SignedType(call);
  return Strict({type}, type, nullptr);
}

Binding BindNegative(const Call& call) {
  const Type type = SignedType(call);
  if (type.Is(kDayTimeInterval) || type.precision() > Type::kMaxShortPrecision) {
    return Strict({type}, type, PerRow([](Int128 x) { return -x; }));
  }
  return Strict({type}, type, ForNumber(type, []<typename T>(T /*tag*/) {
                  return PerRow([](T x) { return Wrapping<std::multiplies<>>(x, T{-1}); }, kCheap);
                }));
}

Binding BindPlus(const Call& call) {
  if (call.arguments.size() == 1) return BindPositive(call);
  if (InvolvesTime(call)) return BindTemporalSum(call, 1);
  return BindWrapping<std::plus<>>(call, BindDecimalPlus);
}

Binding BindMinus(const Call& call) {
  if (call.arguments.size() == 1) return BindNegative(call);
  if (InvolvesTime(call)) return BindTemporalSum(call, -1);
  return BindWrapping<std::minus<>>(call, BindDecimalMinus);
}

Binding BindMultiply(const Call& call) {
  return BindWrapping<std::multiplies<>>(call, BindDecimalMultiply);
}

// Any `hive.compat` after 0.12 divides integers as decimals.
bool DividesIntegersExactly(const Call& call) {
  const Settings* const settings = call.context.settings;
  return settings != nullptr && settings->GetString("hive.compat", "0.12") != "0.12" &&
         call.arguments[0].type.IsInteger() && call.arguments[1].type.IsInteger();
}

Binding BindDivide(const Call& call) {
  if (OperandType(call).Is(kDecimal) || DividesIntegersExactly(call)) {
    return BindDecimalDivide(call);
  }
  return Strict({kDouble, kDouble}, kDouble, PerRow([](double a, double b) {
                  return b == 0 ? std::nullopt : std::optional(a / b);
                }));
}

template <typename T>
T Remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == -1 ? 0 : a % b;  // the lowest integer divided by -1 traps
  }
}

// Java computes in `int` for narrower integers, and the kernel then cuts the result.
template <typename Make>
Binding BindRemainderWith(const Call& call, const Type& type, Make make) {
  if (type.IsFloating()) return BindBinary(call, type, type.Is(kFloat) ? make(0.0F) : make(0.0));
  return BindBinary(call, type, type.Is(kBigInt) ? make(int64_t{}) : make(int32_t{}));
}

Binding BindRemainder(const Call& call) {
  const Type type = OperandType(call);
  if (type.Is(kDecimal)) return BindDecimalRemainder(call);
  return BindRemainderWith(call, type, []<typename T>(T /*tag*/) {
    return PerRow([](T a, T b) { return b == 0 ? std::nullopt : std::optional(Remainder(a, b)); });
  });
}

Binding BindPositiveRemainder(const Call& call) {
  const Type type = OperandType(call);
  if (type.Is(kDecimal)) return BindDecimalPositiveRemainder(call);
  return BindRemainderWith(call, type, []<typename T>(T /*tag*/) {
    return PerRow([](T a, T b) -> std::optional<T> {
      if (b == 0) return std::nullopt;
      return Remainder(Wrapping<std::plus<>>(Remainder(a, b), b), b);
    });
  });
}

// The widest type among arguments that must all be integers.
Type WidestInteger(const Call& call, size_t count) {
  ExpectCount(call, count);
  TypeKind widest = kTinyInt;
  for (size_t i = 0; i < count; ++i) {
    if (!ConvertsImplicitly(call.arguments[i].type, kBigInt)) RejectArgument(call, i, "an integer");
    widest = std::max(widest, call.arguments[i].type.kind());
  }
  return widest;
}

template <typename Operation>
Binding BindBitwise(const Call& call) {
  const Type type = WidestInteger(call, 2);
  return BindBinary(call, type, ForInteger(type, kWrappingKernel<Operation>));
}

Binding BindComplement(const Call& call) {
  const Type type = WidestInteger(call, 1);
  return Strict({type}, type, PerRow([](int64_t x) { return ~x; }, kCheap));
}

// Java shifts by the distance modulo the width.
template <typename Shift>
Binder Shifting(Shift shift) {
  return Overloads(
      {{{kInt, kInt}, kInt, PerRow([=](int32_t x, int32_t n) { return shift(x, n & 31); })},
       {{kBigInt, kInt}, kBigInt, PerRow([=](int64_t x, int32_t n) { return shift(x, n & 63); })}});
}

void AddArithmetic(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "+",
       .signature = "a + b",
       .doc = "Adds two numbers, two intervals, an interval and a date or timestamp, or a date and "
              "a number of days. Integers wrap on overflow, and decimals become NULL.",
       .examples = {{"1.25 + 2", "3.25"}, {"DATE '2024-01-31' + INTERVAL '1' MONTH", "2024-02-29"}},
       .bind = BindPlus});
  functions.push_back(
      {.name = "-",
       .signature = "a - b",
       .doc = "Subtracts b from a. Two dates or timestamps differ by a day-time interval.",
       .examples = {{"5 - 7", "-2"},
                    {"DATE '2024-03-01' - DATE '2024-02-28'", "2 00:00:00.000000000"}},
       .bind = BindMinus});
  functions.push_back({.name = "*",
                       .signature = "a * b",
                       .doc = "Multiplies. Integers wrap on overflow, and decimals become NULL.",
                       .examples = {{"1.5 * 2.5", "3.75"}},
                       .bind = BindMultiply});
  functions.push_back({.name = "/",
                       .signature = "a / b",
                       .doc = "Divides, giving DOUBLE unless an operand is a decimal and the other "
                              "is exact. NULL if b is zero.",
                       .examples = {{"7 / 2", "3.5"}, {"1.5 / 4", "0.375000"}, {"1 / 0", "NULL"}},
                       .bind = BindDivide});
  functions.push_back({.name = "%",
                       .aliases = {"mod"},
                       .signature = "a % b",
                       .doc = "The remainder of a / b, with the sign of a. NULL if b is zero.",
                       .examples = {{"-7 % 3", "-1"}, {"mod(7.5, 2)", "1.5"}},
                       .bind = BindRemainder});
  functions.push_back({.name = "pmod",
                       .signature = "pmod(a, b)",
                       .doc = "The remainder of a / b, with the sign of b. NULL if b is zero.",
                       .examples = {{"pmod(-7, 3)", "2"}},
                       .bind = BindPositiveRemainder});
  functions.push_back({.name = "div",
                       .signature = "a DIV b",
                       .doc = "Divides two integers, rounding toward zero. NULL if b is zero.",
                       .examples = {{"7 DIV 2", "3"}},
                       .bind = Fixed({kBigInt, kBigInt}, kBigInt,
                                     PerRow([](int64_t a, int64_t b) -> std::optional<int64_t> {
                                       if (b == 0) return std::nullopt;
                                       return b == -1 ? Wrapping<std::multiplies<>>(a, b) : a / b;
                                     }))});
  functions.push_back({.name = "negative",
                       .signature = "negative(a)",
                       .doc = "The number or interval with its sign changed; the same as -a.",
                       .examples = {{"negative(3)", "-3"}},
                       .bind = BindNegative});
  functions.push_back({.name = "positive",
                       .signature = "positive(a)",
                       .doc = "The number or interval itself; the same as +a.",
                       .examples = {{"positive('3')", "3.0"}},
                       .bind = BindPositive});
}

void AddBitOperators(std::vector<Function>& functions) {
  functions.push_back({.name = "&",
                       .signature = "a & b",
                       .doc = "The bits that are set in both integers.",
                       .examples = {{"6 & 3", "2"}},
                       .bind = BindBitwise<std::bit_and<>>});
  functions.push_back({.name = "|",
                       .signature = "a | b",
                       .doc = "The bits that are set in either integer.",
                       .examples = {{"6 | 3", "7"}},
                       .bind = BindBitwise<std::bit_or<>>});
  functions.push_back({.name = "^",
                       .signature = "a ^ b",
                       .doc = "The bits that are set in just one of two integers.",
                       .examples = {{"6 ^ 3", "5"}},
                       .bind = BindBitwise<std::bit_xor<>>});
  functions.push_back({.name = "~",
                       .signature = "~a",
                       .doc = "The integer with every bit flipped.",
                       .examples = {{"~5", "-6"}},
                       .bind = BindComplement});
  functions.push_back({.name = "shiftleft",
                       .signature = "shiftleft(a, n)",
                       .doc = "Moves the bits of an INT or BIGINT n places to the left.",
                       .examples = {{"shiftleft(3, 2)", "12"}},
                       .bind = Shifting([](auto x, int n) { return x << n; })});
  functions.push_back({.name = "shiftright",
                       .signature = "shiftright(a, n)",
                       .doc = "Moves the bits n places to the right, keeping the sign.",
                       .examples = {{"shiftright(-8, 1)", "-4"}},
                       .bind = Shifting([](auto x, int n) { return x >> n; })});
  functions.push_back({.name = "shiftrightunsigned",
                       .signature = "shiftrightunsigned(a, n)",
                       .doc = "Moves the bits n places to the right, filling with zeros.",
                       .examples = {{"shiftrightunsigned(-8, 1)", "2147483644"}},
                       .bind = Shifting([]<typename T>(T x, int n) {
                         return static_cast<T>(static_cast<std::make_unsigned_t<T>>(x) >> n);
                       })});
}

}  // namespace

void AddOperators(std::vector<Function>& functions) {
  AddArithmetic(functions);
  AddBitOperators(functions);
}

}  // namespace skep
