#include "formats/orc/sparse_rows.h"

#include <cstring>
#include <span>

namespace skep::orc_format {
namespace {

using duckdb::FlatVector;
using Flags = std::span<const uint8_t>;

// Works from the back, so that no value is overwritten before it has moved.
template <typename T>
void SpreadItems(T* items, Flags flags, size_t values, T filler) {
  for (size_t row = flags.size(); row-- > 0;) {
    values -= flags[row];
    const std::array<T, 2> choices = {filler, items[values]};
    items[row] = choices[flags[row]];
  }
}

template <size_t kSize>
void SpreadBytes(Target target, Flags flags, size_t values) {
  using Item = std::array<char, kSize>;
  SpreadItems(target.Data<Item>(), flags, values, Item{});
}

void SpreadValidity(Target target, Flags flags, size_t values) {
  duckdb::ValidityMask& validity = FlatVector::ValidityMutable(target.vector);
  const bool had_nulls = validity.CanHaveNull();
  validity.EnsureWritable();
  size_t row = flags.size();
  // Whole bytes of a fresh mask are packed from eight flags at once.
  const size_t packed_rows = had_nulls || target.first % 8 != 0 ? 0 : row / 8 * 8;
  while (row > packed_rows) {
    values -= flags[--row];
    const bool valid = flags[row] != 0 && validity.RowIsValidUnsafe(target.first + values);
    validity.Set(target.first + row, valid);
  }
  auto* bytes = reinterpret_cast<uint8_t*>(validity.GetData()) + target.first / 8;
  for (size_t i = 0; i < packed_rows / 8; ++i) {
    uint64_t eight = 0;
    std::memcpy(&eight, &flags[8 * i], sizeof(eight));
    bytes[i] = eight * 0x0102040810204080 >> 56;
  }
}

void SpreadVector(Target target, Flags flags, size_t values) {
  Vector& vector = target.vector;
  if (vector.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR) {
    // The last entry of a dictionary is NULL.
    const auto null_code =
        static_cast<uint32_t>(duckdb::DictionaryVector::Child(vector).size() - 1);
    SpreadItems(duckdb::DictionaryVector::SelVector(vector).data(), flags, values, null_code);
    vector.BufferMutable().SetVectorSizeOnly(flags.size());
    return;
  }
  SpreadValidity(target, flags, values);
  const duckdb::PhysicalType type = vector.GetType().InternalType();
  if (type == duckdb::PhysicalType::STRUCT) {
    for (Vector& field : duckdb::StructVector::GetEntries(vector)) {
      SpreadVector({field, target.first}, flags, values);
    }
    return;
  }
  switch (duckdb::GetTypeIdSize(type)) {
    case 1:
      return SpreadBytes<1>(target, flags, values);
    case 2:
      return SpreadBytes<2>(target, flags, values);
    case 4:
      return SpreadBytes<4>(target, flags, values);
    case 8:
      return SpreadBytes<8>(target, flags, values);
    default:
      return SpreadBytes<16>(target, flags, values);
  }
}

}  // namespace

size_t CountOnes(const uint8_t* flags, size_t count) {
  uint16_t ones = 0;  // narrow, for wider vectors
  for (size_t i = 0; i < count; ++i) ones += flags[i];
  return ones;
}

void SparseRows::Map(const uint8_t* has_value, Selection rows) {
  const size_t extent = Extent(rows);
  const size_t stored = CountOnes(has_value, extent);
  row_count_ = rows.count;
  values_after_ = 0;
  if (stored == extent) {
    values_ = rows;
    return;
  }
  if (rows.offsets == nullptr) {
    values_ = {nullptr, stored};
    flags_ = has_value;
    return;
  }

  // Each row's rank among the values; those of the selected rows then replace them in place.
  for (uint32_t row = 0, rank = 0; row < extent; rank += has_value[row++]) offsets_[row] = rank;
  size_t count = 0;
  for (size_t i = 0; i < rows.count; ++i) {
    const uint32_t row = rows.offsets[i];
    offsets_[count] = offsets_[row];
    selected_flags_[i] = has_value[row];
    count += has_value[row];
  }
  flags_ = selected_flags_.data();
  values_ = count == 0 ? Selection{} : Select(offsets_.data(), count);
  values_after_ = stored - (count == 0 ? 0 : Extent(values_));
}

void SparseRows::Spread(Target target) const {
  if (values_.count < row_count_) SpreadVector(target, {flags_, row_count_}, values_.count);
}

}  // namespace skep::orc_format
