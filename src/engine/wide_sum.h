#pragma once

#include "vector/physical.h"

namespace skep {

// The sum of 128-bit integers. It is NULL if the total does not fit, where DuckDB's own fails as
// soon as any running total does not.
inline constexpr const char* kWideSumFunction = "skep_wide_sum";
duckdb::AggregateFunction WideSumFunction();

}  // namespace skep
