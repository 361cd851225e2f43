#include <gtest/gtest.h>

#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <cmath>
#include <random>

#include "functions/function.h"
#include "types/decimal.h"
#include "types/number_text.h"

// The kernels' fast paths, checked against plain arithmetic on unbounded integers.
namespace skep {
namespace {

using Exact = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                            boost::multiprecision::et_off>;

Exact Ten(int exponent) { return pow(Exact(10), static_cast<unsigned>(exponent)); }

// Binds for `columns` columns and then constants, and runs on the arguments' values.
std::pair<Value, Type> Compute(std::string_view name, const std::vector<Argument>& arguments,
                               size_t columns = SIZE_MAX) {
  const CallContext context;
  Call call{.name = name, .context = context};
  for (const Argument& argument : arguments) {
    call.arguments.push_back(call.arguments.size() < columns ? Argument{argument.type} : argument);
  }
  const Binding binding = FindFunction(name)->bind(call);
  return {Evaluate(*binding.kernel, arguments, binding.result), binding.result};
}

// Short, long and all-nines values, with any number of zeros at the end.
Argument AnyDecimal(std::mt19937_64& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const int precision = below(3) == 0 ? Type::kMaxPrecision : 1 + below(Type::kMaxPrecision);
  const Int128 limit = PowerOfTen(below(2) == 0 ? precision : 1 + below(precision));
  Int128 value = static_cast<Int128>((UInt128{random()} << 64 | random()) >> 1) % limit;
  if (below(8) == 0) value = limit - 1;
  if (below(3) == 0) value -= value % PowerOfTen(below(precision));
  return {Type::Decimal(precision, below(precision + 1)),
          Value::Wide(below(2) == 0 ? value : -value)};
}

Value Rounded(const Exact& numerator, const Exact& denominator, const Type& type) {
  if (denominator == 0) return {};
  const Exact magnitude =
      (2 * abs(numerator) * Ten(type.scale()) + abs(denominator)) / (2 * abs(denominator));
  if (magnitude >= Ten(type.precision())) return {};
  return Value::Wide(magnitude.convert_to<Int128>() * numerator.sign() * denominator.sign());
}

bool HasAtMost38Digits(Exact unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return scale <= Type::kMaxPrecision && abs(unscaled) < Ten(Type::kMaxPrecision);
}

TEST(DecimalOperators, GiveTheExactResultRoundedHalfUp) {
  std::mt19937_64 random(1);
  for (int run = 0; run < 2000; ++run) {
    const Argument left = AnyDecimal(random);
    const Argument right = AnyDecimal(random);
    const int scale = left.type.scale() + right.type.scale();
    // The operands are a / one and b / one.
    const Exact one = Ten(scale);
    const Exact a = Exact(left.constant->wide()) * Ten(right.type.scale());
    const Exact b = Exact(right.constant->wide()) * Ten(left.type.scale());
    const auto check = [&](std::string_view name, const Exact& over, const Exact& under) {
      const auto [value, type] = Compute(name, {left, right});
      ASSERT_TRUE(value == Rounded(over, under, type))
          << name << " of " << a << " and " << b << " at scale " << scale << " as "
          << left.type.ToString() << " and " << right.type.ToString();
    };
    check("+", a + b, one);
    check("-", a - b, one);
    check("*", a * b, HasAtMost38Digits(a * b, 2 * scale) ? one * one : 0);
    check("/", a, b);
    check("%", b == 0 ? 0 : a % b, b == 0 ? 0 : one);
    check("pmod", b == 0 ? 0 : (a % b + b) % b, b == 0 ? 0 : one);
  }
}

TEST(Round, TakesEachNeighbourOfADecimalByItsRule) {
  std::mt19937_64 random(3);
  for (int run = 0; run < 2000; ++run) {
    Argument number = AnyDecimal(random);
    const int scale = number.type.scale();
    const auto kept = static_cast<int>(random() % (scale + 1));
    if (const Int128 unit = PowerOfTen(scale - kept); run % 4 == 0) {
      number.constant = Value::Wide(number.constant->wide() / unit * unit + unit / 2);
    }
    const Exact value = number.constant->wide();
    const auto check = [&](std::string_view name, bool has_places, auto goes_away_from_zero) {
      const Exact unit = Ten(has_places ? scale - kept : scale);
      const Exact cut = value / unit;
      const Exact expected =
          goes_away_from_zero(cut, 2 * abs(value % unit), unit) ? cut + value.sign() : cut;
      std::vector arguments{number};
      if (has_places) arguments.push_back({TypeKind::kInt, Value::Integer(kept)});
      ASSERT_EQ(Exact(Compute(name, arguments, 1).first.wide()), expected)
          << name << " of " << value << " as " << number.type.ToString() << " to " << kept;
    };
    using Given = const Exact&;
    check("round", true, [](Given, Given twice, Given unit) { return twice >= unit; });
    check("bround", true, [](Given cut, Given twice, Given unit) {
      return twice > unit || (twice == unit && cut % 2 != 0);
    });
    check("trunc", true, [](Given, Given, Given) { return false; });
    check("floor", false, [&](Given, Given twice, Given) { return twice > 0 && value < 0; });
    check("ceil", false, [&](Given, Given twice, Given) { return twice > 0 && value > 0; });
  }
}

TEST(CastToDecimal, RoundsTheDigitsThatJavaPrints) {
  std::mt19937_64 random(4);
  for (int run = 0; run < 50'000; ++run) {
    // Many of these are ties, or the nearest number to one.
    const int64_t digits = (static_cast<int64_t>(random()) >> (4 + random() % 60)) * 5;
    const auto scale = static_cast<int>(random() % 20);
    const int precision = std::max(scale, 1 + static_cast<int>(random() % Type::kMaxPrecision));
    double value = DecimalToDouble(digits, scale + static_cast<int>(random() % 3));
    if (run % 3 == 0) value = std::nextafter(value, run % 2 == 0 ? HUGE_VAL : -HUGE_VAL);
    std::string text;
    AppendDouble(value, text);
    ASSERT_TRUE(DoubleToDecimal(value, precision, scale) == ParseDecimal(text, precision, scale))
        << text << " to scale " << scale;
    const auto narrow = static_cast<float>(value);
    text.clear();
    AppendFloat(narrow, text);
    ASSERT_TRUE(FloatToDecimal(narrow, precision, scale) == ParseDecimal(text, precision, scale))
        << text << "F to scale " << scale;
  }
}

TEST(CastToDecimal, KeepsAllTheDigitsOfAnyDouble) {
  std::mt19937_64 random(5);
  for (int run = 0; run < 200'000; ++run) {
    // Those with few bits can lie half way between two last digits.
    const auto mantissa = static_cast<double>(static_cast<int64_t>(random()) >> (10 + run % 50));
    int exponent = 0;
    const double value =
        std::ldexp(std::frexp(mantissa, &exponent), static_cast<int>(random() % 100) - 40);
    const int scale = std::abs(value) < 1 ? 37 : 19;
    std::string text;
    AppendDouble(value, text);
    ASSERT_TRUE(DoubleToDecimal(value, 38, scale) == ParseDecimal(text, 38, scale)) << text;
  }
}

TEST(ShortestDigits, AreThoseOfTheStandardLibrary) {
  std::mt19937_64 random(7);
  const auto check = [](auto value) {
    if (!std::isnormal(value) || value == std::trunc(value)) return;
    std::array<char, 32> text{};
    const char* const end =
        std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
    std::string digits(text.cbegin(), std::find(text.cbegin(), end, 'e'));
    std::erase(digits, '.');
    ASSERT_EQ(std::to_string(ShortestDigitsOf(value).digits), digits) << text.data();
  };
  for (int run = 0; run < 50'000; ++run) {
    check(std::bit_cast<double>(random()));
    check(std::bit_cast<float>(static_cast<uint32_t>(random())));
  }
}

TEST(CubeRoot, IsExactForCubes) {
  std::mt19937_64 random(5);
  for (int run = 0; run < 2000; ++run) {
    const double root = std::ldexp(static_cast<double>(random() % 400'000) - 200'000,
                                   static_cast<int>(random() % 600) - 300);
    const Value cube = Value::Real(root * root * root);
    ASSERT_EQ(Compute("cbrt", {{TypeKind::kDouble, cube}}).first.real(), root);
  }
}

TEST(WidthBucket, IsExactForDecimalsOfAnySize) {
  std::mt19937_64 random(6);
  for (int run = 0; run < 1000; ++run) {
    std::array<Int128, 3> points{};
    for (Int128& point : points) point = AnyDecimal(random).constant->wide();
    std::ranges::sort(points);
    const auto [from, value, to] = points;
    if (value == to) continue;
    const auto buckets = static_cast<int64_t>(1 + random() % 100'000);
    const Type type = Type::Decimal(Type::kMaxPrecision, 0);
    const Value bucket = Compute("width_bucket", {{type, Value::Wide(value)},
                                                  {type, Value::Wide(from)},
                                                  {type, Value::Wide(to)},
                                                  {TypeKind::kInt, Value::Integer(buckets)}})
                             .first;
    ASSERT_EQ(bucket.integer(), 1 + (Exact(value) - from) * buckets / (Exact(to) - from));
  }
}

TEST(Round, RoundsADoubleAsItRoundsItsDigits) {
  std::mt19937_64 random(2);
  for (int run = 0; run < 2000; ++run) {
    // Half of these end in 5, and many of those are ties.
    const int64_t digits = (static_cast<int64_t>(random() % 2'000'000'000) - 1'000'000'000) * 5;
    const auto scale = static_cast<int32_t>(random() % 8);
    const int32_t kept = scale - 1 - static_cast<int32_t>(random() % 2);
    const Value rounded =
        Compute("round", {{TypeKind::kDouble, Value::Real(DecimalToDouble(digits, scale))},
                          {TypeKind::kInt, Value::Integer(kept)}})
            .first;
    const Int128 expected = DropDigits(digits, scale - kept) * PowerOfTen(scale - kept);
    ASSERT_EQ(rounded.real(), DecimalToDouble(expected, scale)) << digits << "e-" << scale;
  }
}

}  // namespace
}  // namespace skep
