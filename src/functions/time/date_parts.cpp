// Functions that take a part of a date or a time, or round it down.

#include "common/strings.h"
#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "types/date_fields.h"
#include "types/datetime_text.h"

namespace skep {
namespace {

// For arithmetic that is safe on any bits.
template <typename F>
KernelPtr Cheap(F function) {
  return PerRow(function, RowCalls::kAlsoForNulls);
}

// A part of a DATE or TIMESTAMP, and of an interval if it has a kernel for that kind.
Binder Part(TypeKind as, KernelPtr of_time, TypeKind interval = kVoid,
            KernelPtr of_interval = nullptr) {
  return [=](const Call& call) {
    ExpectCount(call, 1);
    if (of_interval && call.arguments[0].type.Is(interval)) return Strict({}, kInt, of_interval);
    return Strict({ExpectTime(call, 0, as)}, kInt, of_time);
  };
}

// Whole units of an interval, modulo the next larger unit. The sign is the interval's.
KernelPtr IntervalPart(int64_t unit, int64_t modulus) {
  return PerRow([=](Int128 nanos) { return static_cast<int32_t>(nanos / unit % modulus); });
}

// A timestamp, or a time of day alone.
std::optional<Int128> ParseClock(std::string_view text) {
  text = Trim(text);
  if (text.find(':') == 2) return ParseTimestamp(fmt::format("1970-01-01T{}", text));
  return ParseTimestampIgnoringZone(text);
}

template <int64_t kUnit, int64_t kModulus>
Binder ClockPart() {
  const auto of_timestamp = [](Int128 timestamp) {
    return static_cast<int32_t>(SplitNanos(timestamp, kUnit * kModulus).nanos / kUnit);
  };
  const auto of_text = [of_timestamp](std::string_view text) {
    const std::optional<Int128> timestamp = ParseClock(text);
    return timestamp ? std::optional(of_timestamp(*timestamp)) : std::nullopt;
  };
  return [=](const Call& call) {
    ExpectCount(call, 1);
    if (call.arguments[0].type.IsText()) return Strict({}, kInt, PerRow(of_text));
    return Part(kTimestamp, PerRow(of_timestamp), kDayTimeInterval,
                IntervalPart(kUnit, kModulus))(call);
  };
}

using Flooring = Int128 (*)(Int128 timestamp);

template <int64_t kUnit>
Int128 FloorToUnit(Int128 timestamp) {
  return timestamp - SplitNanos(timestamp, kUnit).nanos;
}

Int128 FloorToWeek(Int128 timestamp) {
  const int64_t days = DateOf(timestamp);
  return MidnightOf(days - IsoDayOfWeek(days) + 1);
}

template <int32_t kMonths>
Int128 FloorToMonths(Int128 timestamp) {
  return MidnightOf(FirstDayOfPeriod(DateOf(timestamp), kMonths));
}

Binder Floor(Flooring floor) {
  return [floor](const Call& call) {
    ExpectCount(call, 1);
    if (call.arguments[0].type.Is(kInstant)) {
      return Strict({}, kInstant, PerRow([floor, zone = call.context.zone](Int128 instant) {
                      return zone.ToInstant(floor(zone.ToWallClock(instant)));
                    }));
    }
    return Strict({ExpectTime(call, 0, kTimestamp)}, kTimestamp,
                  PerRow([floor](Int128 timestamp) { return floor(timestamp); }));
  };
}

Int128 WindowStart(Int128 timestamp, Int128 length, Int128 origin) {
  if (length < kNanosPerMilli) {
    throw Error(ErrorCode::kInvalidValue, "tumbling_window needs an interval of at least 1 ms");
  }
  const Int128 offset = (timestamp - origin) % length;
  return timestamp - (offset < 0 ? offset + length : offset);
}

Binding BindTumblingWindow(const Call& call) {
  ExpectCount(call, 2, 3);
  std::vector<Type> types = {ExpectTime(call, 0, kTimestamp),
                             ExpectKind(call, 1, kDayTimeInterval)};
  if (call.arguments.size() == 3) types.push_back(ExpectTime(call, 2, kTimestamp));
  return StrictMayFail(types, kTimestamp,
                       PerRowOfMany(types.size(), [](std::span<const Int128> row) {
                         return WindowStart(row[0], row[1], row.size() == 3 ? row[2] : 0);
                       }));
}

void AddFloors(std::vector<Function>& functions) {
  struct Unit {
    std::string_view name;
    std::string_view signature;
    std::string_view doc;
    Example example;
    Flooring floor;
  };
  static constexpr Unit kUnits[] = {
      {"floor_year",
       "floor(timestamp TO YEAR)",
       "The start of the year.",
       {"floor(TIMESTAMP '2024-08-15 10:20:30' TO YEAR)", "2024-01-01 00:00:00"},
       FloorToMonths<12>},
      {"floor_quarter",
       "floor(timestamp TO QUARTER)",
       "The start of the quarter.",
       {"floor_quarter('2024-08-15 10:20:30')", "2024-07-01 00:00:00"},
       FloorToMonths<3>},
      {"floor_month",
       "floor(timestamp TO MONTH)",
       "The start of the month.",
       {"floor_month('2024-08-15 10:20:30')", "2024-08-01 00:00:00"},
       FloorToMonths<1>},
      {"floor_week",
       "floor(timestamp TO WEEK)",
       "The start of the week, on Monday.",
       {"floor_week('2024-08-15 10:20:30')", "2024-08-12 00:00:00"},
       FloorToWeek},
      {"floor_day",
       "floor(timestamp TO DAY)",
       "The start of the day.",
       {"floor_day('2024-08-15 10:20:30')", "2024-08-15 00:00:00"},
       FloorToUnit<kNanosPerDay>},
      {"floor_hour",
       "floor(timestamp TO HOUR)",
       "The start of the hour.",
       {"floor_hour('2024-08-15 10:20:30')", "2024-08-15 10:00:00"},
       FloorToUnit<kNanosPerHour>},
      {"floor_minute",
       "floor(timestamp TO MINUTE)",
       "The start of the minute.",
       {"floor_minute('2024-08-15 10:20:30')", "2024-08-15 10:20:00"},
       FloorToUnit<kNanosPerMinute>},
      {"floor_second",
       "floor(timestamp TO SECOND)",
       "The start of the second.",
       {"floor_second('2024-08-15 10:20:30.9')", "2024-08-15 10:20:30"},
       FloorToUnit<kNanosPerSecond>},
  };
  for (const Unit& unit : kUnits) {
    functions.push_back({.name = unit.name,
                         .signature = unit.signature,
                         .doc = unit.doc,
                         .examples = {unit.example},
                         .bind = Floor(unit.floor)});
  }
}

}  // namespace

void AddDatePartFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "year",
       .signature = "year(date)",
       .doc = "The year of a date, or the years of an interval.",
       .examples = {{"year('2024-08-15')", "2024"}},
       .bind = Part(kDate, Cheap([](int32_t days) { return YearOfEra(CivilFromDays(days).year); }),
                    kYearMonthInterval, Cheap([](int32_t months) { return months / 12; }))});
  functions.push_back({.name = "quarter",
                       .signature = "quarter(date)",
                       .doc = "The quarter of the year, from 1 to 4.",
                       .examples = {{"quarter('2024-08-15')", "3"}},
                       .bind = Part(kDate, Cheap([](int32_t days) {
                                      return QuarterOf(CivilFromDays(days).month);
                                    }))});
  functions.push_back(
      {.name = "month",
       .signature = "month(date)",
       .doc = "The month of a date, from 1 to 12, or the months of an interval beyond its years.",
       .examples = {{"month('2024-08-15')", "8"}},
       .bind = Part(kDate, Cheap([](int32_t days) { return CivilFromDays(days).month; }),
                    kYearMonthInterval, Cheap([](int32_t months) { return months % 12; }))});
  functions.push_back(
      {.name = "weekofyear",
       .signature = "weekofyear(date)",
       .doc = "The ISO week: weeks start on Monday, and the first has at least four days.",
       .examples = {{"weekofyear('2021-01-03')", "53"}},
       .bind = Part(kDate, Cheap([](int32_t days) { return IsoWeekOf(days).week; }))});
  functions.push_back(
      {.name = "day",
       .aliases = {"dayofmonth"},
       .signature = "day(date)",
       .doc = "The day of the month, or the days of an interval.",
       .examples = {{"day('2024-08-15')", "15"}},
       .bind = Part(kDate, Cheap([](int32_t days) { return CivilFromDays(days).day; }),
                    kDayTimeInterval, IntervalPart(kNanosPerDay, INT64_MAX))});
  functions.push_back({.name = "dayofweek",
                       .signature = "dayofweek(date)",
                       .doc = "The day of the week, from 1 for Sunday to 7 for Saturday.",
                       .examples = {{"dayofweek('2024-08-15')", "5"}},
                       .bind = Part(kDate, Cheap([](int32_t days) { return UsDayOfWeek(days); }))});
  functions.push_back({.name = "hour",
                       .signature = "hour(timestamp)",
                       .doc = "The hour of the day, or the hours of an interval beyond its days.",
                       .examples = {{"hour('2024-08-15 10:20:30')", "10"}},
                       .bind = ClockPart<kNanosPerHour, 24>()});
  functions.push_back({.name = "minute",
                       .signature = "minute(timestamp)",
                       .doc = "The minute of the hour, in a timestamp or an interval.",
                       .examples = {{"minute('2024-08-15 10:20:30')", "20"}},
                       .bind = ClockPart<kNanosPerMinute, 60>()});
  functions.push_back({.name = "second",
                       .signature = "second(timestamp)",
                       .doc = "The whole second of the minute, in a timestamp or an interval.",
                       .examples = {{"second('2024-08-15 10:20:30.9')", "30"}},
                       .bind = ClockPart<kNanosPerSecond, 60>()});
  functions.push_back({.name = "to_date",
                       .signature = "to_date(timestamp)",
                       .doc = "The DATE of a timestamp or a string.",
                       .examples = {{"to_date('2024-08-15 10:20:30')", "2024-08-15"}},
                       .bind = [](const Call& call) {
                         ExpectCount(call, 1);
                         return Strict({ExpectTime(call, 0, kDate)}, kDate, nullptr);
                       }});
  AddFloors(functions);
  functions.push_back(
      {.name = "tumbling_window",
       .signature = "tumbling_window(timestamp, interval[, origin])",
       .doc = "The start of the window that holds the timestamp, when windows of that length "
              "follow each other from the origin, by default 1970-01-01.",
       .examples = {{"tumbling_window(TIMESTAMP '2024-08-15 10:20:30', INTERVAL '15' MINUTE)",
                     "2024-08-15 10:15:00"}},
       .bind = BindTumblingWindow});
}

}  // namespace skep
