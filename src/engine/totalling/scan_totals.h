#pragma once

#include <deque>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/scan/column_taker.h"
#include "engine/totalling/extreme.h"
#include "engine/totalling/total_shapes.h"

namespace skep {

// Totals that a scan works out itself, a column at a time, while that is in the processor's cache.
// It does without values that cannot change a min or max, and counts those that are never NULL.
class ScanTotals final : public ColumnTaker {
 public:
  // `statement` is DuckDB's tree of `shapes.aggregate`.
  ScanTotals(duckdb::ClientContext& context, duckdb::SQLStatement& statement,
             const TotalShapes& shapes);

  const std::vector<size_t>& columns() const override { return columns_; }
  Thread& StartThread() override;

  // Once the scan has ended: the query's `count` totals.
  Row Results(size_t count, int64_t rows);

 private:
  class Adder;
  struct Place {
    size_t total = 0;
    size_t shape = 0;
    size_t in_shape = 0;
    Extreme* extreme = nullptr;  // if it is one, and its column heeds statistics
  };
  struct Shape {
    duckdb::unique_ptr<duckdb::Expression> total;  // its column is reference 0
    Type type;
    bool is_extreme = false;
    size_t uses = 0;
  };

  void AddColumn(std::span<const TotalShapes::Use> uses, const plan::Aggregate& shapes);

  duckdb::ClientContext& context_;
  std::vector<Shape> shapes_;
  std::vector<size_t> columns_;
  std::vector<std::vector<Place>> places_;  // of the totals of each of `columns_`
  std::vector<bool> heeds_statistics_;  // by column: whether all its totals are bounded or counts
  std::deque<Extreme> extremes_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Adder>> adders_;
};

// The rows that a scan hands to QueryState::taker must be just those that the query counts. If a
// condition is left above the scan, this makes a plan that gives no row at all.
duckdb::OptimizerExtension TakenRowsRule();

}  // namespace skep
