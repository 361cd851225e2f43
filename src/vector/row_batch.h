#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vector/kernel.h"

// The part of PerRow that is compiled once. It turns vectors of any kind into plain arrays and runs
// of rows without NULLs, so that each function needs just one loop.
namespace skep {

// The element type of such an array. kInt128 is a hugeint_t, and kBytes a string_t.
enum class CellKind : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kFloat,
  kDouble,
  kBytes,
};

template <typename T>
inline constexpr CellKind kCellKindOf = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return CellKind::kBool;
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return CellKind::kInt8;
  } else if constexpr (std::is_same_v<T, int16_t>) {
    return CellKind::kInt16;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return CellKind::kInt32;
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return CellKind::kInt64;
  } else if constexpr (std::is_same_v<T, Int128>) {
    return CellKind::kInt128;
  } else if constexpr (std::is_same_v<T, float>) {
    return CellKind::kFloat;
  } else if constexpr (std::is_same_v<T, double>) {
    return CellKind::kDouble;
  } else {
    static_assert(std::is_same_v<T, std::string_view> || std::is_same_v<T, std::string>,
                  "no vector holds this type");
    return CellKind::kBytes;
  }
}();

template <typename T>
inline constexpr CellKind kCellKindOf<std::optional<T>> = kCellKindOf<T>;

// For which rows the function is called.
enum class RowCalls : uint8_t {
  // Once for constant arguments, and once per dictionary entry in use when that pays.
  kAsNeeded,
  // Also for NULL rows, whose bits are arbitrary. Fastest for cheap arithmetic that cannot fail.
  kAlsoForNulls,
  // Once for each row without NULLs, in order: for functions that have state or are random.
  kEveryRow,
};

struct RowRun {
  idx_t begin;
  idx_t end;
};

struct RowBatch {
  const void* const* inputs = nullptr;
  std::span<const RowRun> runs;
  void* output = nullptr;
  duckdb::ValidityMask* validity = nullptr;
  duckdb::StringHeap* heap = nullptr;
  std::string text;  // scratch space

  void SetNull(idx_t row) const;
  // Copies the bytes.
  void SetBytes(idx_t row, std::string_view bytes) const;
};

KernelPtr MakeRowKernel(std::vector<CellKind> parameters, CellKind result, RowCalls calls,
                        std::function<void(RowBatch&)> loop);

}  // namespace skep
