#pragma once

#include <cstdint>

#include "types/value.h"

// Dates are days since 1970-01-01 in the proleptic Gregorian calendar; timestamps are nanoseconds.
namespace skep {

inline constexpr int64_t kNanosPerMicro = 1'000;
inline constexpr int64_t kNanosPerMilli = 1'000'000;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
inline constexpr int64_t kNanosPerHour = 60 * kNanosPerMinute;
inline constexpr int64_t kNanosPerDay = 24 * kNanosPerHour;
inline constexpr int64_t kSecondsPerDay = 86'400;

// These round toward minus infinity; `divisor` is positive.
constexpr int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t FloorModulo(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

// A count of whole units, and what remains: from 0 up to one unit of nanoseconds.
struct WholeAndNanos {
  int64_t whole = 0;
  int64_t nanos = 0;
};

// Rounds down to `unit`, such as kNanosPerSecond or kNanosPerDay.
constexpr WholeAndNanos SplitNanos(Int128 nanos, int64_t unit) {
  const auto narrow = static_cast<int64_t>(nanos);
  if (narrow == nanos) return {FloorDivide(narrow, unit), FloorModulo(narrow, unit)};
  const Int128 whole = nanos / unit - (nanos % unit < 0 ? 1 : 0);
  return {static_cast<int64_t>(whole), static_cast<int64_t>(nanos - whole * unit)};
}

constexpr int32_t DateOf(Int128 timestamp) {
  return static_cast<int32_t>(SplitNanos(timestamp, kNanosPerDay).whole);
}
constexpr Int128 MidnightOf(int64_t days) { return Int128{days} * kNanosPerDay; }

struct CivilDate {
  int32_t year = 1970;  // 0 is 1 BC
  int32_t month = 1;
  int32_t day = 1;

  bool operator==(const CivilDate&) const = default;
};

constexpr bool IsLeapYear(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int32_t DaysInMonth(int64_t year, int32_t month) {
  if (month == 2) return IsLeapYear(year) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

// Years are counted from March here, which puts the leap day last. A day past the end of its month
// runs on into the next.
constexpr int64_t DaysFromCivil(CivilDate date) {
  const int64_t year = int64_t{date.year} - (date.month <= 2 ? 1 : 0);
  const int64_t month = (date.month + 9) % 12;
  const int64_t leap_days = FloorDivide(year, 4) - FloorDivide(year, 100) + FloorDivide(year, 400);
  return 365 * year + leap_days + (153 * month + 2) / 5 + date.day - 719'469;
}

constexpr CivilDate CivilFromDays(int64_t days) {
  constexpr int64_t kDaysPer400Years = 146'097;
  const int64_t quarter_days = 4 * (days + 719'468) + 3;
  const int64_t century = FloorDivide(quarter_days, kDaysPer400Years);
  const auto in_century = static_cast<uint32_t>(quarter_days - century * kDaysPer400Years) | 3U;
  const uint32_t day_of_year = in_century % 1461 / 4;
  const uint32_t month = (5 * day_of_year + 2) / 153;
  return {.year = static_cast<int32_t>(100 * century + in_century / 1461 + (month >= 10 ? 1 : 0)),
          .month = static_cast<int32_t>(month >= 10 ? month - 9 : month + 3),
          .day = static_cast<int32_t>(day_of_year - (153 * month + 2) / 5 + 1)};
}

// Monday is 1 and Sunday is 7.
constexpr int32_t IsoDayOfWeek(int64_t days) {
  return static_cast<int32_t>(FloorModulo(days + 3, 7)) + 1;
}

// A day that the target month lacks becomes that month's last, as in Java's LocalDate.plusMonths.
int64_t AddMonths(int64_t days, int64_t months);

// Old Java counts days in a hybrid calendar, which is Julian before 1582-10-15. Rebasing keeps the
// year, month and day as written, and changes nothing from that day on.
inline constexpr int32_t kFirstGregorianDay = -141'427;
int32_t HybridToProlepticDays(int32_t days);
int32_t ProlepticToHybridDays(int32_t days);
Int128 HybridToProlepticNanos(Int128 timestamp);
Int128 ProlepticToHybridNanos(Int128 timestamp);

}  // namespace skep
