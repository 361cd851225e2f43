#pragma once

#include <algorithm>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>

namespace skep {

// Whether it has one set of keys, and totals that can be merged, without DISTINCT, filter or order.
inline bool IsPlain(const duckdb::LogicalAggregate& grouping) {
  return grouping.grouping_sets.size() <= 1 && grouping.grouping_functions.empty() &&
         std::ranges::all_of(grouping.expressions, [](const auto& expression) {
           const auto& total = expression->template Cast<duckdb::BoundAggregateExpression>();
           return !total.IsDistinct() && !total.GetFilter() && !total.GetOrderBys() &&
                  total.Function().HasStateCombineCallback();
         });
}

}  // namespace skep
