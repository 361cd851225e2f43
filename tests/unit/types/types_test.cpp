#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <chrono>
#include <cmath>

#include "common/error.h"
#include "types/base64.h"
#include "types/calendar.h"
#include "types/coercion.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/hash.h"
#include "types/number_text.h"
#include "types/time_zone.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace skep {
namespace {

using enum TypeKind;

template <typename Append, typename... Arguments>
std::string Text(Append append, const Arguments&... arguments) {
  std::string text;
  append(arguments..., text);
  return text;
}

template <typename T>
T Between(T least, T most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(least, most + 1));
}

uint64_t AnyBits() { return *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()); }

std::string Parsed(std::string_view text, int precision, int scale) {
  const std::optional<Int128> value = ParseDecimal(text, precision, scale);
  return value ? Text(AppendDecimal, *value, scale) : "NULL";
}

Int128 At(std::string_view text) { return ParseTimestamp(text).value_or(-1); }

TEST(Type, SpellsAndComparesNestedTypes) {
  const Type type = Type::Map(Type::Char(2), Type::Struct({{"a", Type::Decimal(9, 2)}}));
  EXPECT_EQ(type.ToString(), "map<char(2),struct<a:decimal(9,2)>>");
  EXPECT_EQ(Type::Struct({{"A", kInt}}), Type::Struct({{"a", kInt}}));
  EXPECT_NE(Type::Struct({{"b", kInt}}), Type::Struct({{"a", kInt}}));
  EXPECT_THROW(Type::Decimal(39, 0), Error);
  EXPECT_THROW(Type::Decimal(3, 4), Error);
  EXPECT_THROW(Type::Char(256), Error);
}

TEST(Value, OrdersNullLowestAndNanHighest) {
  EXPECT_LT(Value(), Value::Real(-INFINITY));
  EXPECT_LT(Value::Real(INFINITY), Value::Real(NAN));
  EXPECT_EQ(Value::Real(NAN), Value::Real(NAN));
  EXPECT_EQ(Value::Real(-0.0), Value::Real(0.0));
  EXPECT_LT(Value::Bytes("z"), Value::Bytes("\xC3"));
  EXPECT_LT(Value::Items({Value::Integer(1)}), Value::Items({Value::Integer(1), Value()}));
}

TEST(Coercion, HasThreeRulesForTextBesideANumber) {
  EXPECT_EQ(CommonType(kInt, kString), Type(kString));
  EXPECT_EQ(CommonTypeForComparison(kInt, kString), Type(kDouble));
  EXPECT_EQ(CommonTypeForUnion(kInt, kString), std::nullopt);
  EXPECT_EQ(CommonType(kBigInt, Type::Decimal(38, 30)), Type::Decimal(38, 19));
  EXPECT_EQ(CommonType(kBoolean, kInt), std::nullopt);
}

TEST(Decimal, RoundsHalfUpOnce) {
  EXPECT_EQ(Parsed("-1.005", 3, 2), "-1.01");
  EXPECT_EQ(Parsed("9.995", 3, 2), "NULL");
  EXPECT_EQ(Parsed(" .5e1 ", 3, 2), "5.00");
  EXPECT_EQ(Parsed("1e-2000000000", 3, 2), "0.00");
  EXPECT_EQ(Parsed("1e2000000000", 38, 0), "NULL");
  EXPECT_EQ(Parsed("0.4" + std::string(60, '9'), 1, 0), "0");
  EXPECT_EQ(Parsed(std::string(38, '9') + ".4", 38, 0), std::string(38, '9'));
  EXPECT_EQ(Parsed(std::string(38, '9') + ".5", 38, 0), "NULL");
  for (const char* bad : {"", ".", "-", "1.2.3", "1e", "1e1.5", "1 2", "0x1"}) {
    EXPECT_EQ(Parsed(bad, 10, 2), "NULL") << bad;
  }
}

TEST(Decimal, ReadsBackItsOwnText) {
  EXPECT_TRUE(rc::check([] {
    const int precision = Between(1, Type::kMaxPrecision);
    const int scale = Between(0, precision);
    const auto value =
        static_cast<Int128>(UInt128{AnyBits()} << 64 | AnyBits()) % PowerOfTen(precision);
    const std::string text = Text(AppendDecimal, value, scale);
    RC_ASSERT(static_cast<bool>(ParseDecimal(text, precision, scale) == value));
    RC_ASSERT(DecimalToDouble(value, scale) == std::stod(text));
    RC_ASSERT(DecimalToFloat(value, scale) == std::strtof(text.c_str(), nullptr));
  }));
}

TEST(NumberText, PrintsAsJavaDoes) {
  for (const char* text : {"0.0", "-0.0", "1.0", "0.001", "9.99E-4", "9999999.0", "1.0E7", "NaN",
                           "-Infinity", "4.9E-324", "1.7976931348623157E308"}) {
    EXPECT_EQ(Text(AppendDouble, ParseDouble(text).value_or(42)), text);
  }
  EXPECT_EQ(Text(AppendFloat, 0.1F), "0.1");
  EXPECT_EQ(Text(AppendFloat, 2e13F), "1.99999997E13");
  EXPECT_EQ(Text(AppendDouble, 1.2345678901234567e18), "1.23456789012345677E18");
  EXPECT_EQ(Text(AppendFloat, 1e-45F), "1.4E-45");
}

TEST(NumberText, ReadsBackAnyDouble) {
  EXPECT_TRUE(rc::check([] {
    const auto value = std::bit_cast<double>(AnyBits());
    RC_PRE(!std::isnan(value));
    RC_ASSERT(ParseDouble(Text(AppendDouble, value)).value_or(NAN) == value);
  }));
}

TEST(NumberText, TakesOnlyWhatHiveTakes) {
  EXPECT_EQ(ParseInteger("-9223372036854775808"), INT64_MIN);
  EXPECT_EQ(ParseInteger("+1.9"), 1);
  for (const char* bad :
       {"", "-", " 1", "1e2", "1.x", "9223372036854775808", "99999999999999999999"}) {
    EXPECT_EQ(ParseInteger(bad), std::nullopt) << bad;
  }
  EXPECT_EQ(ParseDouble(" 1.5f "), 1.5);
  EXPECT_EQ(ParseDouble("0x1.8p1"), 3.0);
  EXPECT_EQ(ParseDouble("1e999"), INFINITY);
  for (const char* bad : {"", ".", "inf", "nan", "--1", "1e", "0x10", "1dd"}) {
    EXPECT_EQ(ParseDouble(bad), std::nullopt) << bad;
  }
}

TEST(Calendar, AgreesWithTheStandardLibrary) {
  EXPECT_TRUE(rc::check([] {
    const int days = Between(-4'000'000, 4'000'000);
    const std::chrono::year_month_day expected{std::chrono::sys_days(std::chrono::days(days))};
    const CivilDate date = CivilFromDays(days);
    RC_ASSERT(date.year == static_cast<int>(expected.year()));
    RC_ASSERT(static_cast<unsigned>(date.month) == static_cast<unsigned>(expected.month()));
    RC_ASSERT(static_cast<unsigned>(date.day) == static_cast<unsigned>(expected.day()));
    RC_ASSERT(DaysFromCivil(date) == days);
  }));
}

// Day numbers are those of java.sql.Date.
TEST(Calendar, RebasingKeepsTheWrittenDate) {
  EXPECT_EQ(Text(AppendDate, HybridToProlepticDays(-719'164)), "0001-01-01");
  EXPECT_EQ(Text(AppendDate, HybridToProlepticDays(kFirstGregorianDay - 1)), "1582-10-04");
  EXPECT_EQ(Text(AppendDate, HybridToProlepticDays(kFirstGregorianDay)), "1582-10-15");
  EXPECT_TRUE(rc::check([] {
    const int days = Between(-800'000, kFirstGregorianDay - 11);
    RC_ASSERT(HybridToProlepticDays(ProlepticToHybridDays(days)) == days);
  }));
}

TEST(DatetimeText, ReadsBackAnyTimestamp) {
  EXPECT_TRUE(rc::check([] {
    const Int128 value =
        MidnightOf(Between(-719'162, 2'932'896)) + Between<int64_t>(0, kNanosPerDay - 1);
    RC_ASSERT(static_cast<bool>(ParseTimestamp(Text(AppendTimestamp, value)) == value));
  }));
  for (const char* bad : {"2023-02-29", "2024-13-01", "2024-01-01 24:00:00", "2024/1/2", "epoch"}) {
    EXPECT_FALSE(ParseTimestamp(bad).has_value()) << bad;
  }
}

// Answers follow java.time.ZonedDateTime. The year 2200 lies beyond the table of changes.
TEST(TimeZone, ResolvesGapsAndOverlapsWithTheEarlierOffset) {
  const TimeZone zone = TimeZone::Named("America/Los_Angeles");
  const auto in_utc = [&](std::string_view text) {
    return Text(AppendTimestamp, zone.ToInstant(At(text)));
  };
  EXPECT_EQ(in_utc("2021-03-14 02:30:00"), "2021-03-14 10:30:00");
  EXPECT_EQ(in_utc("2021-11-07 01:30:00"), "2021-11-07 08:30:00");
  EXPECT_EQ(in_utc("2021-11-07 02:00:00"), "2021-11-07 10:00:00");
  EXPECT_EQ(in_utc("2200-03-09 02:30:00"), "2200-03-09 10:30:00");
  EXPECT_EQ(in_utc("2200-11-02 01:30:00"), "2200-11-02 08:30:00");
  EXPECT_EQ(in_utc("0001-01-01 00:00:00"), "0001-01-01 07:52:58");
  EXPECT_EQ(Text(AppendInstant, At("2021-11-07 09:00:00"), zone),
            "2021-11-07 01:00:00.0 America/Los_Angeles");
}

TEST(TimeZone, TakesJavaNames) {
  EXPECT_EQ(TimeZone::Named("GMT+8").name(), "GMT+08:00");
  EXPECT_EQ(TimeZone::Named("-0330").OffsetAt(0), -12'600);
  EXPECT_EQ(TimeZone::Named("PST").OffsetAt(0), -8 * 3600);
  for (const char* bad : {"", "Mars/Olympus", "+19:00", "+1:2", "GMT+"}) {
    EXPECT_THROW(TimeZone::Named(bad), Error) << bad;
  }
}

TEST(Utf8, CutsAtCharactersAndSurvivesBadBytes) {
  EXPECT_EQ(FitText("héé  x", Type::Varchar(2)), "hé");
  EXPECT_EQ(FitText("héé  x", Type::Char(5)), "héé");
  EXPECT_EQ(Text(AppendJson, Value::Bytes("a\xFF\n\x01\xE2\x82"), Type(kString), TimeZone()),
            "\"a\uFFFD\\n\\u0001\uFFFD\"");
}

TEST(Base64, DecodesWithOrWithoutPadding) {
  EXPECT_TRUE(rc::check([](const std::string& bytes) {
    const std::string text = Text(AppendBase64, bytes);
    RC_ASSERT(Text(AppendFromBase64, text) == bytes);
    RC_ASSERT(Text(AppendFromBase64, text.substr(0, text.find('='))) == bytes);
  }));
  for (const char* bad : {"a", "a=bc", "ab!d", "    abcd", "abcd\n\n\n\n"}) {
    std::string out = "kept";
    EXPECT_FALSE(AppendFromBase64(bad, out)) << bad;
    EXPECT_EQ(out, "kept");
  }
}

TEST(Hash, SignExtendsTheLastBytes) {
  EXPECT_EQ(HiveMurmur3("a"), 1'086'686'554);
  EXPECT_EQ(HiveMurmur3("é"), -527'561'221);
  EXPECT_EQ(BucketOf(-1, 10), 7);
}

TEST(ValueText, QuotesMapKeysOnlyInJson) {
  const Type type = Type::Map(kInt, Type::Array(Type::Decimal(3, 2)));
  const Value map =
      Value::Items({Value::Items({Value::Integer(1), Value::Items({Value::Wide(50), Value()})})});
  EXPECT_EQ(Text(AppendCell, map, type, TimeZone()), "{1:[0.5,null]}");
  EXPECT_EQ(Text(AppendJson, map, type, TimeZone()), R"({"1":[0.50,null]})");
}

}  // namespace
}  // namespace skep
