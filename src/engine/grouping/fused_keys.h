#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace skep {

// DuckDB looks up each entry of a dictionary only once, but only if that is the whole key. So this
// fuses the text keys of a grouping into one, where they come from a scan with small dictionaries.
duckdb::OptimizerExtension FusedKeysRule();

}  // namespace skep
