#include "vector/hash_kernel.h"

#include <algorithm>

#include "types/hash_rules.h"
#include "vector/inner_kernel.h"
#include "vector/per_row.h"

namespace skep {
namespace {

using duckdb::FlatVector;

// The result is NULL, or 0, where the argument is NULL.
KernelPtr ColumnKernel(const Type& type, HashVersion version, const TimeZone& zone) {
  if (type.IsNested()) {
    return PerValueRow({type}, TypeKind::kInt, [=](std::span<const Value> row) {
      return Value::Integer(HashValue(row[0], type, version, zone));
    });
  }
  return hash_rules::WithHashRule(
      type, version, zone, [](auto /*parameter*/, auto rule) { return PerRow(std::move(rule)); });
}

}  // namespace

KernelPtr HashKernel(const std::vector<Type>& types, HashVersion version, const TimeZone& zone) {
  std::vector<InnerKernel> columns;
  columns.reserve(types.size());
  for (const Type& type : types) {
    columns.emplace_back(ColumnKernel(type, version, zone), PhysicalType(TypeKind::kInt));
  }
  return MakeKernel([columns = std::move(columns)](DataChunk& arguments, Vector& result) mutable {
    const idx_t count = arguments.size();
    FlatVector::SetSize(result, count);
    auto* const hashes = FlatVector::GetDataMutable<int32_t>(result);
    std::fill_n(hashes, count, 0);
    for (size_t i = 0; i < columns.size(); ++i) {
      Vector column = columns[i](arguments.data[i], count);
      auto* const next = FlatVector::GetDataMutable<int32_t>(column);
      if (const auto& validity = FlatVector::ValidityMutable(column); validity.CanHaveNull()) {
        for (idx_t row = 0; row < count; ++row) {
          next[row] &= -static_cast<int32_t>(validity.RowIsValidUnsafe(row));
        }
      }
      for (idx_t row = 0; row < count; ++row) hashes[row] = CombineHashes(hashes[row], next[row]);
    }
  });
}

}  // namespace skep
