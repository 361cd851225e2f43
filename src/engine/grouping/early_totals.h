#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace skep {

// For totals of a scanned table that are grouped by columns of the table that it is joined to. If
// its rows share few keys, they are totalled by key first, and the join meets each key once.
duckdb::OptimizerExtension EarlyTotalsRule();

}  // namespace skep
