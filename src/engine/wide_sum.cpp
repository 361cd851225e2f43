#include "engine/wide_sum.h"

#include <duckdb/function/aggregate/distributive_function_utils.hpp>

namespace skep {
namespace {

using duckdb::hugeint_t;

// The total is wrapped + wraps * 2^128.
struct WideTotal {
  hugeint_t wrapped;
  int64_t wraps;
  bool has_value;

  void Add(hugeint_t value) {
    Int128 sum = 0;
    if (__builtin_add_overflow(FromHuge(wrapped), FromHuge(value), &sum)) [[unlikely]] {
      wraps += value.upper < 0 ? -1 : 1;
    }
    wrapped = ToHuge(sum);
  }
};

// The members that DuckDB's AggregateExecutor calls. Those for clusters let it add up the rows of
// one group in registers.
struct WideSum : duckdb::ClusteredStateCopy {
  static bool IgnoreNull() { return true; }

  template <typename State>
  static void Initialize(State& total) {
    total = {.wrapped = 0, .wraps = 0, .has_value = false};
  }

  template <typename Input, typename State, typename Self>
  static void Operation(State& total, const Input& value, duckdb::AggregateUnaryInput& /*row*/) {
    total.Add(value);
    total.has_value = true;
  }

  template <typename Input, typename State, typename Self>
  static void ConstantOperation(State& total, const Input& value, duckdb::AggregateUnaryInput& row,
                                idx_t count) {
    for (idx_t i = 0; i < count; ++i) Operation<Input, State, Self>(total, value, row);
  }

  template <typename Input, typename State>
  static void UpdateClusteredLocal(State& local, const Input& value) {
    local.Add(value);
  }

  template <typename State>
  static void FlushClusteredLocal(State& total, State& local, bool saw_value) {
    total = local;
    total.has_value |= saw_value;
  }

  template <typename State, typename Self>
  static void Combine(const State& from, State& to, duckdb::AggregateInputData& /*call*/) {
    to.Add(from.wrapped);
    to.wraps += from.wraps;
    to.has_value |= from.has_value;
  }

  template <typename Result, typename State>
  static void Finalize(State& total, Result& result, duckdb::AggregateFinalizeData& row) {
    result = total.wrapped;
    if (!total.has_value || total.wraps != 0) row.ReturnNull();
  }
};

}  // namespace

duckdb::AggregateFunction WideSumFunction() {
  auto function =
      duckdb::AggregateFunction::UnaryAggregate<WideTotal, hugeint_t, hugeint_t, WideSum>(
          duckdb::LogicalType::HUGEINT, duckdb::LogicalType::HUGEINT);
  function.SetName(kWideSumFunction);
  function.SetOrderDependent(duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT);
  return function;
}

}  // namespace skep
