#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace skep {

// A last step of DuckDB's optimizer. A join of two tables that are bucketed on its keys, and whose
// hash table would not fit in memory, becomes a row of joins of matching buckets, run one by one.
duckdb::OptimizerExtension BucketJoinRule();

}  // namespace skep
