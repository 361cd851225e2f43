#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/settings.h"
#include "common/strings.h"
#include "formats/timestamp_rule.h"

// What a file's dates and timestamps mean, which depends on who wrote it.
namespace skep::parquet_format {

inline constexpr int64_t kJulianDayOf1970 = 2'440'588;

// Keys of the footer (Hive's DataWritableWriteSupport and Spark's ParquetWriteSupport).
inline constexpr std::string_view kProlepticKey = "writer.date.proleptic";
inline constexpr std::string_view kSparkLegacyInt96Key = "org.apache.spark.legacyINT96";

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
  bool from_skep_;
  std::optional<std::string_view> spark_version_;
};

}  // namespace skep::parquet_format
