#include "formats/avro/time_rules.h"

#include "common/properties.h"
#include "types/calendar.h"

namespace skep::avro_format {

TimeRules::TimeRules(const Properties& header, const FormatOptions& options) {
  const Properties& settings = options.properties;
  const auto zone = Lookup(header, kWriterZoneKey);
  if (zone) {
    rule_.wall_clock_zone = UnlessUtc(TimeZone::Named(*zone));
  } else if (!IsTrue(settings, "hive.avro.timestamp.skip.conversion")) {
    rule_.wall_clock_zone = UnlessUtc(options.zone);
  }
  if (const auto spark = Lookup(header, kSparkVersionKey)) {
    hybrid_ = *spark < "3.0.0" || header.contains(kSparkLegacyDateTimeKey);
    const auto spark_zone = Lookup(header, kSparkZoneKey);
    if (hybrid_) rule_.spark_rebase_zone = spark_zone ? TimeZone::Named(*spark_zone) : options.zone;
    return;
  }
  calendar_is_stated_ = header.contains(kProlepticKey);
  hybrid_ =
      !IsTrue(header, kProlepticKey, IsTrue(settings, "hive.avro.proleptic.gregorian.default"));
  rule_.hybrid_calendar = hybrid_;
  rule_.legacy_offsets =
      IsTrue(header, kLegacyZoneKey,
             !zone && IsTrue(settings, "hive.avro.timestamp.legacy.conversion.enabled", true));
}

TimestampRule TimeRules::ForTimestamps(const Node& unit) const {
  if (unit.is_local) return {};
  // Hive writes only milliseconds, so its old habits do not apply to finer units.
  if (unit.nanos_per_unit == kNanosPerMilli || calendar_is_stated_) return rule_;
  return {.wall_clock_zone = rule_.wall_clock_zone, .spark_rebase_zone = rule_.spark_rebase_zone};
}

}  // namespace skep::avro_format
