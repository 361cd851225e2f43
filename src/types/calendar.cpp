#include "types/calendar.h"

#include <algorithm>

namespace skep {
namespace {

// Days from the Julian 0000-03-01 to the epoch.
constexpr int64_t kJulianEpoch = 719'470;
constexpr int64_t kDaysPer4Years = 1461;

int64_t DaysFromJulian(CivilDate date) {
  const int64_t year = int64_t{date.year} - (date.month <= 2 ? 1 : 0);
  const int64_t month = (date.month + 9) % 12;
  return 365 * year + FloorDivide(year, 4) + (153 * month + 2) / 5 + date.day - 1 - kJulianEpoch;
}

CivilDate JulianFromDays(int64_t days) {
  const int64_t quarter_days = 4 * (days + kJulianEpoch) + 3;
  const int64_t day_of_year = FloorModulo(quarter_days, kDaysPer4Years) / 4;
  const int64_t month = (5 * day_of_year + 2) / 153;
  return {.year = static_cast<int32_t>(FloorDivide(quarter_days, kDaysPer4Years) + month / 10),
          .month = static_cast<int32_t>((month + 2) % 12 + 1),
          .day = static_cast<int32_t>(day_of_year - (153 * month + 2) / 5 + 1)};
}

int64_t ToProleptic(int64_t days) {
  return days >= kFirstGregorianDay ? days : DaysFromCivil(JulianFromDays(days));
}

int64_t ToHybrid(int64_t days) {
  return days >= kFirstGregorianDay ? days : DaysFromJulian(CivilFromDays(days));
}

Int128 RebaseDay(Int128 timestamp, int64_t (*rebase)(int64_t)) {
  if (timestamp >= MidnightOf(kFirstGregorianDay)) return timestamp;
  // Keeps the calendar arithmetic in range whatever a damaged file holds.
  if (timestamp < MidnightOf(INT32_MIN)) return timestamp;
  const auto [days, nanos] = SplitNanos(timestamp, kNanosPerDay);
  return MidnightOf(rebase(days)) + nanos;
}

}  // namespace

int64_t AddMonths(int64_t days, int64_t months) {
  CivilDate date = CivilFromDays(days);
  const int64_t total = int64_t{date.year} * 12 + date.month - 1 + months;
  date.year = static_cast<int32_t>(FloorDivide(total, 12));
  date.month = static_cast<int32_t>(FloorModulo(total, 12)) + 1;
  date.day = std::min(date.day, DaysInMonth(date.year, date.month));
  return DaysFromCivil(date);
}

int32_t HybridToProlepticDays(int32_t days) { return static_cast<int32_t>(ToProleptic(days)); }
int32_t ProlepticToHybridDays(int32_t days) { return static_cast<int32_t>(ToHybrid(days)); }
Int128 HybridToProlepticNanos(Int128 timestamp) { return RebaseDay(timestamp, ToProleptic); }
Int128 ProlepticToHybridNanos(Int128 timestamp) { return RebaseDay(timestamp, ToHybrid); }

}  // namespace skep
