#include "engine/scan/column_claim.h"

#include <array>
#include <cstring>
#include <duckdb/storage/statistics/base_statistics.hpp>

#include "engine/cache/packed_column.h"
#include "engine/scan/row_lists.h"

namespace skep {
namespace {

// A dictionary may have a NULL that no row uses.
bool HasNull(const duckdb::UnifiedVectorFormat& values, idx_t count) {
  if (values.validity.CannotHaveNull()) return false;
  if (!values.sel->IsSet()) return !values.validity.CheckAllValid(count);
  const uint64_t* const valid = values.validity.GetData();
  const duckdb::sel_t* const places = values.sel->data();
  uint64_t all = 1;
  for (idx_t row = 0; row < count; ++row) all &= valid[places[row] / 64] >> (places[row] % 64);
  return all == 0;
}

}  // namespace

void ColumnClaim::Add(const duckdb::BaseStatistics& statistics) {
  using duckdb::NumericStats;
  allows_null_ = allows_null_ && statistics.CanHaveNull();
  if (!statistics.GetType().IsIntegral() || !NumericStats::HasMinMax(statistics)) return;
  has_bounds_ = true;
  low_ = FromHuge(NumericStats::Min(statistics).GetValue<duckdb::hugeint_t>());
  high_ = FromHuge(NumericStats::Max(statistics).GetValue<duckdb::hugeint_t>());
}

// In unsigned numbers, a value under the bounds wraps to over them.
template <typename Bits>
bool ColumnClaim::AreInBounds(const duckdb::UnifiedVectorFormat& values, idx_t count) const {
  const auto low = static_cast<Bits>(low_);
  const auto span = static_cast<Bits>(static_cast<Bits>(high_) - low);
  if constexpr (sizeof(Bits) == sizeof(uint32_t) || sizeof(Bits) == sizeof(uint64_t)) {
    if (!values.sel->IsSet()) {
      // What lies outside is a range too, from above the bounds round to below them.
      std::array<uint32_t, kBatchRows> rows;
      return span == std::numeric_limits<Bits>::max() ||
             KeepValid(values.validity.GetData(), rows.data(),
                       ListInRange(reinterpret_cast<const Bits*>(values.data), count,
                                   low + span + 1, ~span - 1, rows.data())) == 0;
    }
  }
  const auto is_outside = [&, data = values.data](idx_t at) -> Bits {
    Bits value = 0;
    std::memcpy(&value, data + (at * sizeof value), sizeof value);
    return static_cast<Bits>(value - low) > span ? 1 : 0;
  };
  Bits outside = 0;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t at = values.sel->get_index(row);
    outside |= is_outside(at) & static_cast<Bits>(values.validity.RowIsValid(at));
  }
  return outside == 0;
}

bool ColumnClaim::HoldsFor(const Vector& values, idx_t count) const {
  if (values.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
    count = std::min<idx_t>(count, 1);
  }
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(format);
  if (!allows_null_ && HasNull(format, count)) return false;
  const auto are_in_bounds = [&]<typename T>(T /*zero*/) {
    return AreInBounds<UnsignedOf<T>>(format, count);
  };
  return !has_bounds_ ||
         WithSignedOfWidth(duckdb::GetTypeIdSize(values.GetType().InternalType()), are_in_bounds);
}

}  // namespace skep
