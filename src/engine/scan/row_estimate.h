#pragma once

#include "engine/scan/scan_scope.h"

namespace skep {

// The share of the scope's rows that pass the conditions which the scan tests rows by. With
// `may_read` it is measured on some rows of a local table; otherwise it is a guess.
double PassingShare(duckdb::ClientContext& context, ScanScope& scope, bool may_read);

// Tests a batch of these columns, in their order, from anywhere in a local table and without
// its conditions. False if there is none.
bool HoldsForSampleBatch(duckdb::ClientContext& context, ScanScope& scope,
                         const std::set<size_t>& columns,
                         const std::function<bool(const DataChunk&)>& test);

}  // namespace skep
