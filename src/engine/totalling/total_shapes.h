#pragma once

#include <map>
#include <optional>
#include <vector>

#include "plan/node.h"

namespace skep {

// Whether it is the min or max of a column as it is.
bool IsExtreme(const plan::Total& total);
// Whether also the bounds in a file's statistics are in its order.
bool IsBounded(const plan::Total& total);
// Whether it counts the values of a column as it is.
bool IsPlainCount(const plan::Total& total);

// The totals of a query without groups that gain from being worked out in the scan: only extremes,
// or many of a few kinds, each of one column. Those that differ only in their column have one
// shape, so DuckDB need not plan each.
struct TotalShapes {
  struct Use {
    size_t total = 0;  // among the query's
    size_t shape = 0;
  };

  // Nothing unless the query is a SELECT list over such an aggregate, of a table's rows.
  static std::optional<TotalShapes> Of(const plan::Node& query);

  // It has one total for each shape, of columns of NULLs.
  plan::NodePtr aggregate;
  // By column of the table. The totals that are not here count the rows.
  std::map<size_t, std::vector<Use>> uses;
};

}  // namespace skep
