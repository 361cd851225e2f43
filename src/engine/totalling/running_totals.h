#pragma once

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <span>
#include <vector>

#include "vector/physical.h"

namespace skep {

// Any number of totals of one shape, by DuckDB's own function for it. For one thread.
class RunningTotals {
 public:
  // `shape` must outlive it.
  RunningTotals(const duckdb::BoundAggregateExpression& shape, size_t count,
                duckdb::Allocator& allocator);
  ~RunningTotals();
  RunningTotals(const RunningTotals&) = delete;
  RunningTotals& operator=(const RunningTotals&) = delete;

  void Add(size_t total, std::span<Vector> arguments, idx_t rows);
  // `other` must then live as long as this does.
  void Absorb(RunningTotals& other);
  Value Result(size_t total, const Type& type);

 private:
  duckdb::data_ptr_t StateOf(size_t total) const { return states_ + (total * width_); }
  // A vector that has the address of its state in each row.
  Vector& AddressOf(size_t total, idx_t rows = 1);
  // Adds all rows but the first to `rests_`, unless it returns false.
  bool AddRest(size_t total, const Vector& values, idx_t rows);

  const duckdb::BoundAggregateExpression& shape_;
  size_t count_;
  size_t width_;
  duckdb::ArenaAllocator memory_;
  duckdb::data_ptr_t states_;
  Vector addresses_{duckdb::LogicalType::POINTER};
  std::vector<Int128> rests_;  // by total, for a sum of integers: what its state has not been given
};

}  // namespace skep
