#include "engine/inserted_call.h"

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>

namespace skep {
namespace {

using duckdb::make_uniq;

struct CallData final : duckdb::FunctionData {
  explicit CallData(StartBody start) : start(std::move(start)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override { return make_uniq<CallData>(start); }
  bool Equals(const FunctionData& other) const override { return this == &other; }

  StartBody start;
};

struct CallState final : duckdb::FunctionLocalState {
  Kernel::Body body;
};

duckdb::unique_ptr<duckdb::FunctionLocalState> StartThread(
    duckdb::ExpressionState& expression, const duckdb::BoundFunctionExpression& /*call*/,
    duckdb::FunctionData* data) {
  auto state = make_uniq<CallState>();
  state->body = data->Cast<CallData>().start(expression.GetContext());
  return state;
}

void Run(DataChunk& arguments, duckdb::ExpressionState& expression, Vector& result) {
  duckdb::ExecuteFunctionState::GetFunctionState(expression)
      ->Cast<CallState>()
      .body(arguments, result);
}

}  // namespace

duckdb::unique_ptr<duckdb::Expression> InsertedCall(
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments,
    const duckdb::LogicalType& result, StartBody start) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const auto& argument : arguments) types.push_back(argument->GetReturnType());
  duckdb::ScalarFunction function("skep_inserted", types, result, Run, nullptr, nullptr,
                                  StartThread);
  function.SetVolatile();
  function.SetFallible();
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  return make_uniq<duckdb::BoundFunctionExpression>(duckdb::BoundScalarFunction(function),
                                                    std::move(arguments),
                                                    make_uniq<CallData>(std::move(start)));
}

void InsertFilter(duckdb::unique_ptr<duckdb::LogicalOperator>& rows,
                  duckdb::vector<duckdb::unique_ptr<duckdb::Expression>> arguments,
                  StartBody start) {
  auto filter = make_uniq<duckdb::LogicalFilter>(
      InsertedCall(std::move(arguments), duckdb::LogicalType::BOOLEAN, std::move(start)));
  if (rows->has_estimated_cardinality) filter->SetEstimatedCardinality(rows->estimated_cardinality);
  filter->children.push_back(std::move(rows));
  rows = std::move(filter);
}

}  // namespace skep
