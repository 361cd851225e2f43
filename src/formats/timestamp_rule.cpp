#include "formats/timestamp_rule.h"

#include <algorithm>

#include "types/calendar.h"

namespace skep {
namespace {

// java.util.TimeZone knows no local mean time: before 1900 it uses today's standard offset.
Int128 LegacyWallClock(Int128 instant, const TimeZone& zone) {
  constexpr int64_t kJanuary = DaysFromCivil({2036, 1, 15}) * kSecondsPerDay;
  constexpr int64_t kJuly = DaysFromCivil({2036, 7, 15}) * kSecondsPerDay;
  return instant +
         Int128{std::min(zone.OffsetAt(kJanuary), zone.OffsetAt(kJuly))} * kNanosPerSecond;
}

}  // namespace

Int128 TimestampRule::Apply(Int128 stored) const {
  if (stored < kStartOf1900) {
    if (spark_rebase_zone) {  // Spark's RebaseDateTime keeps the wall clock
      stored = spark_rebase_zone->ToInstant(
          HybridToProlepticNanos(LegacyWallClock(stored, *spark_rebase_zone)));
    } else if (legacy_offsets && wall_clock_zone) {
      stored = LegacyWallClock(stored, *wall_clock_zone);
      return hybrid_calendar ? HybridToProlepticNanos(stored) : stored;
    } else if (hybrid_calendar) {
      stored = HybridToProlepticNanos(stored);
    }
  }
  return wall_clock_zone ? wall_clock_zone->ToWallClock(stored) : stored;
}

}  // namespace skep
