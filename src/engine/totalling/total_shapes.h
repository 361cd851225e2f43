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

// The totals of a query without groups that gain from being worked out in the scan: extremes, or
// many of any kind, each of one column. Those that differ only in their column have one shape, so
// DuckDB need not plan each.
struct TotalShapes {
  struct Use {
    size_t total = 0;  // among the query's
    size_t shape = 0;
  };

  // Nothing if the node is not such an aggregate, of a table's rows that may be filtered.
  static std::optional<TotalShapes> Of(const plan::Node& node);

  // It has one total for each shape, of columns of NULLs.
  plan::NodePtr aggregate;
  // By column of the table. The totals that are not here count the rows.
  std::map<size_t, std::vector<Use>> uses;
};

}  // namespace skep
