#pragma once

#include "functions/function.h"

namespace skep {

// `+` (sign 1) and `-` (sign -1) where an operand is a date, a timestamp or an interval.
Binding BindTemporalSum(const Call& call, int sign);

}  // namespace skep
