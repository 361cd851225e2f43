#include "functions/nested/sort_keys.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <duckdb/function/create_sort_key.hpp>
#include <functional>
#include <numeric>

namespace skep {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

template <typename T>
SortKey KeyOf(const T& value) {
  if constexpr (std::is_same_v<T, duckdb::string_t>) {
    return {value.GetPrefixIntegerComparable(), true, View(value)};
  } else if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return {UINT64_MAX, true, {}};
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value) + 0.0);  // -0.0 is 0.0
    return {(bits & kSignBit) != 0 ? ~bits : bits | kSignBit, true, {}};
  } else {
    return {static_cast<uint64_t>(int64_t{value}) ^ kSignBit, true, {}};
  }
}

Vector Zip(const std::vector<Vector>& fields, idx_t count) {
  duckdb::child_list_t<duckdb::LogicalType> types;
  std::vector<const Vector*> pointers;
  for (const Vector& field : fields) {
    types.emplace_back(fmt::format("f{}", types.size()), field.GetType());
    pointers.push_back(&field);
  }
  return Structs(duckdb::LogicalType::STRUCT(types), pointers, count);
}

// Inside a nested value DuckDB sorts NULL highest. With a flag before each value, it comes first.
Vector NullsFirst(const Vector& values) {
  const auto validity = values.Validity();
  std::vector<int32_t> present(values.size());
  for (idx_t row = 0; row < present.size(); ++row) present[row] = validity.IsValid(row) ? 1 : 0;
  std::vector<Vector> fields;
  fields.push_back(IntVector(present));
  fields.push_back(Vector::Ref(values));
  return Zip(fields, present.size());
}

// Hive compares maps by size, and then entry by entry in the order of their keys. So do lists of
// the sorted entries, if each entry starts with the size. This rewrites `ranges` for such lists.
Vector SortedEntries(const Vector& entries, std::span<list_entry_t> ranges) {
  const SortKeys keys(FieldOf(entries, 0));
  Picks picks;
  std::vector<int32_t> sizes;
  for (list_entry_t& range : ranges) {
    const idx_t start = picks.size();
    picks.resize(start + range.length);
    sizes.resize(picks.size(), static_cast<int32_t>(range.length));
    const std::span row = std::span(picks).subspan(start);
    std::iota(row.begin(), row.end(), std::exchange(range.offset, start));
    std::ranges::sort(row, [&](auto left, auto right) { return keys[left] < keys[right]; });
  }
  std::vector<Vector> fields;
  fields.push_back(IntVector(sizes));
  fields.push_back(Gather(entries, picks));
  return Zip(fields, picks.size());
}

// A vector whose rows DuckDB orders as Hive orders those of the given one.
Vector Comparable(const Vector& given, const Type& type) {
  if (!type.IsNested()) return Vector::Ref(given);
  const idx_t count = given.size();
  const auto with_nulls = [&](Vector vector) {
    const auto validity = given.Validity();
    for (idx_t row = 0; row < count; ++row) {
      if (!validity.IsValid(row)) duckdb::FlatVector::ValidityMutable(vector).SetInvalid(row);
    }
    return vector;
  };
  if (given.GetType().InternalType() == duckdb::PhysicalType::STRUCT) {
    std::vector<Vector> fields;
    if (type.Is(TypeKind::kUnion)) fields.push_back(Vector::Ref(FieldOf(given, 0)));
    for (const Field& child : type.children()) {
      fields.push_back(NullsFirst(Comparable(FieldOf(given, fields.size()), child.type)));
    }
    return with_nulls(Zip(fields, count));
  }

  Vector ranges(given.GetType(), std::max<idx_t>(count, 1));
  CopyRanges(given, count, ranges);
  const bool is_map = type.Is(TypeKind::kMap);  // whose entries are structs of its children
  const Vector plain = Comparable(ElementsOf(given), is_map ? type : type.child(0));
  const Vector elements = is_map
                              ? SortedEntries(plain, {RowsOf<list_entry_t>(ranges, count), count})
                              : NullsFirst(plain);
  Vector lists(duckdb::LogicalType::LIST(elements.GetType()), std::max<idx_t>(count, 1));
  CopyRanges(ranges, count, lists);
  SetElements(lists, elements);
  return with_nulls(std::move(lists));
}

}  // namespace

Vector OrderBytes(const Vector& vector, const Type& type) {
  Vector bytes(duckdb::LogicalType::BLOB, std::max<idx_t>(vector.size(), 1));
  duckdb::CreateSortKeyHelpers::CreateSortKeyWithValidity(
      Comparable(vector, type), bytes,
      {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_FIRST});
  duckdb::FlatVector::SetSize(bytes, vector.size());
  return bytes;
}

template <typename T>
void SortKeys::Read(const Vector& vector) {
  const Cells<T> cells(vector);
  const idx_t count = row_mask_ == 0 ? 1 : vector.size();
  keys_.reserve(count);
  for (idx_t row = 0; row < count; ++row) {
    const T* value = cells[row];
    keys_.push_back(value != nullptr ? KeyOf(*value) : SortKey{});
  }
}

SortKeys::SortKeys(const Vector& vector, const Type& type)
    : row_mask_(vector.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR ? 0 : ~idx_t{0}) {
  using Stored = duckdb::PhysicalType;
  if (vector.size() == 0) return;
  switch (vector.GetType().InternalType()) {
    case Stored::BOOL:
      Read<bool>(vector);
      break;
    case Stored::INT8:
      Read<int8_t>(vector);
      break;
    case Stored::INT16:
      Read<int16_t>(vector);
      break;
    case Stored::INT32:
      Read<int32_t>(vector);
      break;
    case Stored::INT64:
      Read<int64_t>(vector);
      break;
    case Stored::FLOAT:
      Read<float>(vector);
      break;
    case Stored::DOUBLE:
      Read<double>(vector);
      break;
    case Stored::VARCHAR:
      Read<duckdb::string_t>(vector);
      break;
    default:
      encoded_.emplace(OrderBytes(vector, type));
      Read<duckdb::string_t>(*encoded_);
  }
}

void KeyTable::Reset(size_t capacity) { slots_.assign(std::bit_ceil(2 * capacity + 1), {}); }

size_t KeyTable::SlotOf(const SortKey& key) const {
  uint64_t hash = key.tail.size() <= 4 ? key.head : std::hash<std::string_view>()(key.tail);
  hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
  const size_t mask = slots_.size() - 1;
  size_t slot = (hash >> 32) & mask;
  while (slots_[slot].key != nullptr && *slots_[slot].key != key) slot = (slot + 1) & mask;
  return slot;
}

duckdb::sel_t& KeyTable::operator[](const SortKey& key) {
  Slot& slot = slots_[SlotOf(key)];
  slot.key = &key;
  return slot.row;
}

void SetMapEntries(const Vector& keys, const Vector& values, idx_t count, Vector& maps) {
  const SortKeys sort_keys(keys);
  auto* const ranges = RowsOf<list_entry_t>(maps, count);
  KeyTable places;
  Picks picks;
  picks.reserve(keys.size());
  for (idx_t row = 0; row < count; ++row) {
    const list_entry_t given = ranges[row];
    const idx_t start = picks.size();
    places.Reset(given.length);
    for (idx_t entry = given.offset; entry < given.offset + given.length; ++entry) {
      duckdb::sel_t& place = places[sort_keys[entry]];
      if (place == kNoRow) {
        place = static_cast<duckdb::sel_t>(picks.size());
        picks.emplace_back();
      }
      picks[place] = static_cast<duckdb::sel_t>(entry);
    }
    ranges[row] = {start, picks.size() - start};
  }
  const Vector entries = ElementStructs(maps, {&keys, &values}, keys.size());
  SetElements(maps, picks.size() == keys.size() ? Vector::Ref(entries) : Gather(entries, picks));
}

}  // namespace skep
