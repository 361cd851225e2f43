#include "engine/grouping/key_slots.h"

#include <bit>

#include "engine/cache/packed_column.h"

namespace skep {
namespace {

size_t WidthOf(const duckdb::LogicalType& type) {
  return duckdb::GetTypeIdSize(type.InternalType());
}

Int128 AsInteger(const duckdb::Value& value) {
  return FromHuge(value.GetValue<duckdb::hugeint_t>());
}

// In unsigned numbers, a value under the bounds wraps to over them.
template <typename Bits>
void AddDigits(const Vector& column, idx_t count, Bits low, uint32_t radix,
               uint32_t* __restrict slots) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(format);
  const auto* const values = reinterpret_cast<const Bits*>(format.data);
  const auto span = static_cast<Bits>(radix - 2);
  Bits outside = 0;
  const auto digit = [&](idx_t at) {
    const auto offset = static_cast<Bits>(values[at] - low);
    outside |= offset > span ? 1 : 0;
    return static_cast<uint32_t>(offset) + 1;
  };
  if (format.validity.CannotHaveNull() && !format.sel->IsSet()) {
    for (idx_t row = 0; row < count; ++row) slots[row] = (slots[row] * radix) + digit(row);
  } else {
    for (idx_t row = 0; row < count; ++row) {
      const idx_t at = format.sel->get_index(row);
      slots[row] = (slots[row] * radix) + (format.validity.RowIsValid(at) ? digit(at) : 0);
    }
  }
  if (outside != 0) throw duckdb::InternalException("A key of a grouping is outside its bounds");
}

}  // namespace

std::optional<KeySlots> KeySlots::Of(const duckdb::LogicalAggregate& grouping) {
  using duckdb::NumericStats;
  if (grouping.groups.empty() || grouping.group_stats.size() != grouping.groups.size()) return {};
  KeySlots slots;
  for (size_t i = 0; i < grouping.groups.size(); ++i) {
    const duckdb::LogicalType& type = grouping.groups[i]->GetReturnType();
    if (!type.IsIntegral() || WidthOf(type) > sizeof(int64_t)) return {};
    const duckdb::BaseStatistics* known = grouping.group_stats[i].get();
    const bool has_bounds = known != nullptr && NumericStats::HasMinMax(*known);
    const Int128 low =
        AsInteger(has_bounds ? NumericStats::Min(*known) : duckdb::Value::MinimumValue(type));
    const Int128 high =
        AsInteger(has_bounds ? NumericStats::Max(*known) : duckdb::Value::MaximumValue(type));
    const Int128 radix = high - low + 2;
    if (high < low || radix * slots.count_ > INT32_MAX) return {};
    slots.keys_.push_back({static_cast<uint64_t>(low), static_cast<uint32_t>(radix)});
    slots.count_ *= static_cast<uint32_t>(radix);
    slots.bits_ += std::bit_width(static_cast<uint32_t>(radix));
  }
  return slots;
}

void KeySlots::Find(const DataChunk& keys, uint32_t* slots) const {
  std::fill_n(slots, keys.size(), 0);
  for (size_t i = 0; i < keys_.size(); ++i) {
    WithSignedOfWidth(WidthOf(keys.data[i].GetType()), [&]<typename T>(T /*zero*/) {
      AddDigits(keys.data[i], keys.size(), static_cast<UnsignedOf<T>>(keys_[i].low), keys_[i].radix,
                slots);
    });
  }
}

void KeySlots::WriteKeys(std::span<uint32_t> slots, DataChunk& rows) const {
  for (size_t i = keys_.size(); i-- > 0;) {
    Vector& column = rows.data[i];
    WithSignedOfWidth(WidthOf(column.GetType()), [&, key = keys_[i]]<typename T>(T /*zero*/) {
      auto* const values = reinterpret_cast<T*>(duckdb::FlatVector::GetDataMutable(column));
      for (size_t row = 0; row < slots.size(); ++row) {
        uint32_t digit = slots[row];
        if (i > 0) {
          slots[row] = digit / key.radix;
          digit %= key.radix;
        }
        values[row] = static_cast<T>(key.low + digit - 1);
        if (digit == 0) duckdb::FlatVector::SetNull(column, row, true);
      }
    });
  }
}

}  // namespace skep
