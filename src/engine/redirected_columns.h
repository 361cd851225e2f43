#pragma once

#include <duckdb/optimizer/column_binding_replacer.hpp>
#include <duckdb/planner/logical_operator.hpp>

namespace skep {

// Makes the plan above `node` use its columns in place of the `former` ones at the same positions.
inline void RedirectColumns(duckdb::LogicalOperator& root,
                            const duckdb::vector<duckdb::ColumnBinding>& former,
                            duckdb::LogicalOperator& node) {
  duckdb::ColumnBindingReplacer replacer;
  replacer.AddReplacements(former, node.GetColumnBindings());
  replacer.stop_operator = &node;
  replacer.VisitOperator(root);
}

}  // namespace skep
