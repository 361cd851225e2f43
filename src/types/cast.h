#pragma once

#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

namespace skep {

// Whether CastValue knows the pair. Nested types convert child by child, by position.
bool CanCast(const Type& from, const Type& to);

// Hive's CAST: NULL when the value does not convert.
Value CastValue(const Value& value, const Type& from, const Type& to, const TimeZone& zone);

}  // namespace skep
