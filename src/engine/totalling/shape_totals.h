#pragma once

#include <duckdb/execution/expression_executor.hpp>
#include <memory>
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
  // The one argument, for each entry of a column's dictionary.
  struct ByEntry {
    std::string dictionary;
    idx_t rows_met = 0;
    std::unique_ptr<Vector> arguments;
  };

  void Compute(const Vector& values, idx_t rows);
  bool KnowsEntries(ByEntry& known, const Vector& values, idx_t rows);

  RunningTotals totals_;
  std::vector<FreshEntries> fresh_;  // for each total, if repeated values do not change it
  std::vector<ByEntry> by_entry_;    // for each total, if its argument cannot fail
  duckdb::ExpressionExecutor executor_;
  DataChunk column_;
  DataChunk arguments_;
};

}  // namespace skep
