#pragma once

#include <string_view>

#include "formats/avro/schema.h"
#include "formats/file_format.h"
#include "formats/timestamp_rule.h"

namespace skep::avro_format {

inline constexpr std::string_view kProlepticKey = "writer.proleptic";

// What a file's dates and timestamps mean, by its header (Hive's AvroDeserializer).
class TimeRules {
 public:
  TimeRules(const Properties& header, const FormatOptions& options);

  bool HasHybridDates() const { return hybrid_; }
  // `unit` is the node that says what the numbers count.
  TimestampRule ForTimestamps(const Node& unit) const;

 private:
  TimestampRule rule_;
  bool hybrid_ = false;
  bool calendar_is_stated_ = false;
};

}  // namespace skep::avro_format
