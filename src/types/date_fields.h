#pragma once

#include <array>
#include <string>
#include <string_view>

#include "types/calendar.h"

// What the date functions and both kinds of date pattern share. Days count from 1970.
namespace skep {

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

// In the order of IsoDayOfWeek.
inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

constexpr int32_t QuarterOf(int32_t month) { return (month + 2) / 3; }

// Years before 1 count backward from 1 BC.
constexpr int32_t YearOfEra(int32_t year) { return year > 0 ? year : 1 - year; }

// Sunday is 1 and Saturday is 7.
constexpr int32_t UsDayOfWeek(int64_t days) { return IsoDayOfWeek(days) % 7 + 1; }

constexpr int64_t NewYearsDay(int32_t year) { return DaysFromCivil({year, 1, 1}); }

constexpr int32_t DayOfYear(int64_t days) {
  return static_cast<int32_t>(days - NewYearsDay(CivilFromDays(days).year)) + 1;
}

// The start of the month, quarter or year, which is a period of 1, 3 or 12 months.
constexpr int64_t FirstDayOfPeriod(int64_t days, int32_t months) {
  const CivilDate date = CivilFromDays(days);
  return DaysFromCivil({date.year, date.month - (date.month - 1) % months, 1});
}

struct WeekDate {
  int32_t year;
  int32_t week;
};

// A week from Monday to Sunday belongs to the year of its Thursday.
constexpr WeekDate IsoWeekOf(int64_t days) {
  const int64_t thursday = days - IsoDayOfWeek(days) + 4;
  return {CivilFromDays(thursday).year, (DayOfYear(thursday) + 6) / 7};
}

// A week from Sunday to Saturday belongs to the year of its Saturday.
constexpr WeekDate UsWeekOf(int64_t days) {
  const int64_t saturday = days - UsDayOfWeek(days) + 7;
  return {CivilFromDays(saturday).year, (DayOfYear(saturday) + 6) / 7};
}

// Appends a number that is not negative, with zeros before it up to `width` digits.
inline void AppendZeroPadded(uint64_t number, size_t width, std::string& out) {
  // Most fields have two digits, and the loops below would be mispredicted for many of them.
  if (width == 2 && number < 100) {
    out += static_cast<char>('0' + number / 10);
    out += static_cast<char>('0' + number % 10);
    return;
  }
  std::array<char, 20> digits;
  size_t count = 0;
  do {
    digits[count++] = static_cast<char>('0' + number % 10);
    number /= 10;
  } while (number != 0);
  for (; width > count; --width) out += '0';
  while (count > 0) out += digits[--count];
}

}  // namespace skep
