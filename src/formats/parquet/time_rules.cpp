#include "formats/parquet/time_rules.h"

#include "types/number_text.h"

namespace skep::parquet_format {

TimeRules::TimeRules(const std::string& created_by, const Properties& footer,
                     const Settings& settings, TimeZone session_zone)
    : footer_(footer),
      settings_(settings),
      session_zone_(std::move(session_zone)),
      from_parquet_mr_(created_by.starts_with("parquet-mr")),
      from_skep_(created_by.starts_with("skep ")),
      spark_version_(Lookup(footer, kSparkVersionKey)) {}

bool TimeRules::IsLegacySpark(std::string_view version, std::string_view key) const {
  // Compared as text, as in Spark's DataSourceUtils.
  return spark_version_ && (*spark_version_ < version || footer_.contains(key));
}

TimeZone TimeRules::ZoneAt(std::string_view key) const {
  const auto name = Lookup(footer_, key);
  return name ? TimeZone::Named(*name) : session_zone_;
}

std::optional<bool> TimeRules::FlagAt(std::string_view key) const {
  const auto text = Lookup(footer_, key);
  return text ? ParseBoolean(*text) : std::nullopt;
}

bool TimeRules::HasHybridDates() const {
  if (const auto proleptic = FlagAt(kProlepticKey)) return !*proleptic;
  if (spark_version_) return IsLegacySpark("3.0.0", kSparkLegacyDateTimeKey);
  // Only writers on the JVM ever used the hybrid calendar.
  return !settings_.GetBool("hive.parquet.date.proleptic.gregorian.default", !from_parquet_mr_);
}

// Hive's ETypeConverter and NanoTimeUtils.
TimestampRule TimeRules::ForInt96(bool as_instant) const {
  if (from_skep_) return {.hybrid_day_before_carry = footer_.contains(kSparkLegacyInt96Key)};
  TimestampRule rule;
  if (IsLegacySpark("3.1.0", kSparkLegacyInt96Key)) {
    rule.spark_rebase_zone = ZoneAt(kSparkZoneKey);
  }
  if (as_instant) return rule;
  if (from_parquet_mr_ || !settings_.GetBool("hive.parquet.timestamp.skip.conversion", true)) {
    rule.wall_clock_zone = UnlessUtc(ZoneAt(kWriterZoneKey));
  }
  if (spark_version_) return rule;
  // Hive's Julian day numbers follow the hybrid calendar, whatever the footer says of dates.
  rule.hybrid_calendar = from_parquet_mr_;
  rule.legacy_offsets =
      FlagAt(kLegacyZoneKey)
          .value_or(!footer_.contains(kWriterZoneKey) &&
                    settings_.GetBool("hive.parquet.timestamp.legacy.conversion.enabled", true));
  return rule;
}

// Hive's ParquetTimestampUtils.
TimestampRule TimeRules::ForInt64(bool adjusted_to_utc, bool as_instant) const {
  TimestampRule rule;
  if (!adjusted_to_utc) return rule;
  if (IsLegacySpark("3.0.0", kSparkLegacyDateTimeKey)) {
    rule.spark_rebase_zone = ZoneAt(kSparkZoneKey);
  }
  if (!as_instant) rule.wall_clock_zone = UnlessUtc(session_zone_);
  return rule;
}

}  // namespace skep::parquet_format
