#pragma once

#include <string>
#include <vector>

#include "engine/query_state.h"

namespace duckdb {
class ProfilingNode;
}

namespace skep {

// The operators that ran as an indented tree, with their rows and time and what each scan skipped.
// To count that, it lists the whole of each table.
std::vector<std::string> DescribeMeasuredPlan(const duckdb::ProfilingNode& root,
                                              const QueryState& state);

}  // namespace skep
