#pragma once

#include <duckdb/execution/expression_executor.hpp>
#include <vector>

#include "engine/totalling/fresh_entries.h"
#include "engine/totalling/running_totals.h"

namespace skep {

// One thread's totals of one shape, which it computes from their columns.
class ShapeTotals {
 public:
  // The column is reference 0 in `shape`. `is_extreme` says that it is the column's min or max.
  ShapeTotals(duckdb::ClientContext& context, const duckdb::BoundAggregateExpression& shape,
              size_t count, bool is_extreme);

  RunningTotals& totals() { return totals_; }
  void Add(size_t total, Vector& values, idx_t rows);

 private:
  void AddComputed(size_t total, const Vector& values, idx_t rows);

  RunningTotals totals_;
  std::vector<FreshEntries> fresh_;  // for each total, if repeated values do not change it
  duckdb::ExpressionExecutor executor_;
  DataChunk column_;
  DataChunk arguments_;
};

}  // namespace skep
