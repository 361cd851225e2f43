#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/value.h"

namespace skep {

// The patterns of the `timestamp.formats` property (Hive's TimestampParser).
class TimestampFormats {
 public:
  explicit TimestampFormats(std::span<const std::string> patterns);

  // Tries each pattern in turn, and then the default form.
  std::optional<Int128> Parse(std::string_view text) const;
};

}  // namespace skep
