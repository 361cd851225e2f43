#pragma once

#include "vector/physical.h"

// The accumulators for which DuckDB's own do not give Hive's answers.
namespace skep {

// The sum of 128-bit integers. It is NULL if the total does not fit, where DuckDB's own fails as
// soon as any running total does not.
inline constexpr const char* kWideSumFunction = "skep_wide_sum";

// Variances by Hive's recurrence, which rounds differently from DuckDB's.
inline constexpr const char* kPopulationVarianceFunction = "skep_var_pop";
inline constexpr const char* kSampleVarianceFunction = "skep_var_samp";
// The same with the digits that sums of squares give, where those are right.
inline constexpr const char* kPopulationSquaresFunction = "skep_var_pop_of_squares";
inline constexpr const char* kSampleSquaresFunction = "skep_var_samp_of_squares";

// Counts different hashes: exactly up to 16,384, and then within about 1%. DuckDB's own estimate is
// off by about 13%, and not exact even for a few values.
inline constexpr const char* kDistinctHashesFunction = "skep_distinct_hashes";

// A BIGINT, and 0 of no values.
inline constexpr const char* kSumOfCountsFunction = "skep_sum_of_counts";

// All but the last two also come with the endings of plan/partial_totals.h.
std::vector<duckdb::AggregateFunction> TotalFunctions();

}  // namespace skep
