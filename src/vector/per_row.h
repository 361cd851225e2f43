#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "vector/kernel.h"
#include "vector/row_batch.h"

// Adapters that turn a function of one row into a kernel.
//
//   PerRow([](double x, int32_t n) { return std::pow(x, n); })
//   PerRow([](int64_t n) -> std::optional<int64_t> { ... })         nullopt is NULL
//   PerRow([](std::string_view s, std::string& out) { out += s; })  `out` starts empty
//   PerRow([](std::string_view s, std::string& out) -> bool {...})  false is NULL
//
// Parameters are bool, int8_t to int64_t, Int128, float, double or std::string_view. Results are
// those too, or std::string, plain or optional; a view is copied at once. A number may be declared
// wider than its vector: an Int128 takes or gives any decimal, an int64_t any integer, a double a
// FLOAT. Arguments beyond the function's parameters are ignored. A NULL argument makes the result
// NULL without a call. Each thread has its own copy of the function, which may be `mutable`.
namespace skep {

namespace per_row_detail {

template <typename T>
T Load(const void* column, idx_t row) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return View(static_cast<const duckdb::string_t*>(column)[row]);
  } else if constexpr (std::is_same_v<T, Int128>) {
    return FromHuge(static_cast<const duckdb::hugeint_t*>(column)[row]);
  } else {
    return static_cast<const T*>(column)[row];
  }
}

template <typename T>
void Store(const T& value, void* output, idx_t row, RowBatch& batch) {
  if constexpr (kCellKindOf<T> == CellKind::kBytes) {
    batch.SetBytes(row, value);
  } else if constexpr (std::is_same_v<T, Int128>) {
    static_cast<duckdb::hugeint_t*>(output)[row] = ToHuge(value);
  } else {
    static_cast<T*>(output)[row] = value;
  }
}

template <typename T>
void Store(const std::optional<T>& value, void* output, idx_t row, RowBatch& batch) {
  if (value) {
    Store(*value, output, row, batch);
  } else {
    batch.SetNull(row);
  }
}

template <typename... Parameters>
inline constexpr bool kAppends = (std::is_same_v<Parameters, std::string&> || ...);

template <bool kAppending, typename F, typename... Arguments>
void CallAndStore(F& function, void* output, idx_t row, RowBatch& batch, Arguments... arguments) {
  if constexpr (!kAppending) {
    Store(function(arguments...), output, row, batch);
  } else {
    batch.text.clear();
    if constexpr (std::is_void_v<decltype(function(arguments..., batch.text))>) {
      function(arguments..., batch.text);
    } else if (!function(arguments..., batch.text)) {
      batch.SetNull(row);
      return;
    }
    batch.SetBytes(row, batch.text);
  }
}

template <typename Method>
struct Shape;

template <typename F, typename Result, typename... Parameters>
struct Shape<Result (F::*)(Parameters...)> {
  static constexpr bool kAppending = kAppends<Parameters...>;
  static constexpr size_t kArity = sizeof...(Parameters) - (kAppending ? 1 : 0);
  using Output = std::conditional_t<kAppending, std::string, Result>;
  template <size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<Parameters...>>;
};

template <typename F, typename Result, typename... Parameters>
struct Shape<Result (F::*)(Parameters...) const> : Shape<Result (F::*)(Parameters...)> {};

template <typename F>
using ShapeOf = Shape<decltype(&F::operator())>;

template <typename F, size_t... kIndex>
void Loop(F& function, RowBatch& batch, void* __restrict output,
          std::index_sequence<kIndex...> /*parameters*/) {
  [[maybe_unused]] const std::array<const void*, sizeof...(kIndex)> inputs{batch.inputs[kIndex]...};
  for (const RowRun run : batch.runs) {
    for (idx_t row = run.begin; row < run.end; ++row) {
      CallAndStore<ShapeOf<F>::kAppending>(
          function, output, row, batch,
          Load<typename ShapeOf<F>::template Parameter<kIndex>>(inputs[kIndex], row)...);
    }
  }
}

template <typename F, size_t... kIndex>
KernelPtr Adapt(F function, RowCalls calls, std::index_sequence<kIndex...> parameters) {
  return MakeRowKernel({kCellKindOf<typename ShapeOf<F>::template Parameter<kIndex>>...},
                       kCellKindOf<typename ShapeOf<F>::Output>, calls,
                       [function = std::move(function), parameters](RowBatch& batch) mutable {
                         Loop(function, batch, batch.output, parameters);
                       });
}

}  // namespace per_row_detail

template <typename F>
KernelPtr PerRow(F function, RowCalls calls = RowCalls::kAsNeeded) {
  return per_row_detail::Adapt(std::move(function), calls,
                               std::make_index_sequence<per_row_detail::ShapeOf<F>::kArity>());
}

// PerRow for `count` arguments of one type, which the function takes as a std::span<const T>.
template <typename F>
KernelPtr PerRowOfMany(size_t count, F function) {
  using Shape = per_row_detail::ShapeOf<F>;
  using T = typename Shape::template Parameter<0>::value_type;
  return MakeRowKernel(
      std::vector(count, kCellKindOf<T>), kCellKindOf<typename Shape::Output>, RowCalls::kAsNeeded,
      [function = std::move(function), values = std::vector<T>(count)](RowBatch& batch) mutable {
        for (const RowRun run : batch.runs) {
          for (idx_t row = run.begin; row < run.end; ++row) {
            for (size_t i = 0; i < values.size(); ++i) {
              values[i] = per_row_detail::Load<T>(batch.inputs[i], row);
            }
            per_row_detail::CallAndStore<Shape::kAppending>(function, batch.output, row, batch,
                                                            std::span<const T>(values));
          }
        }
      });
}

using ValueRowFunction = std::function<Value(std::span<const Value>)>;

// For nested types and rare functions: slower, but takes any types. The function is called once
// for every row, and sees NULL arguments too.
KernelPtr PerValueRow(std::vector<Type> arguments, Type result, ValueRowFunction function);

}  // namespace skep
