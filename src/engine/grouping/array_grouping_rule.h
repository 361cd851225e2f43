#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace skep {

// DuckDB groups without hashing only if the keys' bounds take 12 bits at most. This puts an
// ArrayGrouping in the place of a larger grouping, if its rows are enough to fill the arrays and
// those are sure to fit in memory. It must be the last rule, as others do not know the operator.
duckdb::OptimizerExtension ArrayGroupingRule();

}  // namespace skep
