#include "engine/grouping/early_totals.h"

#include <duckdb/function/builtin_function_lookup.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "engine/grouping/key_slots.h"
#include "engine/grouping/plain_grouping.h"
#include "engine/scan/scan_function.h"
#include "engine/scan/scan_scope.h"
#include "engine/totals.h"

namespace skep {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::BoundColumnRefExpression;
using duckdb::ClientContext;
using duckdb::ColumnBinding;
using duckdb::Expression;
using duckdb::JoinType;
using duckdb::LogicalAggregate;
using duckdb::LogicalComparisonJoin;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::make_uniq;
using duckdb::ProjectionIndex;
using Owned = duckdb::unique_ptr<Expression>;

constexpr idx_t kLeastRows = 50'000;
constexpr idx_t kLeastRowsPerKey = 6;
// The grouping must be small, and the join's table not so much smaller that it is quick to probe.
constexpr idx_t kMostKeys = 1'000'000;
constexpr idx_t kMostKeysPerBuilt = 4;
// A join that drops more rows does better to drop them in the scan.
constexpr idx_t kMostRowsPerJoined = 2;

bool IsProjection(const LogicalOperator& node) {
  return node.type == LogicalOperatorType::LOGICAL_PROJECTION;
}

LogicalOperator& BelowProjections(LogicalOperator& node) {
  return IsProjection(node) ? BelowProjections(*node.children[0]) : node;
}

// The column of BelowProjections(rows) that an expression over `rows` just repeats.
std::optional<ColumnBinding> Origin(const Expression& value, const LogicalOperator& rows) {
  if (value.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return {};
  const ColumnBinding column = value.Cast<BoundColumnRefExpression>().Binding();
  return IsProjection(rows) ? Origin(*rows.expressions.at(column.column_index), *rows.children[0])
                            : column;
}

// The bounds of a key that comes straight from a scan's files, or null. On a partition column, the
// join does better to prune the scan.
duckdb::unique_ptr<duckdb::BaseStatistics> ScannedKey(ClientContext& context, const Expression& key,
                                                      LogicalOperator& rows) {
  const std::optional<ColumnBinding> binding = Origin(key, rows);
  LogicalOperator& source = BelowProjections(rows);
  if (!binding || source.type != LogicalOperatorType::LOGICAL_GET) return nullptr;
  auto& scan = source.Cast<duckdb::LogicalGet>();
  if (ScopeOf(scan) == nullptr) return nullptr;
  const idx_t column = scan.GetColumnIndex(*binding).GetPrimaryIndex();
  if (ScopeOf(scan)->table()->PartitionPosition(column)) return nullptr;
  return scan.function.statistics(context, scan.bind_data.get(), column);
}

// The function that gives a total from its parts, or null.
const char* MergerOf(const BoundAggregateExpression& total) {
  // A ROLLUP starts from totals that give their states. Those of texts cannot be spilled.
  if (total.StateExportMode() != duckdb::AggregateStateExportMode::NONE ||
      !duckdb::TypeIsConstantSize(total.GetReturnType().InternalType())) {
    return nullptr;
  }
  const duckdb::Identifier& name = total.Function().GetName();
  if (name == "count" || name == "count_star") return kSumOfCountsFunction;
  for (const char* same : {"sum", "min", "max"}) {
    if (name == same) return same;
  }
  return nullptr;
}

class EarlyTotals {
 public:
  EarlyTotals(duckdb::OptimizerExtensionInput& input, LogicalAggregate& grouping,
              LogicalComparisonJoin& join)
      : context_(input.context),
        binder_(input.optimizer.binder),
        grouping_(grouping),
        join_(join),
        scanned_(join.children[0]->GetColumnBindings()) {}

  void Try() {
    const auto uses_scanned = [&](const Owned& key) { return UsesScanned(*key, Joined()); };
    if (!IsPlain(grouping_) || std::ranges::any_of(grouping_.groups, uses_scanned)) return;
    duckdb::unique_ptr<LogicalAggregate> early = ByKey();
    const auto add_part = [&](const Owned& total) { return AddPart(*total, *early); };
    if (!early || !std::ranges::all_of(grouping_.expressions, add_part)) return;

    ForgetScanned(Joined());
    for (size_t i = 0; i < grouping_.expressions.size(); ++i) {
      Owned part = make_uniq<BoundColumnRefExpression>(
          early->expressions[i]->GetReturnType(),
          ColumnBinding(early->aggregate_index, ProjectionIndex(i)));
      grouping_.expressions[i] =
          Merged(*grouping_.expressions[i], Raise(std::move(part), Joined()));
    }
    join_.conditions[0].LeftReference() = make_uniq<BoundColumnRefExpression>(
        early->groups[0]->GetReturnType(), ColumnBinding(early->group_index, ProjectionIndex(0)));
    join_.left_projection_map.clear();
    early->children.push_back(std::move(join_.children[0]));
    join_.children[0] = std::move(early);
  }

 private:
  LogicalOperator& Joined() { return *grouping_.children[0]; }

  bool UsesScanned(const Expression& value, const LogicalOperator& rows) const {
    bool found = false;
    duckdb::ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
        value, [&](const auto& reference) {
          const ColumnBinding column = reference.Binding();
          found |= IsProjection(rows)
                       ? UsesScanned(*rows.expressions.at(column.column_index), *rows.children[0])
                       : std::ranges::count(scanned_, column) > 0;
        });
    return found || value.IsVolatile();
  }

  // A grouping of the scanned side, without totals or input. Null if it would not pay.
  duckdb::unique_ptr<LogicalAggregate> ByKey() {
    const idx_t rows = join_.children[0]->EstimateCardinality(context_);
    const bool filters_scan = join_.filter_pushdown && !join_.filter_pushdown->probe_info.empty() &&
                              join_.filter_pushdown->build_side_has_filter;
    if (rows < kLeastRows || filters_scan ||
        rows > kMostRowsPerJoined * join_.EstimateCardinality(context_)) {
      return nullptr;
    }
    const Expression& key = join_.conditions[0].GetLHS();
    auto early = make_uniq<LogicalAggregate>(binder_.GenerateTableIndex(),
                                             binder_.GenerateTableIndex(), duckdb::vector<Owned>());
    early->groups.push_back(key.Copy());
    early->group_stats.push_back(ScannedKey(context_, key, *join_.children[0]));
    const std::optional<KeySlots> slots =
        early->group_stats[0] ? KeySlots::Of(*early) : std::nullopt;
    const idx_t built = join_.children[1]->EstimateCardinality(context_);
    if (!slots || slots->count() >
                      std::min({kMostKeys, rows / kLeastRowsPerKey, kMostKeysPerBuilt * built})) {
      return nullptr;
    }
    early->SetEstimatedCardinality(slots->count());
    return early;
  }

  bool AddPart(const Expression& total, LogicalAggregate& early) {
    if (MergerOf(total.Cast<BoundAggregateExpression>()) == nullptr) return false;
    Owned& part = early.expressions.emplace_back(total.Copy());
    for (Owned& argument : part->Cast<BoundAggregateExpression>().GetChildrenMutable()) {
      const std::optional<ColumnBinding> column = Origin(*argument, Joined());
      if (!column || std::ranges::count(scanned_, *column) == 0) return false;
      argument = make_uniq<BoundColumnRefExpression>(argument->GetReturnType(), *column);
    }
    return true;
  }

  // Only the totals used those columns. The others keep their positions.
  void ForgetScanned(LogicalOperator& rows) const {
    if (!IsProjection(rows)) return;
    for (Owned& value : rows.expressions) {
      if (!UsesScanned(*value, *rows.children[0])) continue;
      value = make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(value->GetReturnType()));
    }
    ForgetScanned(*rows.children[0]);
  }

  // Passes a column of the join up through the projections.
  static Owned Raise(Owned column, LogicalOperator& rows) {
    if (!IsProjection(rows)) return column;
    const Owned& added = rows.expressions.emplace_back(Raise(std::move(column), *rows.children[0]));
    return make_uniq<BoundColumnRefExpression>(
        added->GetReturnType(), ColumnBinding(rows.Cast<duckdb::LogicalProjection>().table_index,
                                              ProjectionIndex(rows.expressions.size() - 1)));
  }

  Owned Merged(const Expression& expression, Owned part) {
    const auto& total = expression.Cast<BoundAggregateExpression>();
    // A row of an outer join that has no scanned part is still a row.
    if (total.GetChildren().empty()) {
      auto rows = make_uniq<duckdb::BoundOperatorExpression>(
          duckdb::ExpressionType::OPERATOR_COALESCE, part->GetReturnType());
      rows->GetChildrenMutable().push_back(std::move(part));
      rows->GetChildrenMutable().push_back(
          make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BIGINT(1)));
      part = std::move(rows);
    }
    auto merger = duckdb::GetBuiltinAggregateFunction(context_, duckdb::Identifier(MergerOf(total)),
                                                      {part->GetReturnType()});
    duckdb::vector<Owned> arguments;
    arguments.push_back(std::move(part));
    return duckdb::FunctionBinder(context_).BindAggregateFunction(std::move(merger),
                                                                  std::move(arguments));
  }

  ClientContext& context_;
  duckdb::Binder& binder_;
  LogicalAggregate& grouping_;
  LogicalComparisonJoin& join_;
  duckdb::vector<ColumnBinding> scanned_;
};

bool IsOnOneKey(const LogicalComparisonJoin& join) {
  const JoinType type = join.join_type;
  return (type == JoinType::INNER || type == JoinType::LEFT || type == JoinType::RIGHT) &&
         join.conditions.size() == 1 && join.conditions[0].IsComparison() &&
         join.conditions[0].GetComparisonType() == duckdb::ExpressionType::COMPARE_EQUAL;
}

void Rewrite(duckdb::OptimizerExtensionInput& input, LogicalOperator& node) {
  for (const auto& child : node.children) Rewrite(input, *child);
  if (node.type != LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  LogicalOperator& source = BelowProjections(*node.children[0]);
  if (source.type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  auto& join = source.Cast<LogicalComparisonJoin>();
  if (IsOnOneKey(join)) EarlyTotals(input, node.Cast<LogicalAggregate>(), join).Try();
}

}  // namespace

duckdb::OptimizerExtension EarlyTotalsRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                              duckdb::unique_ptr<LogicalOperator>& plan) { Rewrite(input, *plan); };
  return rule;
}

}  // namespace skep
