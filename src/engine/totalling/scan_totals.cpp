#include "engine/totalling/scan_totals.h"

#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_empty_result.hpp>
#include <duckdb/storage/buffer_manager.hpp>

#include "engine/query_state.h"
#include "engine/totalling/shape_totals.h"

namespace skep {
namespace {

using duckdb::BoundAggregateExpression;
using duckdb::BoundColumnRefExpression;
using duckdb::Expression;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using duckdb::unique_ptr;

// `select` projects the totals of an aggregate, which has those that DuckDB finds equal just once.
unique_ptr<Expression> TotalAt(const LogicalOperator& select, size_t position) {
  const auto& column = select.expressions[position]->Cast<BoundColumnRefExpression>();
  unique_ptr<Expression> total =
      select.children[0]->expressions[column.Binding().column_index]->Copy();
  duckdb::ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
      total, [](const auto& input, unique_ptr<Expression>& place) {
        place = duckdb::make_uniq<duckdb::BoundReferenceExpression>(input.GetReturnType(), 0);
      });
  return total;
}

bool OnlyCountsScan(const LogicalOperator& node) {
  if (node.type == LogicalOperatorType::LOGICAL_PROJECTION ||
      node.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return OnlyCountsScan(*node.children[0]);
  }
  return node.type == LogicalOperatorType::LOGICAL_GET ||
         node.type == LogicalOperatorType::LOGICAL_EMPTY_RESULT;
}

}  // namespace

class ScanTotals::Adder final : public Thread {
 public:
  explicit Adder(const ScanTotals& all) : all_(all) {
    for (const Shape& shape : all.shapes_) {
      shapes_.emplace_back(all.context_, shape.total->Cast<BoundAggregateExpression>(), shape.uses,
                           shape.is_extreme);
    }
  }

  RunningTotals& TotalsOf(size_t shape) { return shapes_[shape].totals(); }

  bool HeedsStatistics(size_t index) const override { return all_.heeds_statistics_[index]; }

  bool TakeUnread(size_t index, const ColumnStatistics& section, idx_t rows) override {
    const auto needs_values = [&](const Place& place) {
      return place.extreme != nullptr ? place.extreme->MayBeBeatenIn(section)
                                      : section.may_have_null;
    };
    if (std::ranges::any_of(all_.places_[index], needs_values)) return false;
    for (const Place& place : all_.places_[index]) {
      if (place.extreme != nullptr) continue;
      // A count takes any type.
      Vector values(duckdb::Value::BOOLEAN(true), duckdb::count_t(rows));
      shapes_[place.shape].Add(place.in_shape, values, rows);
    }
    return true;
  }

  void Take(size_t index, Vector& values, idx_t rows) override {
    for (const auto& [total, shape, in_shape, extreme] : all_.places_[index]) {
      shapes_[shape].Add(in_shape, values, rows);
      if (extreme != nullptr)
        extreme->Note(TotalsOf(shape).Result(in_shape, all_.shapes_[shape].type));
    }
  }

 private:
  const ScanTotals& all_;
  std::deque<ShapeTotals> shapes_;
};

ScanTotals::ScanTotals(duckdb::ClientContext& context, duckdb::SQLStatement& statement,
                       const TotalShapes& shapes)
    : context_(context) {
  unique_ptr<LogicalOperator> select;
  context.RunFunctionInTransaction(
      [&] { select = duckdb::Binder::CreateBinder(context)->Bind(statement).plan; });
  const auto& aggregate = std::get<plan::Aggregate>(shapes.aggregate->op);
  for (size_t i = 0; i < aggregate.totals.size(); ++i) {
    shapes_.push_back(
        {TotalAt(*select, i), shapes.aggregate->columns[i].type, IsExtreme(aggregate.totals[i])});
  }
  for (const auto& [column, uses] : shapes.uses) {
    columns_.push_back(column);
    AddColumn(uses, aggregate);
  }
}

void ScanTotals::AddColumn(std::span<const TotalShapes::Use> uses, const plan::Aggregate& shapes) {
  const bool heeds = std::ranges::all_of(uses, [&](const TotalShapes::Use& use) {
    return IsBounded(shapes.totals[use.shape]) || IsPlainCount(shapes.totals[use.shape]);
  });
  heeds_statistics_.push_back(heeds);
  std::vector<Place>& places = places_.emplace_back();
  for (const auto [total, shape] : uses) {
    Place& place = places.emplace_back(total, shape, shapes_[shape].uses++);
    if (heeds && shapes_[shape].is_extreme) {
      place.extreme =
          &extremes_.emplace_back(shapes.totals[shape].accumulator == Accumulator::kMax);
    }
  }
}

ColumnTaker::Thread& ScanTotals::StartThread() {
  auto adder = std::make_shared<Adder>(*this);
  const std::scoped_lock lock(mutex_);
  return *adders_.emplace_back(std::move(adder));
}

Row ScanTotals::Results(size_t count, int64_t rows) {
  std::deque<RunningTotals> merged;
  for (const Shape& shape : shapes_) {
    RunningTotals& all = merged.emplace_back(shape.total->Cast<BoundAggregateExpression>(),
                                             shape.uses, duckdb::BufferAllocator::Get(context_));
    for (const auto& adder : adders_) all.Absorb(adder->TotalsOf(merged.size() - 1));
  }
  Row results(count, Value::Integer(rows));
  for (const std::vector<Place>& places : places_) {
    for (const Place& place : places) {
      results[place.total] = merged[place.shape].Result(place.in_shape, shapes_[place.shape].type);
    }
  }
  return results;
}

duckdb::OptimizerExtension TakenRowsRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                              unique_ptr<LogicalOperator>& plan) {
    if (QueryState::Of(input.context).taker == nullptr || OnlyCountsScan(*plan)) return;
    plan = duckdb::make_uniq<duckdb::LogicalEmptyResult>(std::move(plan));
  };
  return rule;
}

}  // namespace skep
