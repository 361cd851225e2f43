#include "engine/grouping/array_grouping_rule.h"

#include <atomic>
#include <duckdb/execution/operator/aggregate/aggregate_object.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include "engine/grouping/array_grouping.h"
#include "engine/grouping/plain_grouping.h"
#include "engine/query_state.h"
#include "engine/scan/scan_function.h"
#include "engine/scan/scan_scope.h"

namespace skep {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::ClientContext;
using duckdb::LogicalAggregate;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Plan = duckdb::unique_ptr<LogicalOperator>;

// With fewer, DuckDB's own array serves, and adds up each group's rows of a batch at once.
constexpr int kLeastBits = 13;
// Clearing and merging this many slots costs as much as hashing a row.
constexpr double kMostSlotsPerRow = 10;
// For all the groupings of all running queries together, as DuckDB's operators share out the rest.
constexpr double kMostShareOfMemory = 0.1;

// One query's part of that share, which it holds until its connection closes.
class Allowance final : public duckdb::ClientContextState {
 public:
  Allowance() = default;
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() override { Granted() -= bytes_; }

  static bool Grant(ClientContext& context, double bytes) {
    const auto limit = duckdb::BufferManager::GetBufferManager(context).GetMaxMemory();
    const auto wanted = static_cast<int64_t>(bytes);
    if (static_cast<double>(Granted() += wanted) >
        kMostShareOfMemory * static_cast<double>(limit)) {
      Granted() -= wanted;
      return false;
    }
    context.registered_state->GetOrCreate<Allowance>("skep_arrays")->bytes_ += wanted;
    return true;
  }

 private:
  static std::atomic<int64_t>& Granted() {
    static std::atomic<int64_t> to_all = 0;
    return to_all;
  }

  int64_t bytes_ = 0;
};

// Its expressions are the keys and then the totals, as are its columns.
class LogicalArrayGrouping final : public duckdb::LogicalExtensionOperator {
 public:
  LogicalArrayGrouping(LogicalAggregate& grouping, KeySlots slots)
      : columns_(grouping.GetColumnBindings()),
        key_count_(std::ssize(grouping.groups)),
        slots_(std::move(slots)) {
    expressions = std::move(grouping.groups);
    std::ranges::move(grouping.expressions, std::back_inserter(expressions));
    children = std::move(grouping.children);
  }

  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override { return columns_; }
  bool SupportSerialization() const override { return false; }

  duckdb::PhysicalOperator& CreatePlan(ClientContext& /*context*/,
                                       duckdb::PhysicalPlanGenerator& planner) override {
    const auto all = std::make_move_iterator(expressions.begin());
    auto& input = planner.CreatePlan(*children[0]);
    auto& grouping = planner.Make<ArrayGrouping>(
        types, slots_, ArrayGrouping::Expressions(all, all + key_count_),
        ArrayGrouping::Expressions(all + key_count_, all + std::ssize(expressions)),
        estimated_cardinality);
    grouping.children.push_back(input);
    return grouping;
  }

 protected:
  void ResolveTypes() override {
    for (const auto& expression : expressions) types.push_back(expression->GetReturnType());
  }

 private:
  duckdb::vector<duckdb::ColumnBinding> columns_;
  ptrdiff_t key_count_;
  KeySlots slots_;
};

// It does not rest on what filters and joins are thought to let through.
double MostRows(ClientContext& context, LogicalOperator& node) {
  const duckdb::LogicalGet* const scan = ScanUnder(node);
  return scan != nullptr ? static_cast<double>(ScopeOf(*scan)->EstimateRows(context))
                         : std::numeric_limits<double>::infinity();
}

double MostBytes(ClientContext& context, LogicalAggregate& grouping, double all_slots) {
  double width = 0;
  for (const auto& total : grouping.expressions) {
    const duckdb::AggregateObject state(total->Cast<BoundAggregateExpression>());
    width += static_cast<double>(state.payload_size);
  }
  return (all_slots * sizeof(uint32_t)) +
         (width * std::min(all_slots, MostRows(context, *grouping.children[0])));
}

void Rewrite(ClientContext& context, Plan& node, bool is_limited) {
  const bool limits = node->type == LogicalOperatorType::LOGICAL_LIMIT ||
                      (is_limited && node->type == LogicalOperatorType::LOGICAL_PROJECTION);
  for (Plan& child : node->children) Rewrite(context, child, limits);
  if (node->type != LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& grouping = node->Cast<LogicalAggregate>();
  // DuckDB stops the scan of such a DISTINCT early.
  if (is_limited && grouping.expressions.empty()) return;
  std::optional<KeySlots> slots = KeySlots::Of(grouping);
  if (!slots || slots->bits() < kLeastBits || !IsPlain(grouping)) return;
  const double all_slots = static_cast<double>(slots->count()) *
                           duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads();
  const auto rows = static_cast<double>(grouping.children[0]->EstimateCardinality(context));
  if (all_slots > kMostSlotsPerRow * rows ||
      !Allowance::Grant(context, MostBytes(context, grouping, all_slots))) {
    return;
  }
  const idx_t expected_rows = node->EstimateCardinality(context);
  node = duckdb::make_uniq<LogicalArrayGrouping>(grouping, std::move(*slots));
  node->SetEstimatedCardinality(expected_rows);
}

}  // namespace

duckdb::OptimizerExtension ArrayGroupingRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    QueryState::Of(input.context).Guard([&] {
      Rewrite(input.context, plan, /*is_limited=*/false);
    });
  };
  return rule;
}

}  // namespace skep
