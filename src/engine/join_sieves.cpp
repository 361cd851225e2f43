#include "engine/join_sieves.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "engine/inserted_call.h"
#include "engine/scan/key_sieve.h"
#include "engine/scan/scan_function.h"
#include "engine/scan/scan_request.h"

namespace skep {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::JoinType;
using duckdb::LogicalComparisonJoin;
using duckdb::LogicalGet;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Expressions = duckdb::vector<duckdb::unique_ptr<Expression>>;

constexpr idx_t kLeastScannedRows = 50'000;
constexpr idx_t kLeastScannedPerBuilt = 2;

// Whether each row of its first input goes on at once, and has no bearing on the others.
bool Streams(const LogicalOperator& node) {
  if (node.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
    const auto& join = node.Cast<LogicalComparisonJoin>();
    idx_t ranges = 0;
    return join.HasEquality(ranges) && !duckdb::PropagatesBuildSide(join.join_type);
  }
  return node.type == LogicalOperatorType::LOGICAL_PROJECTION ||
         node.type == LogicalOperatorType::LOGICAL_FILTER;
}

// The scan whose rows stream to the top of `side`. It starts only when a join there is built.
LogicalGet* StreamingScan(LogicalOperator& side) {
  if (Streams(side)) return StreamingScan(*side.children[0]);
  const bool is_scan =
      side.type == LogicalOperatorType::LOGICAL_GET && ScopeOf(side.Cast<LogicalGet>()) != nullptr;
  return is_scan ? &side.Cast<LogicalGet>() : nullptr;
}

struct ShiftedColumn {
  size_t column = 0;  // in the table
  uint64_t offset = 0;
};

// What an expression over such a side is in the scan's terms. DuckDB packs integers by casts, or by
// subtracting their least.
std::optional<ShiftedColumn> Trace(const Expression& key, LogicalOperator& side) {
  if (!KeySieve::Takes(key.GetReturnType())) return std::nullopt;
  if (key.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    const auto& call = key.Cast<duckdb::BoundFunctionExpression>();
    const Expressions& arguments = call.GetChildren();
    if (duckdb::BoundCastExpression::IsCast(key)) {
      const bool keeps_value =
          key.GetReturnType().IsIntegral() && arguments[0]->GetReturnType().IsIntegral();
      return keeps_value ? Trace(*arguments[0], side) : std::nullopt;
    }
    const std::string& name = call.Function().GetName().GetIdentifierName();
    const bool packs = name.starts_with("__internal_compress_integral");
    if ((!packs && !name.starts_with("__internal_decompress_integral")) ||
        arguments[1]->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
      return std::nullopt;
    }
    std::optional<ShiftedColumn> found = Trace(*arguments[0], side);
    if (!found) return std::nullopt;
    const auto least = static_cast<uint64_t>(
        arguments[1]->Cast<duckdb::BoundConstantExpression>().GetValue().GetValue<int64_t>());
    found->offset += packs ? -least : least;
    return found;
  }
  if (key.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return std::nullopt;
  const duckdb::ColumnBinding binding = key.Cast<duckdb::BoundColumnRefExpression>().Binding();
  if (side.type == LogicalOperatorType::LOGICAL_PROJECTION) {
    if (binding.table_index != side.Cast<duckdb::LogicalProjection>().table_index) return {};
    return Trace(*side.expressions.at(binding.column_index), *side.children[0]);
  }
  if (side.type != LogicalOperatorType::LOGICAL_GET) return Trace(key, *side.children[0]);
  const auto& scan = side.Cast<LogicalGet>();
  if (binding.table_index != scan.table_index) return std::nullopt;
  return ShiftedColumn{scan.GetColumnIndex(binding).GetPrimaryIndex()};
}

bool IsEquality(const duckdb::JoinCondition& condition) {
  return condition.IsComparison() &&
         (condition.GetComparisonType() == ExpressionType::COMPARE_EQUAL ||
          condition.GetComparisonType() == ExpressionType::COMPARE_NOT_DISTINCT_FROM);
}

// DuckDB's own filter of keys is slower. It still gives the scan their bounds, or a short list.
void TakeOverFilter(LogicalComparisonJoin& join, const LogicalGet& scan) {
  if (!join.filter_pushdown) return;
  for (duckdb::JoinFilterPushdownFilter& filter : join.filter_pushdown->probe_info) {
    if (filter.dynamic_filters != scan.dynamic_filters) continue;
    for (auto& column : filter.columns) column.mode = duckdb::JoinFilterPushdownMode::STORAGE_ONLY;
  }
}

// Makes the build side fill a sieve with its whole keys and, if those have several parts, one with
// each part. Such a bitmap is quick, and may leave few rows to hash.
void Connect(LogicalComparisonJoin& join, Expressions keys, idx_t expected_keys, LogicalGet& scan,
             const RowTest& whole) {
  std::vector<std::shared_ptr<KeySieve>> sieves;
  const auto add = [&](RowTest test) {
    test.sieve = sieves.emplace_back(std::make_shared<KeySieve>(expected_keys));
    AddSieve(scan, std::move(test));
  };
  for (size_t i = 0; keys.size() > 1 && i < keys.size(); ++i) {
    add({.columns = {whole.columns[i]}, .key_offsets = {whole.key_offsets[i]}});
  }
  add(whole);
  InsertFilter(join.children[1], std::move(keys), [sieves](auto& thread_context) {
    return [sieves, &thread_context](DataChunk& built, Vector& keeps) {
      const std::span<const Vector> parts(built.data.data(), built.ColumnCount());
      for (size_t i = 0; i < sieves.size(); ++i) {
        sieves[i]->Add(thread_context, i + 1 < sieves.size() ? parts.subspan(i, 1) : parts,
                       built.size());
      }
      keeps.Reference(duckdb::Value::BOOLEAN(true), duckdb::count_t(built.size()));
    };
  });
}

void Equip(duckdb::ClientContext& context, LogicalComparisonJoin& join) {
  const JoinType type = join.join_type;
  const bool drops_unmatched = type == JoinType::INNER || type == JoinType::SEMI ||
                               type == JoinType::RIGHT || type == JoinType::RIGHT_SEMI ||
                               type == JoinType::RIGHT_ANTI;
  LogicalGet* const scan = StreamingScan(*join.children[0]);
  if (!drops_unmatched || scan == nullptr) return;
  const idx_t built = join.children[1]->EstimateCardinality(context);
  if (scan->EstimateCardinality(context) <
      std::max(kLeastScannedRows, kLeastScannedPerBuilt * built)) {
    return;
  }
  RowTest test;
  Expressions keys;
  for (const duckdb::JoinCondition& condition : join.conditions) {
    if (!IsEquality(condition) || condition.GetRHS().IsVolatile()) continue;
    if (const auto found = Trace(condition.GetLHS(), *join.children[0])) {
      test.columns.push_back(found->column);
      test.key_offsets.push_back(found->offset);
      keys.push_back(condition.GetRHS().Copy());
    }
  }
  if (keys.empty()) return;
  // Only DuckDB's filter can rule out whole partitions.
  if (!ScopeOf(*scan)->table()->PartitionPosition(test.columns[0])) TakeOverFilter(join, *scan);
  Connect(join, std::move(keys), built, *scan, test);
}

void EquipAll(duckdb::ClientContext& context, LogicalOperator& node) {
  for (const auto& child : node.children) EquipAll(context, *child);
  if (node.type == LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
    Equip(context, node.Cast<LogicalComparisonJoin>());
  }
}

}  // namespace

duckdb::OptimizerExtension JoinSieveRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                              duckdb::unique_ptr<LogicalOperator>& plan) {
    EquipAll(input.context, *plan);
  };
  return rule;
}

}  // namespace skep
