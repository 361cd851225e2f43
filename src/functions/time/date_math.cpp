// Functions that count with dates and intervals, and that move between zones and calendars.

#include <cmath>

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/pattern_cache.h"
#include "types/cast.h"
#include "types/date_fields.h"
#include "types/date_pattern.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/number_text.h"

namespace skep {
namespace {

using std::string_view;

Binder DateAdd(int32_t sign) {
  return [sign](const Call& call) {
    ExpectCount(call, 2);
    const auto add = [sign](int32_t date, int32_t days) {
      return static_cast<int32_t>(date + int64_t{sign} * days);
    };
    return Strict({ExpectTime(call, 0, kDate), ExpectInt(call, 1)}, kDate,
                  PerRow(add, RowCalls::kAlsoForNulls));
  };
}

Binding BindDateDiff(const Call& call) {
  ExpectCount(call, 2);
  const auto subtract = [](int32_t end, int32_t start) {
    return static_cast<int32_t>(int64_t{end} - start);
  };
  return Strict({ExpectTime(call, 0, kDate), ExpectTime(call, 1, kDate)}, kInt,
                PerRow(subtract, RowCalls::kAlsoForNulls));
}

int64_t LastDayOfMonth(int64_t days) {
  const CivilDate date = CivilFromDays(days);
  return days + DaysInMonth(date.year, date.month) - date.day;
}

Binding BindAddMonths(const Call& call) {
  ExpectCount(call, 2, 3);
  std::vector<Type> types = {ExpectTime(call, 0, kTimestamp), ExpectInt(call, 1)};
  std::string pattern = "yyyy-MM-dd";
  if (call.arguments.size() == 3) {
    types.push_back(ExpectText(call, 2));
    if (const Value given = ExpectConstant(call, 2, kString); !given.IsNull()) {
      pattern = given.bytes();
    }
  }
  const DateDialect dialect{.style = DateDialect::Style::kSimple, .hybrid_calendar = false};
  if (const DatePattern checked(pattern, dialect); !checked.problem().empty()) {
    RejectArgument(call, 2, fmt::format("a date pattern, but {}", checked.problem()));
  }
  auto add = [=, patterns = PatternCache<DatePattern>()](Int128 timestamp, int32_t months,
                                                         std::string& out) mutable {
    const auto [days, clock] = SplitNanos(timestamp, kNanosPerDay);
    const int64_t moved = AddMonths(days, months);
    const bool at_month_end = days == LastDayOfMonth(days);
    patterns.Get(pattern, dialect)
        .Format(MidnightOf(at_month_end ? LastDayOfMonth(moved) : moved) + clock, out);
  };
  Binding binding = SeesNulls(types, kString, PerRow(std::move(add)));
  binding.propagates_null = types.size() == 2;
  return binding;
}

double MonthsBetween(Int128 end, Int128 start, bool round) {
  constexpr int64_t kSecondsPerMonth = 31 * kSecondsPerDay;
  const auto [end_days, end_clock] = SplitNanos(end, kNanosPerDay);
  const auto [start_days, start_clock] = SplitNanos(start, kNanosPerDay);
  const CivilDate to = CivilFromDays(end_days);
  const CivilDate from = CivilFromDays(start_days);
  const int64_t months = (int64_t{to.year} - from.year) * 12 + to.month - from.month;
  if (to.day == from.day ||
      (end_days == LastDayOfMonth(end_days) && start_days == LastDayOfMonth(start_days))) {
    return static_cast<double>(months);
  }
  const int64_t seconds = (to.day - from.day) * kSecondsPerDay + end_clock / kNanosPerSecond -
                          start_clock / kNanosPerSecond;
  if (!round) return static_cast<double>(months) + static_cast<double>(seconds) / kSecondsPerMonth;
  const Int128 exact = Int128{months * kSecondsPerMonth + seconds} * PowerOfTen(8);
  return DecimalToDouble(DivideHalfUp<Int128>(exact, kSecondsPerMonth), 8);
}

Binding BindMonthsBetween(const Call& call) {
  ExpectCount(call, 2, 3);
  std::vector<Type> types = {ExpectTime(call, 0, kTimestamp), ExpectTime(call, 1, kTimestamp)};
  bool round = true;
  if (call.arguments.size() == 3) {
    types.emplace_back(kBoolean);
    round = ExpectConstant(call, 2, kBoolean) == Value::Boolean(true);
  }
  Binding binding = SeesNulls(types, kDouble, PerRow([round](Int128 end, Int128 start) {
                                return MonthsBetween(end, start, round);
                              }));
  binding.propagates_null = types.size() == 2;
  return binding;
}

bool NextDay(int64_t days, string_view weekday, std::string& out) {
  for (size_t i = 0; i < kDayNames.size(); ++i) {
    const size_t length = weekday.size() == 2 || weekday.size() == 3 ? weekday.size() : 9;
    if (EqualsIgnoreCase(weekday, kDayNames[i].substr(0, length))) {
      AppendDate(days + FloorModulo(static_cast<int64_t>(i) - IsoDayOfWeek(days), 7) + 1, out);
      return true;
    }
  }
  return false;
}

bool TruncateDate(int64_t days, string_view unit, std::string& out) {
  int32_t months = 0;
  if (unit == "MM" || unit == "MON" || unit == "MONTH") months = 1;
  if (unit == "Q" || unit == "QUARTER") months = 3;
  if (unit == "YY" || unit == "YYYY" || unit == "YEAR") months = 12;
  if (months == 0) return false;
  AppendDate(FirstDayOfPeriod(days, months), out);
  return true;
}

// Drops the last `digits` digits, of which there may be any number.
Int128 TruncateDigits(Int128 unscaled, int64_t digits) {
  if (digits <= 0) return unscaled;
  if (digits > Type::kMaxPrecision) return 0;
  const Int128 unit = PowerOfTen(static_cast<int>(digits));
  if (FitsInt64(unscaled) && FitsInt64(unit)) {
    return unscaled - static_cast<int64_t>(unscaled) % static_cast<int64_t>(unit);
  }
  return unscaled - unscaled % unit;
}

// Cuts the exact binary value, as GenericUDFTrunc does for DOUBLE: 0.29 is 0.28999..., so 0.28.
double TruncateDouble(double value, int64_t scale) {
  const double unit = std::pow(10.0, static_cast<double>(std::min<int64_t>(std::abs(scale), 308)));
  if (scale < 0) return std::isfinite(value) ? value - std::fmod(value, unit) + 0.0 : value;
  const double scaled = value * unit;
  if (!(std::abs(scaled) < 0x1p53)) return value;
  double whole = std::trunc(scaled);
  if (whole == scaled && std::fma(value, unit, -scaled) * value < 0) whole -= value < 0 ? -1 : 1;
  return whole / unit + 0.0;
}

Binding BindTruncateNumber(const Call& call) {
  const Type& type = call.arguments[0].type;
  const size_t count = call.arguments.size();
  std::vector<Type> types = Match(call, {type, kBigInt}, 1);
  const auto bind = [&]<typename T>(const Type& result, auto truncate, T /*storage*/) {
    if (count == 1) return Strict(types, result, PerRow([=](T x) { return truncate(x, 0); }));
    return Strict(types, result, PerRow([=](T x, int64_t scale) {
                    return truncate(x, std::clamp<int64_t>(scale, -400, 400));
                  }));
  };
  if (type.IsFloating()) return bind(type, TruncateDouble, 0.0);

  // The result has the scale that is asked for, if that is constant. If not, it keeps its type.
  Type result = type;
  const std::optional<Value> wanted = count == 1 ? Value::Integer(0) : call.arguments[1].constant;
  if (type.Is(kDecimal) && wanted && !wanted->IsNull()) {
    const int whole = type.precision() - type.scale();
    const auto scale =
        static_cast<int>(std::clamp<int64_t>(wanted->integer(), 0, Type::kMaxPrecision - whole));
    result = Type::Decimal(std::max(whole + scale, 1), scale);
  }
  const int from = type.Is(kDecimal) ? type.scale() : 0;
  const int to = type.Is(kDecimal) ? result.scale() : 0;
  if (type.Is(kDecimal) && type.precision() <= Type::kMaxShortPrecision && to <= from && wanted &&
      !wanted->IsNull() && wanted->integer() == to) {
    return Strict(types, result,
                  PerRow([unit = static_cast<int64_t>(PowerOfTen(from - to))](int64_t x) {
                    return x / unit;
                  }));
  }
  const auto truncate = [from, to](Int128 x, int64_t scale) {
    return Rescale(TruncateDigits(x, from - scale), from, Type::kMaxPrecision, to);
  };
  return bind(result, truncate, Int128{});
}

Binding BindTrunc(const Call& call) {
  ExpectCount(call, 1, 2);
  if (call.arguments[0].type.IsNumeric()) return BindTruncateNumber(call);
  ExpectCount(call, 2);
  return Strict({ExpectTime(call, 0, kDate), ExpectText(call, 1)}, kString,
                PerRow([](int32_t days, string_view unit, std::string& out) {
                  return TruncateDate(days, unit, out);
                }));
}

struct NamedZone {
  explicit NamedZone(string_view name) : zone(TimeZone::Named(name)) {}
  TimeZone zone;
};

Binder ShiftZone(Int128 (TimeZone::*shift)(Int128) const) {
  return [shift](const Call& call) {
    auto apply = [shift, zones = PatternCache<NamedZone>()](Int128 timestamp,
                                                            string_view name) mutable {
      return (zones.Get(name).zone.*shift)(timestamp);
    };
    ExpectCount(call, 2);
    const Type& given = call.arguments[0].type;
    if (!given.IsNumeric()) {
      return StrictMayFail(Match(call, {CastTo(kTimestamp), CastTo(kString)}), kTimestamp,
                           PerRow(std::move(apply)));
    }
    // Here Hive takes a number even where it forbids the CAST: integers count milliseconds.
    std::vector<Type> types = Match(call, {given, CastTo(kString)});
    if (given.IsInteger()) {
      return StrictMayFail(types, kTimestamp,
                           PerRow([apply](int64_t millis, string_view name) mutable {
                             return apply(Int128{millis} * kNanosPerMilli, name);
                           }));
    }
    return StrictMayFail(
        types, kTimestamp,
        PerValueRow(types, kTimestamp, [apply, given](std::span<const Value> row) mutable {
          const Value timestamp = CastValue(row[0], given, kTimestamp, {});
          if (timestamp.IsNull() || row[1].IsNull()) return Value();
          return Value::Wide(apply(timestamp.wide(), row[1].bytes()));
        }));
  };
}

Binding BindEpochMillis(const Call& call) {
  ExpectCount(call, 1);
  if (!call.arguments[0].type.Is(kInstant)) ExpectKind(call, 0, kTimestamp);
  return Strict({}, kBigInt,
                PerRow([](Int128 nanos) { return SplitNanos(nanos, kNanosPerMilli).whole; }));
}

Binding BindLegacyCalendar(const Call& call) {
  ExpectCount(call, 1);
  if (call.arguments[0].type.Is(kDate)) {
    return Strict({}, kDate, PerRow([](int32_t days) { return HybridToProlepticDays(days); }));
  }
  return Strict({}, ExpectKind(call, 0, kTimestamp),
                PerRow([](Int128 timestamp) { return HybridToProlepticNanos(timestamp); }));
}

// A count of units, and a count of months, must fit an INT.
std::optional<Int128> IntervalOf(int64_t count, int64_t unit_size) {
  if (!std::in_range<int32_t>(count)) return std::nullopt;
  if (unit_size < kNanosPerSecond && !std::in_range<int32_t>(count * unit_size)) return {};
  return Int128{count} * unit_size;
}

[[noreturn]] void RejectInterval(string_view value, string_view unit) {
  throw Error(ErrorCode::kInvalidValue, "'{}' is not a valid INTERVAL {}", value, ToUpper(unit));
}

// An interval's months or nanoseconds.
std::optional<Int128> ParseInterval(string_view text, string_view unit, int64_t unit_size) {
  if (unit == "year to month") return ParseYearMonthInterval(text);
  if (unit == "day to second") return ParseDayTimeInterval(text);
  if (unit == "second") {
    const std::optional<Int128> fine = ParseDecimal(text, Type::kMaxPrecision, 28);
    if (!fine || !std::in_range<int32_t>(static_cast<int64_t>(*fine / PowerOfTen(28)))) return {};
    return *fine / PowerOfTen(19);
  }
  const std::optional<int32_t> count = ParseIntegerAs<int32_t>(text);
  if (!count || text.find('.') != string_view::npos) return std::nullopt;
  return IntervalOf(*count, unit_size);
}

Binding BindInterval(const Call& call) {
  static constexpr std::pair<string_view, int64_t> kUnits[] = {{"year", 12},
                                                               {"month", 1},
                                                               {"year to month", 1},
                                                               {"day", kNanosPerDay},
                                                               {"hour", kNanosPerHour},
                                                               {"minute", kNanosPerMinute},
                                                               {"second", kNanosPerSecond},
                                                               {"day to second", kNanosPerSecond}};
  ExpectCount(call, 2);
  const std::string name = ConstantText(call, 0).value_or("");
  const auto* const unit = std::ranges::find(kUnits, name, &std::pair<string_view, int64_t>::first);
  if (unit == std::end(kUnits)) RejectArgument(call, 0, "the name of an interval's unit");
  const Type& given = ExpectNumberOrText(call, 1);
  if (given.IsFloating()) RejectArgument(call, 1, "an integer, a decimal or a string");

  const Type result = unit->second < kNanosPerSecond ? kYearMonthInterval : kDayTimeInterval;
  if (given.IsInteger() && name.find(' ') == std::string::npos) {
    return StrictMayFail({kString, given}, result,
                         PerRow([unit](string_view /*unit*/, int64_t count) {
                           const auto interval = IntervalOf(count, unit->second);
                           if (!interval) RejectInterval(std::to_string(count), unit->first);
                           return *interval;
                         }));
  }
  return StrictMayFail({kString, kString}, result,
                       PerRow([unit](string_view /*unit*/, string_view text) {
                         const auto interval = ParseInterval(text, unit->first, unit->second);
                         if (!interval) RejectInterval(text, unit->first);
                         return *interval;
                       }));
}

Binder CastFunction(TypeKind to) {
  return [to](const Call& call) { return Strict(Match(call, {CastTo(to)}), to, nullptr); };
}

void AddIntervals(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "internal_interval",
       .signature = "INTERVAL value unit",
       .doc = "An interval of YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, YEAR TO MONTH or DAY "
              "TO SECOND. The value is a literal, or an expression in parentheses.",
       .examples = {{"INTERVAL (1 + 1) DAY", "2 00:00:00.000000000"},
                    {"INTERVAL '1-6' YEAR TO MONTH", "1-6"}},
       .bind = BindInterval});
  functions.push_back({.name = "interval_year_month",
                       .signature = "interval_year_month(text)",
                       .doc = "The interval written as years-months; NULL for other text.",
                       .examples = {{"interval_year_month('1-6')", "1-6"}},
                       .bind = CastFunction(kYearMonthInterval)});
  functions.push_back({.name = "interval_day_time",
                       .signature = "interval_day_time(text)",
                       .doc = "The interval written as days h:m:s[.fraction]; NULL for other text.",
                       .examples = {{"interval_day_time('1 2:3:4.5')", "1 02:03:04.500000000"}},
                       .bind = CastFunction(kDayTimeInterval)});
}

void AddZoneShifts(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "from_utc_timestamp",
       .signature = "from_utc_timestamp(timestamp, zone)",
       .doc = "The time in the zone when it is `timestamp` in UTC. An unknown zone is an error.",
       .examples = {{"from_utc_timestamp('2024-08-15 12:00:00', 'Asia/Tokyo')",
                     "2024-08-15 21:00:00"}},
       .bind = ShiftZone(&TimeZone::ToWallClock)});
  functions.push_back(
      {.name = "to_utc_timestamp",
       .signature = "to_utc_timestamp(timestamp, zone)",
       .doc = "The time in UTC when it is `timestamp` in the zone. An unknown zone is an error.",
       .examples = {{"to_utc_timestamp('2024-08-15 12:00:00', 'PST')", "2024-08-15 19:00:00"}},
       .bind = ShiftZone(&TimeZone::ToInstant)});
  functions.push_back({.name = "to_epoch_milli",
                       .signature = "to_epoch_milli(timestamp)",
                       .doc = "Milliseconds since 1970. A TIMESTAMP is taken to be in UTC.",
                       .examples = {{"to_epoch_milli(TIMESTAMP '1970-01-01 00:00:01.5')", "1500"}},
                       .bind = BindEpochMillis});
  functions.push_back(
      {.name = "datetime_legacy_hybrid_calendar",
       .signature = "datetime_legacy_hybrid_calendar(date | timestamp)",
       .doc = "The same day as the Julian calendar names it, if it is before 1582-10-15.",
       .examples = {{"datetime_legacy_hybrid_calendar(DATE '1582-10-14')", "1582-10-04"}},
       .bind = BindLegacyCalendar});
}

}  // namespace

void AddDateMathFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "date_add",
                       .signature = "date_add(date, days)",
                       .doc = "The DATE so many days later.",
                       .examples = {{"date_add('2024-02-28', 2)", "2024-03-01"}},
                       .bind = DateAdd(1)});
  functions.push_back({.name = "date_sub",
                       .signature = "date_sub(date, days)",
                       .doc = "The DATE so many days earlier.",
                       .examples = {{"date_sub('2024-03-01', 1)", "2024-02-29"}},
                       .bind = DateAdd(-1)});
  functions.push_back({.name = "datediff",
                       .signature = "datediff(end, start)",
                       .doc = "The number of days between two dates. Times of day do not count.",
                       .examples = {{"datediff('2024-03-01', '2024-02-01 23:59:59')", "29"}},
                       .bind = BindDateDiff});
  functions.push_back(
      {.name = "add_months",
       .signature = "add_months(date, months[, pattern])",
       .doc = "The date so many months later, as a string. A month's last day stays a last day. "
              "The pattern is always a SimpleDateFormat one.",
       .examples = {{"add_months('2023-02-28', 1)", "2023-03-31"}},
       .bind = BindAddMonths});
  functions.push_back(
      {.name = "months_between",
       .signature = "months_between(end, start[, round])",
       .doc =
           "The months between two times, whole if both are on one day of the month or on last "
           "days. The fraction counts 31 days a month, and has 8 digits unless `round` is false.",
       .examples = {{"months_between('2024-03-16', '2024-01-01')", "2.48387097"}},
       .bind = BindMonthsBetween});
  functions.push_back({.name = "last_day",
                       .signature = "last_day(date)",
                       .doc = "The last day of the date's month, as a string.",
                       .examples = {{"last_day('2024-02-10')", "2024-02-29"}},
                       .bind = [](const Call& call) {
                         ExpectCount(call, 1);
                         return Strict({ExpectTime(call, 0, kDate)}, kString,
                                       PerRow([](int32_t days, std::string& out) {
                                         AppendDate(LastDayOfMonth(days), out);
                                       }));
                       }});
  functions.push_back(
      {.name = "next_day",
       .signature = "next_day(date, weekday)",
       .doc = "The first later date on that weekday (MO, MON or MONDAY), as a string.",
       .examples = {{"next_day('2024-08-15', 'thu')", "2024-08-22"}},
       .bind = [](const Call& call) {
         ExpectCount(call, 2);
         return Strict({ExpectTime(call, 0, kDate), ExpectText(call, 1)}, kString,
                       PerRow([](int32_t days, string_view weekday, std::string& out) {
                         return NextDay(days, weekday, out);
                       }));
       }});
  functions.push_back(
      {.name = "trunc",
       .signature = "trunc(date, unit), trunc(number[, scale])",
       .doc = "The first day of a date's month (MM, MON, MONTH), quarter (Q, QUARTER) or year (YY, "
              "YYYY, YEAR), as a string. Or a number cut toward zero after `scale` decimal places.",
       .examples = {{"trunc('2024-08-15', 'Q')", "2024-07-01"}, {"trunc(-12.789, 1)", "-12.7"}},
       .bind = BindTrunc});
  AddIntervals(functions);
  AddZoneShifts(functions);
}

}  // namespace skep
