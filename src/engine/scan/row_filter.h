#pragma once

#include <duckdb/planner/table_filter_state.hpp>
#include <vector>

#include "vector/physical.h"

namespace skep {

// One thread's copy of the static and run-time filters on one column.
class RowFilter {
 public:
  RowFilter(duckdb::ClientContext& context, const duckdb::TableFilter& filter, const Type& type);

  // Returns how many of the `count` rows pass. If some fail, `passed` lists the others, in order.
  idx_t Select(Vector& values, idx_t count, duckdb::SelectionVector& passed);
  bool Passes(const Value& value);

  // The work spent per row removed. Filters run in ascending order of it.
  double Rank() const;

 private:
  idx_t Evaluate(Vector& values, idx_t count, duckdb::SelectionVector& passed);
  // Whether `verdicts_` can answer for this vector's dictionary.
  bool JudgeDictionary(Vector& values, idx_t count);

  Type type_;
  duckdb::unique_ptr<duckdb::TableFilterState> state_;
  double cost_ = 1;
  double rows_seen_ = 1;
  double rows_passed_ = 0.5;

  std::string dictionary_id_;
  idx_t dictionary_rows_seen_ = 0;
  std::vector<uint8_t> verdicts_;  // one per entry; empty until that pays
};

}  // namespace skep
