#include "formats/map_keys.h"

#include <algorithm>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <map>
#include <span>

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::list_entry_t;

bool HasEqualPair(std::span<duckdb::hash_t> hashes) {
  constexpr size_t kFewKeys = 32;
  if (hashes.size() > kFewKeys) {
    std::ranges::sort(hashes);
    return std::ranges::adjacent_find(hashes) != hashes.end();
  }
  size_t equal = 0;
  for (size_t i = 1; i < hashes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) equal += hashes[i] == hashes[j] ? 1 : 0;
  }
  return equal > 0;
}

bool MayRepeatKeys(std::span<const list_entry_t> maps, const Vector& keys) {
  if (std::ranges::all_of(maps, [](const list_entry_t& map) { return map.length < 2; })) {
    return false;
  }
  Vector hashed(duckdb::LogicalType::HASH, keys.size());
  duckdb::VectorOperations::Hash(keys, hashed);
  hashed.Flatten();
  auto* hashes = FlatVector::GetDataMutable<duckdb::hash_t>(hashed);
  return std::ranges::any_of(maps, [&](const list_entry_t& map) {
    return HasEqualPair({hashes + map.offset, map.length});
  });
}

}  // namespace

void MergeRepeatedKeys(const Type& key_type, Vector& maps) {
  const std::span ranges(FlatVector::GetDataMutable<list_entry_t>(maps), maps.size());
  Vector& entries = duckdb::ListVector::GetChildMutable(maps);
  const Vector& keys = duckdb::StructVector::GetEntries(entries)[0];
  if (!MayRepeatKeys(ranges, keys)) return;

  std::vector<Value> values;
  ReadValues(keys, key_type, keys.size(), values);
  duckdb::SelectionVector kept(values.size());
  idx_t count = 0;
  for (list_entry_t& range : ranges) {
    std::map<Value, idx_t> places;
    const idx_t first = count;
    for (idx_t entry = range.offset; entry < range.offset + range.length; ++entry) {
      const auto [place, is_new] = places.emplace(std::move(values[entry]), count);
      kept.set_index(place->second, entry);
      if (is_new) ++count;
    }
    range = {first, count - first};
  }
  entries.Slice(kept, count);
  entries.Flatten();
}

}  // namespace skep
