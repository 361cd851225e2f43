#pragma once

#include "cluster/plan_walk.h"

// On one machine DuckDB moves filters and drops columns. It sees only one stage at a time, so a
// plan is brought into that shape before it is cut.
namespace skep::cluster {

// Gives each use of a WITH query a copy of it, unless its uses could then see different rows, or
// the plan would grow too large.
NodePtr InlineSharedQueries(const NodePtr& plan, ColumnMaker& columns);

// Moves conditions towards the scans. An inner join is left with plain conditions on its own
// columns, and a filter with either only such conditions or none.
NodePtr PushFilters(const NodePtr& plan);

// Leaves each node with the columns that are used above it. A scan keeps all of its own, and gets a
// filter right above it that has only the used ones, and a plain condition, which may be true.
NodePtr PruneColumns(const NodePtr& plan);

}  // namespace skep::cluster
