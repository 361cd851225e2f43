#include "engine/totalling/running_totals.h"

namespace skep {

using duckdb::AggregateInputData;
using duckdb::AggregateStateInput;
using duckdb::data_ptr_t;
using duckdb::FlatVector;

RunningTotals::RunningTotals(const duckdb::BoundAggregateExpression& shape, size_t count,
                             duckdb::Allocator& allocator)
    : shape_(shape), count_(count), memory_(allocator) {
  AggregateStateInput call(shape.Function(), shape.BindInfo().get());
  width_ = duckdb::AlignValue(shape.Function().GetStateSizeCallback()(call));
  states_ = memory_.AllocateAligned(width_ * count);
  for (size_t total = 0; total < count; ++total) {
    data_ptr_t state = StateOf(total);
    shape.Function().GetStateInitCallback()(call, &state, 1);
  }
}

RunningTotals::~RunningTotals() {
  const auto destroy = shape_.Function().GetStateDestructorCallback();
  if (destroy == nullptr) return;
  AggregateInputData call(shape_.Function(), shape_.BindInfo().get(), memory_);
  for (size_t total = 0; total < count_; ++total) destroy(AddressOf(total), call, 1);
}

Vector& RunningTotals::AddressOf(size_t total, idx_t rows) {
  std::fill_n(FlatVector::GetDataMutable<data_ptr_t>(addresses_), rows, StateOf(total));
  FlatVector::SetSize(addresses_, rows);
  return addresses_;
}

void RunningTotals::Add(size_t total, std::span<Vector> arguments, idx_t rows) {
  const auto& function = shape_.Function();
  AggregateInputData call(function, shape_.BindInfo().get(), memory_);
  if (const auto add_run = function.GetStateClusterUpdateCallback()) {
    duckdb::ClusteredAggr run;
    run.SetSingleRun(StateOf(total), rows);
    call.clustered = &run;
    add_run(arguments.data(), call, arguments.size(), run, rows);
  } else {
    function.GetStateUpdateCallback()(arguments.data(), call, arguments.size(),
                                      AddressOf(total, rows), rows);
  }
}

void RunningTotals::Absorb(RunningTotals& other) {
  AggregateInputData call(shape_.Function(), shape_.BindInfo().get(), memory_,
                          duckdb::AggregateCombineType::ALLOW_DESTRUCTIVE);
  for (size_t total = 0; total < count_; ++total) {
    shape_.Function().GetStateCombineCallback()(other.AddressOf(total), AddressOf(total), call, 1);
  }
}

Value RunningTotals::Result(size_t total, const Type& type) {
  duckdb::AggregateFinalizeInputData call(shape_.Function(), shape_.BindInfo().get(), memory_);
  Vector result(shape_.GetReturnType(), 1);
  FlatVector::SetSize(result, 1);
  shape_.Function().GetStateFinalizeCallback()(AddressOf(total), call, result, 1, 0);
  Row values;
  ReadValues(result, type, 1, values);
  return std::move(values[0]);
}

}  // namespace skep
