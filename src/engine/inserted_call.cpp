#include "engine/inserted_filter.h"

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

namespace skep {
namespace {

using duckdb::make_uniq;
using Start = std::function<RowVerdicts(duckdb::ClientContext&)>;

struct FilterData final : duckdb::FunctionData {
  explicit FilterData(Start start) : start(std::move(start)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override { return make_uniq<FilterData>(start); }
  bool Equals(const FunctionData& other) const override { return this == &other; }

  Start start;
};

struct FilterState final : duckdb::FunctionLocalState {
  RowVerdicts verdicts;
};

duckdb::unique_ptr<duckdb::FunctionLocalState> StartThread(
    duckdb::ExpressionState& expression, const duckdb::BoundFunctionExpression& /*call*/,
    duckdb::FunctionData* data) {
  auto state = make_uniq<FilterState>();
  state->verdicts = data->Cast<FilterData>().start(expression.GetContext());
  return state;
}

void Run(DataChunk& arguments, duckdb::ExpressionState& expression, Vector& keeps) {
  duckdb::ExecuteFunctionState::GetFunctionState(expression)
      ->Cast<FilterState>()
      .verdicts(arguments, keeps);
}

}  // namespace

void InsertFilter(duckdb::unique_ptr<duckdb::LogicalOperator>& rows,
                  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments, Start start) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const auto& argument : arguments) types.push_back(argument->GetReturnType());
  duckdb::ScalarFunction function("skep_filter", types, duckdb::LogicalType::BOOLEAN, Run, nullptr,
                                  nullptr, StartThread);
  function.SetVolatile();
  function.SetFallible();
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  auto filter = make_uniq<duckdb::LogicalFilter>(make_uniq<duckdb::BoundFunctionExpression>(
      duckdb::BoundScalarFunction(function), std::move(arguments),
      make_uniq<FilterData>(std::move(start))));
  if (rows->has_estimated_cardinality) filter->SetEstimatedCardinality(rows->estimated_cardinality);
  filter->children.push_back(std::move(rows));
  rows = std::move(filter);
}

}  // namespace skep
