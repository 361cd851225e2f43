#include "engine/grouping/key_fuser.h"

#include <array>
#include <cstring>
#include <limits>

#include "functions/nested/vectors.h"
#include "vector/lasting_dictionary.h"

namespace skep {
namespace {

using duckdb::DictionaryVector;
using duckdb::sel_t;
using duckdb::VectorType;

// DuckDB hashes the rows of a larger dictionary.
constexpr double kMostCombinations = 16'384;

// Each key follows its length.
using Length = uint32_t;
constexpr Length kNull = UINT32_MAX;

void Append(std::optional<std::string_view> key, std::string& fused) {
  const Length length = key ? static_cast<Length>(key->size()) : kNull;
  fused.append(reinterpret_cast<const char*>(&length), sizeof length).append(key.value_or(""));
}

std::optional<std::string_view> Take(std::string_view& fused) {
  Length length = 0;
  std::memcpy(&length, fused.data(), sizeof length);
  const std::string_view key = fused.substr(sizeof length, length == kNull ? 0 : length);
  fused.remove_prefix(sizeof length + key.size());
  return length == kNull ? std::nullopt : std::optional(key);
}

Vector FuseRows(std::span<const Vector> keys, idx_t rows) {
  const std::vector<Texts> texts(keys.begin(), keys.end());
  TextColumn column;
  std::string fused;
  for (idx_t row = 0; row < rows; ++row) {
    fused.clear();
    for (const Texts& key : texts) Append(key[row], fused);
    column.AddOrNull(fused);
  }
  return Vector::Ref(column.Finish());
}

bool IsConstant(const Vector& key) { return key.GetVectorType() == VectorType::CONSTANT_VECTOR; }

idx_t EntriesOf(const Vector& key) {
  return IsConstant(key) ? 1 : DictionaryVector::Child(key).size();
}

std::string SourceOf(const Vector& key) {
  if (!IsConstant(key)) return "#" + DictionaryVector::DictionaryId(key);
  std::string source = "=";
  Append(Texts(key)[0], source);
  return source;
}

}  // namespace

double KeyFuser::CombinationsOf(const DataChunk& keys) {
  double combinations = 1;
  for (const Vector& key : keys.data) {
    if (!IsConstant(key) && !HasLastingDictionary(key))
      return std::numeric_limits<double>::infinity();
    combinations *= static_cast<double>(EntriesOf(key));
  }
  return combinations;
}

void KeyFuser::AddEntries(DataChunk& keys, std::span<const sel_t> combinations) {
  const auto add = [&](sel_t combination) {
    if (entry_of_[combination] != kNoRow) return;
    entry_of_[combination] = static_cast<sel_t>(met_.size());
    met_.push_back(combination);
  };
  std::ranges::for_each(combinations, add);
  // Rare ones might have all the entries made anew for every batch.
  entries_made_ += met_.size();
  if (entries_made_ > entry_of_.size() + kBatchRows) {
    for (sel_t combination = 0; combination < entry_of_.size(); ++combination) add(combination);
  }
  std::vector<Vector> parts;
  idx_t period = entry_of_.size();
  for (const Vector& key : keys.data) {
    const idx_t size = EntriesOf(key);
    period /= size;
    duckdb::SelectionVector picks(met_.size());
    for (idx_t i = 0; i < met_.size(); ++i) picks.set_index(i, met_[i] / period % size);
    parts.emplace_back(IsConstant(key) ? key : DictionaryVector::Child(key), picks, met_.size());
  }
  entries_ = DictionaryVector::CreateReusableDictionary(duckdb::LogicalType::BLOB, met_.size());
  entries_->data.Reference(FuseRows(parts, met_.size()));
}

void KeyFuser::Fuse(DataChunk& keys, Vector& result) {
  const idx_t rows = keys.size();
  const auto by_rows = [&] { result.Reference(FuseRows(keys.data, rows)); };
  const double possible = CombinationsOf(keys);
  if (possible > kMostCombinations || rows == 0) return by_rows();
  std::vector<std::string> sources;
  std::ranges::transform(keys.data, std::back_inserter(sources), SourceOf);
  if (sources != sources_) {
    sources_ = std::move(sources);
    met_.clear();
    rows_met_ = entries_made_ = 0;
    entry_of_.assign(static_cast<size_t>(possible), kNoRow);
  }
  rows_met_ += rows;
  if (possible > std::max(kFewCombinations, static_cast<double>(rows_met_))) return by_rows();
  std::array<sel_t, kBatchRows> combinations{};
  for (const Vector& key : keys.data) {
    if (IsConstant(key)) continue;
    const auto size = static_cast<sel_t>(EntriesOf(key));
    const sel_t* const codes = DictionaryVector::SelVector(key).data();
    for (idx_t row = 0; row < rows; ++row)
      combinations[row] = (combinations[row] * size) + codes[row];
  }
  duckdb::SelectionVector picks(rows);
  const auto pick_all = [&, out = picks.data(), entry_of = entry_of_.data()] {
    sel_t any = 0;
    for (idx_t row = 0; row < rows; ++row) any |= out[row] = entry_of[combinations[row]];
    return any != kNoRow;
  };
  while (!pick_all()) AddEntries(keys, {combinations.data(), rows});
  result.Dictionary(entries_, picks, rows);
}

void KeyFuser::Extract(const Vector& fused, idx_t rows, size_t position, Vector& result) {
  const Texts texts(fused);
  TextColumn column;
  for (idx_t row = 0; row < rows; ++row) {
    std::string_view rest = texts[row].value_or("");
    for (size_t i = 0; i < position; ++i) Take(rest);
    column.AddOrNull(Take(rest));
  }
  result.Reference(column.Finish());
}

}  // namespace skep
