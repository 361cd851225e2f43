#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/settings.h"
#include "common/strings.h"
#include "types/time_zone.h"
#include "types/value.h"

// What a file's dates and timestamps mean, which depends on who wrote it.
namespace skep::parquet_format {

inline constexpr int64_t kJulianDayOf1970 = 2'440'588;

// Keys of the footer (Hive's DataWritableWriteSupport).
inline constexpr std::string_view kWriterZoneKey = "writer.time.zone";
inline constexpr std::string_view kProlepticKey = "writer.date.proleptic";
inline constexpr std::string_view kLegacyZoneKey = "writer.zone.conversion.legacy";

// Turns stored nanoseconds since 1970 into a TIMESTAMP or an instant.
struct TimestampRule {
  std::optional<TimeZone> wall_clock_zone;  // the stored instant is shown in this zone
  bool hybrid_calendar = false;
  bool legacy_offsets = false;                // of java.util.TimeZone
  std::optional<TimeZone> spark_rebase_zone;  // old Spark's hybrid calendar applies in this zone

  bool ChangesNothing() const { return !wall_clock_zone && !hybrid_calendar && !spark_rebase_zone; }
  // Whether Apply is the identity from `stored` on.
  bool KeepsFrom(Int128 stored) const { return !wall_clock_zone && stored >= kStartOf1900; }
  Int128 Apply(Int128 stored) const;

  static constexpr Int128 kStartOf1900 = Int128{-2'208'988'800} * 1'000'000'000;
};

class TimeRules {
 public:
  TimeRules(const std::string& created_by, const Properties& footer, const Settings& settings,
            TimeZone session_zone);

  bool HasHybridDates() const;
  TimestampRule ForInt96(bool as_instant) const;
  TimestampRule ForInt64(bool adjusted_to_utc, bool as_instant) const;

 private:
  // Whether Spark wrote the file in the hybrid calendar: before `version`, or saying so with `key`.
  bool IsLegacySpark(std::string_view version, std::string_view key) const;
  TimeZone ZoneAt(std::string_view key) const;
  std::optional<bool> FlagAt(std::string_view key) const;

  const Properties& footer_;
  const Settings& settings_;
  TimeZone session_zone_;
  bool from_parquet_mr_;
  std::optional<std::string_view> spark_version_;
};

}  // namespace skep::parquet_format
