#include "engine/grouping/fused_keys.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "engine/grouping/key_fuser.h"
#include "engine/grouping/plain_grouping.h"
#include "engine/inserted_call.h"
#include "engine/query_state.h"
#include "engine/redirected_columns.h"
#include "engine/scan/row_estimate.h"
#include "engine/scan/scan_function.h"

namespace skep {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ClientContext;
using duckdb::ColumnBinding;
using duckdb::LogicalAggregate;
using duckdb::LogicalType;
using duckdb::make_uniq;
using duckdb::ProjectionIndex;
using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;
using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;

// With fewer, to look at the dictionaries costs more than it can gain.
constexpr idx_t kLeastRows = 1'000'000;

bool HasSmallDictionaries(ClientContext& context, LogicalAggregate& grouping) {
  duckdb::LogicalOperator& rows = *grouping.children[0];
  const duckdb::LogicalGet* const scan = ScanUnder(rows);
  if (scan == nullptr || grouping.groups.size() < 2 || !IsPlain(grouping)) return false;
  std::set<size_t> columns;
  for (const auto& key : grouping.groups) {
    const std::optional<size_t> column = ScannedColumn(*key, rows);
    if (key->GetReturnType() != LogicalType::BLOB || !column || !columns.insert(*column).second) {
      return false;
    }
  }
  if (rows.EstimateCardinality(context) < kLeastRows) return false;
  return HoldsForSampleBatch(context, *ScopeOf(*scan), columns, [](const DataChunk& keys) {
    return KeyFuser::CombinationsOf(keys) <= KeyFuser::kFewCombinations;
  });
}

// The grouping's columns as they were, from those that it has now.
Expressions Unfused(const LogicalAggregate& grouping, size_t key_count) {
  Expressions columns;
  for (size_t i = 0; i < key_count; ++i) {
    Expressions fused;
    fused.push_back(make_uniq<BoundColumnRefExpression>(
        LogicalType::BLOB, ColumnBinding(grouping.group_index, ProjectionIndex(0))));
    columns.push_back(InsertedCall(std::move(fused), LogicalType::BLOB, [i](ClientContext&) {
      return [i](DataChunk& keys, Vector& key) {
        KeyFuser::Extract(keys.data[0], keys.size(), i, key);
      };
    }));
  }
  for (size_t i = 0; i < grouping.expressions.size(); ++i) {
    columns.push_back(make_uniq<BoundColumnRefExpression>(
        grouping.expressions[i]->GetReturnType(),
        ColumnBinding(grouping.aggregate_index, ProjectionIndex(i))));
  }
  return columns;
}

void Rewrite(duckdb::OptimizerExtensionInput& input, Plan& root, Plan& node) {
  for (Plan& child : node->children) Rewrite(input, root, child);
  if (node->type != duckdb::LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& grouping = node->Cast<LogicalAggregate>();
  if (!HasSmallDictionaries(input.context, grouping)) return;

  const duckdb::vector<ColumnBinding> outputs = node->GetColumnBindings();
  Plan projection = make_uniq<duckdb::LogicalProjection>(
      input.optimizer.binder.GenerateTableIndex(), Unfused(grouping, grouping.groups.size()));
  Expressions keys = std::exchange(grouping.groups, {});
  grouping.groups.push_back(InsertedCall(std::move(keys), LogicalType::BLOB, [](ClientContext&) {
    return [fuser = KeyFuser()](DataChunk& parts, Vector& key) mutable { fuser.Fuse(parts, key); };
  }));
  grouping.grouping_sets = {{ProjectionIndex(0)}};
  grouping.group_stats.clear();
  grouping.group_stats.emplace_back();
  projection->SetEstimatedCardinality(node->EstimateCardinality(input.context));
  projection->children.push_back(std::move(node));
  node = std::move(projection);

  RedirectColumns(*root, outputs, *node);
}

}  // namespace

duckdb::OptimizerExtension FusedKeysRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    QueryState::Of(input.context).Guard([&] { Rewrite(input, plan, plan); });
  };
  return rule;
}

}  // namespace skep
