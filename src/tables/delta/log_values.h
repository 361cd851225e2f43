#pragma once

#include <optional>
#include <string_view>

#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

namespace skep::delta {

// A partition value or a bound, from the log's text for it. Unlike a CAST, it gives nullopt for
// text that only resembles a value. `zone` is that of a timestamp which names none.
std::optional<Value> ParseLogValue(std::string_view text, const Type& type, const TimeZone& zone);

}  // namespace skep::delta
