#pragma once

#include <duckdb/planner/logical_operator.hpp>
#include <functional>

#include "vector/kernel.h"

// For a plan that is optimized already, and can then no longer be copied. Each thread calls `start`
// once.
namespace skep {

using StartBody = std::function<Kernel::Body(duckdb::ClientContext&)>;

duckdb::unique_ptr<duckdb::Expression> InsertedCall(
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments,
    const duckdb::LogicalType& result, StartBody start);

// Puts a filter over `rows`. The body writes for each row whether it is kept.
void InsertFilter(duckdb::unique_ptr<duckdb::LogicalOperator>& rows,
                  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments,
                  StartBody start);

}  // namespace skep
