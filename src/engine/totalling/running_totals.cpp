#include "engine/totalling/running_totals.h"

namespace skep {

using duckdb::AggregateInputData;
using duckdb::AggregateStateInput;
using duckdb::data_ptr_t;
using duckdb::FlatVector;

namespace {

// DuckDB checks each addition for a carry. The halves of one batch's values have none.
template <typename T>
Int128 SumAfterFirst(const duckdb::UnifiedVectorFormat& format, idx_t rows) {
  const T* const values = duckdb::UnifiedVectorFormat::GetData<T>(format);
  const auto sum = [&](const auto& value_at) {
    int64_t low = 0;
    int64_t high = 0;
    for (idx_t row = 1; row < rows; ++row) {
      const T value = value_at(row);
      if constexpr (sizeof(T) == sizeof(int32_t)) {
        low += value;
      } else {
        low += value & UINT32_MAX;
        high += value >> 32;
      }
    }
    return (Int128{high} << 32) + low;
  };
  if (const duckdb::sel_t* const places = format.sel->data()) {
    return sum([=](idx_t row) { return values[places[row]]; });
  }
  return sum([=](idx_t row) { return values[row]; });
}

}  // namespace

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
  if (shape.Function().GetName() == "sum" &&
      shape.GetReturnType() == duckdb::LogicalType::HUGEINT) {
    rests_.resize(count);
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

bool RunningTotals::AddRest(size_t total, const Vector& values, idx_t rows) {
  const duckdb::PhysicalType type = values.GetType().InternalType();
  const bool is_narrow = type == duckdb::PhysicalType::INT32;
  if (!is_narrow && type != duckdb::PhysicalType::INT64) return false;
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(format);
  if (!format.validity.CannotHaveNull()) return false;
  rests_[total] +=
      is_narrow ? SumAfterFirst<int32_t>(format, rows) : SumAfterFirst<int64_t>(format, rows);
  return true;
}

void RunningTotals::Add(size_t total, std::span<Vector> arguments, idx_t rows) {
  // The first row tells the state that the sum is not NULL.
  if (!rests_.empty() && rows > 1 && AddRest(total, arguments[0], rows)) rows = 1;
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
    if (!rests_.empty()) rests_[total] += other.rests_[total];
  }
}

Value RunningTotals::Result(size_t total, const Type& type) {
  duckdb::AggregateFinalizeInputData call(shape_.Function(), shape_.BindInfo().get(), memory_);
  Vector result(shape_.GetReturnType(), 1);
  FlatVector::SetSize(result, 1);
  shape_.Function().GetStateFinalizeCallback()(AddressOf(total), call, result, 1, 0);
  if (!rests_.empty() && rests_[total] != 0) {
    duckdb::hugeint_t& sum = *FlatVector::GetDataMutable<duckdb::hugeint_t>(result);
    sum = ToHuge(FromHuge(sum) + rests_[total]);
  }
  Row values;
  ReadValues(result, type, 1, values);
  return std::move(values[0]);
}

}  // namespace skep
