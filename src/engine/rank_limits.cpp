#include "engine/rank_limits.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <duckdb/function/create_sort_key.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_window.hpp>
#include <set>

#include "engine/call_function.h"
#include "engine/inserted_call.h"

namespace skep {
namespace {

using duckdb::BoundWindowExpression;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Order = duckdb::vector<duckdb::OrderModifiers>;

constexpr int64_t kMostRanks = 10'000;
// What a thread keeps outside the memory limit. With more, the partitions are too many to gain.
constexpr size_t kMostBytes = size_t{4} << 20;
constexpr size_t kBytesPerKey = 96;

// One thread's best sort keys of each partition.
class Leaders {
 public:
  // The arguments are the keys of the partition, and then those of the order.
  Leaders(size_t partition_keys, Order order, size_t ranks, bool is_dense)
      : partition_order_(partition_keys,
                         {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_FIRST}),
        order_(std::move(order)),
        ranks_(ranks),
        is_dense_(is_dense) {}

  void operator()(DataChunk& arguments, Vector& keeps) {
    const idx_t count = arguments.size();
    bool* const verdicts = duckdb::FlatVector::GetDataMutable<bool>(keeps);
    duckdb::FlatVector::SetSize(keeps, count);
    if (bytes_ > kMostBytes) {
      best_.clear();
      std::fill_n(verdicts, count, true);
      return;
    }
    const Vector partitions = SortKeys(arguments, 0, partition_order_);
    const Vector keys = SortKeys(arguments, partition_order_.size(), order_);
    for (idx_t row = 0; row < count; ++row) {
      verdicts[row] = Admit(View(duckdb::FlatVector::GetData<duckdb::string_t>(partitions)[row]),
                            View(duckdb::FlatVector::GetData<duckdb::string_t>(keys)[row]));
    }
  }

 private:
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };
  using Keys = std::multiset<std::string, std::less<>>;

  // Bytes that compare as the rows do.
  static Vector SortKeys(const DataChunk& arguments, size_t first, const Order& order) {
    Vector keys(duckdb::LogicalType::BLOB);
    if (order.empty()) {
      keys.Reference(duckdb::Value::BLOB(""), duckdb::count_t(arguments.size()));
    } else {
      DataChunk columns;
      for (size_t i = first; i < first + order.size(); ++i) {
        columns.data.emplace_back(arguments.data[i].GetType(), nullptr)
            .Reference(arguments.data[i]);
      }
      columns.SetCardinalityUnsafe(arguments.size());
      duckdb::CreateSortKeyHelpers::CreateSortKey(columns, order, keys);
    }
    keys.Flatten();
    return keys;
  }

  bool Admit(std::string_view partition, std::string_view key) {
    auto found = best_.find(partition);
    if (found == best_.end()) {
      found = best_.try_emplace(std::string(partition)).first;
      bytes_ += kBytesPerKey + partition.size();
    }
    Keys& keys = found->second;
    if (keys.size() == ranks_ && key >= *keys.rbegin()) return key == *keys.rbegin();
    if (is_dense_ && keys.contains(key)) return true;
    bytes_ += kBytesPerKey + keys.emplace(key)->size();
    if (keys.size() > ranks_) {
      bytes_ -= kBytesPerKey + keys.extract(std::prev(keys.end())).value().size();
    }
    return true;
  }

  Order partition_order_;
  Order order_;
  size_t ranks_;
  bool is_dense_;
  boost::unordered_flat_map<std::string, Keys, Hash, std::equal_to<>> best_;
  size_t bytes_ = 0;
};

struct UpperBound {
  const Expression* value = nullptr;
  int64_t most = 0;
};

std::optional<UpperBound> AsUpperBound(const Expression& condition) {
  using Between = duckdb::BoundBetweenExpression;
  using Compare = duckdb::BoundComparisonExpression;
  const ExpressionType type = condition.GetExpressionType();
  const bool is_between = type == ExpressionType::COMPARE_BETWEEN;
  if (!is_between && type != ExpressionType::COMPARE_LESSTHAN &&
      type != ExpressionType::COMPARE_LESSTHANOREQUALTO && type != ExpressionType::COMPARE_EQUAL) {
    return std::nullopt;
  }
  const auto& call = condition.Cast<duckdb::BoundFunctionExpression>();
  const Expression& bound = is_between ? Between::UpperBound(call) : Compare::Right(call);
  if (bound.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return std::nullopt;
  const duckdb::Value& most = bound.Cast<duckdb::BoundConstantExpression>().GetValue();
  if (most.IsNull() ||
      (most.type() != duckdb::LogicalType::INTEGER && most.type() != duckdb::LogicalType::BIGINT)) {
    return std::nullopt;
  }
  return UpperBound{is_between ? &Between::Input(call) : &Compare::Left(call),
                    most.GetValue<int64_t>()};
}

bool IsRanking(const Expression& call) {
  const ExpressionType type = call.GetExpressionType();
  return type == ExpressionType::WINDOW_RANK || type == ExpressionType::WINDOW_RANK_DENSE ||
         type == ExpressionType::WINDOW_ROW_NUMBER;
}

void Limit(duckdb::LogicalWindow& window, const BoundWindowExpression& ranking, int64_t most) {
  // Such calls give a row the same result without the rows that come after it.
  const auto ignores_later_rows = [&](const auto& call) {
    return IsRanking(*call) && !call->IsVolatile() &&
           call->template Cast<BoundWindowExpression>().KeysAreCompatible(ranking);
  };
  if (ranking.OrderBy().empty() || !std::ranges::all_of(window.expressions, ignores_later_rows)) {
    return;
  }
  duckdb::vector<duckdb::unique_ptr<Expression>> keys;
  Order order;
  for (const auto& key : ranking.Partitions()) keys.push_back(key->Copy());
  for (const duckdb::BoundOrderByNode& key : ranking.OrderBy()) {
    keys.push_back(key.expression->Copy());
    order.emplace_back(key.type, key.null_order);
  }
  InsertFilter(window.children[0], std::move(keys),
               [fresh = Leaders(ranking.Partitions().size(), order, most,
                                ranking.GetExpressionType() == ExpressionType::WINDOW_RANK_DENSE)](
                   duckdb::ClientContext& /*context*/) { return fresh; });
}

// Follows a value over `rows` down to the window call that it is, if any.
void Follow(const Expression& value, LogicalOperator& rows, int64_t most) {
  // Hive's ranks are INTs.
  if (const plan::Expression* const call = CallMadeBy(value);
      call != nullptr && call->name == "cast" && call->type.Is(TypeKind::kInt)) {
    return Follow(*value.Cast<duckdb::BoundFunctionExpression>().GetChildren()[1], rows, most);
  }
  if (value.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return;
  const duckdb::ColumnBinding binding = value.Cast<duckdb::BoundColumnRefExpression>().Binding();
  if (rows.type == LogicalOperatorType::LOGICAL_PROJECTION) {
    if (std::ranges::none_of(rows.expressions, [](const auto& one) { return one->IsVolatile(); })) {
      Follow(*rows.expressions.at(binding.column_index), *rows.children[0], most);
    }
  } else if (rows.type == LogicalOperatorType::LOGICAL_WINDOW) {
    auto& window = rows.Cast<duckdb::LogicalWindow>();
    if (binding.table_index != window.window_index) return;
    Limit(window, window.expressions.at(binding.column_index)->Cast<BoundWindowExpression>(), most);
  }
}

void LimitAll(LogicalOperator& node) {
  for (const auto& child : node.children) LimitAll(*child);
  if (node.type != LogicalOperatorType::LOGICAL_FILTER) return;
  for (const auto& condition : node.expressions) {
    const std::optional<UpperBound> bound = AsUpperBound(*condition);
    if (bound && bound->most >= 1 && bound->most <= kMostRanks) {
      Follow(*bound->value, *node.children[0], bound->most);
    }
  }
}

}  // namespace

duckdb::OptimizerExtension RankLimitRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                              duckdb::unique_ptr<LogicalOperator>& plan) { LimitAll(*plan); };
  return rule;
}

}  // namespace skep
