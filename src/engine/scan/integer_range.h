#pragma once

#include <optional>

#include "vector/physical.h"

namespace skep {

// Bounds on a column that is stored as integers of up to 64 bits, tested in one pass. DuckDB takes
// a slower one for each bound.
class IntegerRange {
 public:
  // Nothing unless the condition is just that, and some value can pass.
  static std::optional<IntegerRange> Of(const duckdb::Expression& condition);

  // Lists the rows of a flat vector that pass, and returns their number.
  idx_t Select(const Vector& values, idx_t count, duckdb::SelectionVector& passed) const;

 private:
  bool Restrict(const duckdb::Expression& condition);

  Int128 low_ = INT64_MIN;
  Int128 high_ = INT64_MAX;
  bool is_wide_ = false;
};

}  // namespace skep
