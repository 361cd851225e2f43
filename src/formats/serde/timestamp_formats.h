#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/strings.h"
#include "types/date_pattern.h"

namespace skep {

// The `timestamp.formats` property (Hive's TimestampParser). For one thread.
class TimestampFormats {
 public:
  // Throws kInvalidSetting for a pattern that Java would refuse.
  explicit TimestampFormats(const Properties& properties);

  // Tries each format in turn, and then the default form. A format keeps only milliseconds.
  std::optional<Int128> Parse(std::string_view text);

 private:
  bool takes_millis_ = false;
  std::vector<DatePattern> patterns_;
};

}  // namespace skep
