#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace skep {

// Gives a KeySieve to each join on integers that a large scan streams into, if it drops the rows
// without a match. No rule after it may copy the plan.
duckdb::OptimizerExtension JoinSieveRule();

}  // namespace skep
