#pragma once

#include <optional>
#include <string_view>

#include "types/time_zone.h"
#include "types/value.h"

namespace skep {

// What Hive and Spark record of their timestamps, in Parquet's footer and in Avro's header alike.
inline constexpr std::string_view kWriterZoneKey = "writer.time.zone";
inline constexpr std::string_view kLegacyZoneKey = "writer.zone.conversion.legacy";
inline constexpr std::string_view kSparkVersionKey = "org.apache.spark.version";
inline constexpr std::string_view kSparkLegacyDateTimeKey = "org.apache.spark.legacyDateTime";
inline constexpr std::string_view kSparkZoneKey = "org.apache.spark.timeZone";

// Turns stored nanoseconds since 1970 into a TIMESTAMP or an instant.
struct TimestampRule {
  std::optional<TimeZone> wall_clock_zone;  // the stored instant is shown in this zone
  bool hybrid_calendar = false;
  bool legacy_offsets = false;                // of java.util.TimeZone
  std::optional<TimeZone> spark_rebase_zone;  // old Spark's hybrid calendar applies in this zone
  // Left to the decoder of an INT96: its day is rebased before its nanoseconds are added.
  bool hybrid_day_before_carry = false;

  bool ChangesNothing() const { return !wall_clock_zone && !hybrid_calendar && !spark_rebase_zone; }
  // Whether Apply is the identity from `stored` on.
  bool KeepsFrom(Int128 stored) const { return !wall_clock_zone && stored >= kStartOf1900; }
  Int128 Apply(Int128 stored) const;

  static constexpr Int128 kStartOf1900 = Int128{-2'208'988'800} * 1'000'000'000;
};

inline std::optional<TimeZone> UnlessUtc(const TimeZone& zone) {
  return zone.IsUtc() ? std::nullopt : std::optional(zone);
}

}  // namespace skep
