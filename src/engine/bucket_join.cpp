#include "engine/bucket_join.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <numeric>

#include "engine/query_state.h"
#include "engine/redirected_columns.h"
#include "engine/scan/bucket_pruning.h"
#include "engine/scan/scan_function.h"
#include "engine/scan/scan_scope.h"
#include "tables/hive/buckets.h"

namespace skep {
namespace {

using duckdb::ClientContext;
using duckdb::JoinType;
using duckdb::LogicalComparisonJoin;
using duckdb::LogicalGet;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

// Of the query's memory: a hash table above the first share spills, and a pass aims at the second.
constexpr double kShareThatSpills = 0.6;
constexpr double kShareOfPass = 0.2;
// Each pass is a copy of the join in the plan.
constexpr int32_t kMostPasses = 512;
// A row's hash, its link and its slots; and a guess for what lies outside the row.
constexpr size_t kBytesPerEntry = 32;
constexpr size_t kBytesPerLongValue = 24;

// What the names of all the scan's files claim, with a count that divides each partition's.
std::optional<Bucketing> CommonBucketing(ClientContext& context, const LogicalGet& scan) {
  std::optional<Bucketing> common;
  for (const Split& split : ScopeOf(scan)->Splits(context)) {
    if (!split.bucketing) return std::nullopt;
    if (!common) common = *split.bucketing;
    if (split.bucketing->columns != common->columns) return std::nullopt;
    common->count = std::gcd(common->count, split.bucketing->count);
  }
  return common;
}

bool JoinsOnBuckets(LogicalComparisonJoin& join, const Bucketing& left, const Bucketing& right) {
  if (left.version != right.version ||
      !std::ranges::equal(left.types, right.types, {}, &Type::kind, &Type::kind)) {
    return false;
  }
  for (size_t i = 0; i < left.columns.size(); ++i) {
    if (std::ranges::none_of(join.conditions, [&](const duckdb::JoinCondition& condition) {
          return condition.IsComparison() &&
                 condition.GetComparisonType() == duckdb::ExpressionType::COMPARE_EQUAL &&
                 ScannedColumn(condition.GetLHS(), *join.children[0]) == left.columns[i] &&
                 ScannedColumn(condition.GetRHS(), *join.children[1]) == right.columns[i];
        })) {
      return false;
    }
  }
  return true;
}

double HashTableBytes(ClientContext& context, LogicalOperator& build) {
  build.ResolveOperatorTypes();
  size_t width = kBytesPerEntry;
  for (const duckdb::LogicalType& type : build.types) {
    width += duckdb::GetTypeIdSize(type.InternalType());
    if (!duckdb::TypeIsConstantSize(type.InternalType())) width += kBytesPerLongValue;
  }
  return static_cast<double>(build.EstimateCardinality(context)) * static_cast<double>(width);
}

// 1 if the join is to stay as it is.
int32_t PassesFor(ClientContext& context, LogicalComparisonJoin& join) {
  // These look at all rows of a side at once.
  if (join.join_type == JoinType::MARK || join.join_type == JoinType::SINGLE) return 1;
  const std::array scans = {ScanUnder(*join.children[0]), ScanUnder(*join.children[1])};
  if (scans[0] == nullptr || scans[1] == nullptr) return 1;
  const std::optional<Bucketing> left = CommonBucketing(context, *scans[0]);
  const std::optional<Bucketing> right = CommonBucketing(context, *scans[1]);
  if (!left || !right || !JoinsOnBuckets(join, *left, *right)) return 1;

  const double share =
      HashTableBytes(context, *join.children[1]) /
      static_cast<double>(duckdb::BufferManager::GetBufferManager(context).GetMaxMemory());
  if (share < kShareThatSpills) return 1;
  const int32_t buckets = std::gcd(left->count, right->count);
  int32_t passes = 1;
  for (int32_t n = 2; n <= std::min(buckets, kMostPasses) && share > kShareOfPass * passes; ++n) {
    if (buckets % n == 0) passes = n;
  }
  const auto is_reliable = [&](const LogicalGet* scan) {
    ScanScope& scope = *ScopeOf(*scan);
    return std::ranges::all_of(scope.Splits(context), [&](const Split& split) {
      return KeepsToItsBucket(*scope.table(), split);
    });
  };
  return passes > 1 && std::ranges::all_of(scans, is_reliable) ? passes : 1;
}

// Makes `copy` read its share of the buckets, and gives it what a copy of `original` lacks.
void Restrict(ClientContext& context, LogicalOperator& original, LogicalOperator& copy,
              int32_t pass, int32_t passes) {
  copy.SetEstimatedCardinality(1 + (original.EstimateCardinality(context) / passes));
  for (size_t i = 0; i < copy.children.size(); ++i) {
    Restrict(context, *original.children[i], *copy.children[i], pass, passes);
  }
  if (copy.type != LogicalOperatorType::LOGICAL_GET) return;
  auto& scan = copy.Cast<LogicalGet>();
  scan.bind_data = original.Cast<LogicalGet>().bind_data->Copy();
  // Only joins further up fill these now, with what holds for every pass.
  scan.dynamic_filters = original.Cast<LogicalGet>().dynamic_filters;
  SetScope(scan, ScopeOf(scan)->Part(
                     context, [&](const Split& split) { return split.bucket % passes == pass; }));
}

void Rewrite(duckdb::OptimizerExtensionInput& input, Plan& root, Plan& node) {
  for (Plan& child : node->children) Rewrite(input, root, child);
  if (node->type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN) return;
  const int32_t passes = PassesFor(input.context, node->Cast<LogicalComparisonJoin>());
  if (passes == 1) return;
  duckdb::vector<Plan> joins;
  for (int32_t pass = 0; pass < passes; ++pass) {
    Restrict(input.context, *node, *joins.emplace_back(node->Copy(input.context)), pass, passes);
  }
  const duckdb::vector<duckdb::ColumnBinding> columns = node->GetColumnBindings();
  // In order, so that each hash table is freed before the next is built.
  Plan all = duckdb::make_uniq<duckdb::LogicalSetOperation>(
      input.optimizer.binder.GenerateTableIndex(), columns.size(), std::move(joins),
      LogicalOperatorType::LOGICAL_UNION, /*setop_all=*/true, /*allow_out_of_order=*/false);
  all->SetEstimatedCardinality(node->EstimateCardinality(input.context));
  node = std::move(all);
  RedirectColumns(*root, columns, *node);
}

}  // namespace

duckdb::OptimizerExtension BucketJoinRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    QueryState& query = QueryState::Of(input.context);
    if (query.joins_by_buckets) query.Guard([&] { Rewrite(input, plan, plan); });
  };
  return rule;
}

}  // namespace skep
