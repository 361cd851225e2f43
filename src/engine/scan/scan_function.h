#pragma once

#include "vector/physical.h"

namespace skep {

// skep_scan(n) reads the table of QueryState::scopes[n]. It is the one scan, for every kind of
// table and format.
inline constexpr const char* kScanFunction = "skep_scan";
duckdb::TableFunction ScanFunction();

}  // namespace skep
