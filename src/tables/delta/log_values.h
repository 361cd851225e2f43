#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

namespace skep::delta {

// A partition value or a bound, from the log's text for it. Unlike a CAST, it gives nullopt for
// text that only resembles a value. `zone` is that of a timestamp which names none.
std::optional<Value> ParseLogValue(std::string_view text, const Type& type, const TimeZone& zone);

// The log's text for a partition value, which is empty for NULL. Throws kInvalidValue for a value
// that would not read back as it is.
std::string PartitionValueText(const Value& value, const Field& column);

enum class Side : int8_t { kMin = -1, kMax = 1 };

// The JSON of a bound, which is rounded outwards. Empty if JSON has no text for it.
std::string BoundJson(const Value& bound, const Type& type, Side side);

// These throw kInvalidValue for a value that Delta's type cannot hold. `place` completes "in".
void RequireMicroseconds(Int128 nanos, std::string_view place);
void RequireUtf8(std::string_view text, std::string_view place);

}  // namespace skep::delta
