#include "formats/serde/timestamp_formats.h"

#include "common/error.h"
#include "types/datetime_text.h"

namespace skep {

TimestampFormats::TimestampFormats(std::span<const std::string> patterns) {
  if (!patterns.empty()) throw Error(ErrorCode::kUnsupported, "timestamp.formats is not supported");
}

std::optional<Int128> TimestampFormats::Parse(std::string_view text) const {
  return ParseTimestamp(text);
}

}  // namespace skep
