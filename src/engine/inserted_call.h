#pragma once

#include <duckdb/planner/logical_operator.hpp>
#include <functional>

#include "vector/physical.h"

namespace skep {

// Writes for each row of the arguments whether it is kept.
using RowVerdicts = std::function<void(DataChunk& arguments, Vector& keeps)>;

// Puts a filter over part of an optimized plan, which can then no longer be copied. Each thread
// calls `start` once.
void InsertFilter(duckdb::unique_ptr<duckdb::LogicalOperator>& rows,
                  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments,
                  std::function<RowVerdicts(duckdb::ClientContext&)> start);

}  // namespace skep
