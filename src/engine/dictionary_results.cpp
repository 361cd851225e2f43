#include "engine/dictionary_results.h"

#include <utility>

namespace skep {
namespace {

using duckdb::DictionaryVector;
using duckdb::sel_t;

constexpr idx_t kMostEntries = 20'000;  // as in DuckDB
constexpr sel_t kUnknown = UINT32_MAX;

}  // namespace

bool DictionaryResults::TryRun(const Kernel::Body& body, DataChunk& arguments, Vector& result) {
  const Vector& values = arguments.data[argument_];
  if (values.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) return false;
  const std::string& id = DictionaryVector::DictionaryId(values);
  const duckdb::optional_idx size = DictionaryVector::DictionarySize(values);
  if (id.empty() || !size.IsValid() || size.GetIndex() > kMostEntries) return false;
  // The id is back only once the places and the results agree again, since the kernel may throw.
  if (std::exchange(dictionary_id_, "") != id) {
    places_.assign(size.GetIndex(), kUnknown);
    known_.emplace(result.GetType());
  }

  const idx_t count = arguments.size();
  const duckdb::SelectionVector& entries = DictionaryVector::SelVector(values);
  duckdb::SelectionVector rows(count);
  const idx_t known_count = known_->size();
  fresh_.clear();
  for (idx_t row = 0; row < count; ++row) {
    const auto entry = static_cast<sel_t>(entries.get_index(row));
    if (places_[entry] == kUnknown) {
      places_[entry] = static_cast<sel_t>(known_count + fresh_.size());
      fresh_.push_back(entry);
    }
    rows.set_index(row, places_[entry]);
  }
  if (!fresh_.empty()) Compute(body, arguments);
  dictionary_id_ = id;

  // The result must not share what still grows, as the elements of lists do. Text stays in place.
  if (result.GetType().IsNested()) {
    result.Copy(*known_, rows, count, 0, 0, count);
    return true;
  }
  Vector gathered = Vector::Ref(*known_);
  gathered.Flatten(rows, count);
  result.Reference(gathered);
  return true;
}

void DictionaryResults::Compute(const Kernel::Body& body, const DataChunk& arguments) {
  const idx_t count = fresh_.size();
  duckdb::SelectionVector selection(count);
  DataChunk chunk;
  for (size_t i = 0; i < arguments.ColumnCount(); ++i) {
    const Vector& argument = arguments.data[i];
    for (idx_t row = 0; row < count; ++row) {
      selection.set_index(row, i == argument_ ? fresh_[row] : 0);
    }
    chunk.data.push_back(
        Vector::Ref(i == argument_ ? DictionaryVector::Child(argument) : argument));
    chunk.data.back().Flatten(selection, count);
  }
  chunk.SetCardinalityUnsafe(count);
  Vector computed(known_->GetType());
  body(chunk, computed);
  if (computed.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) {
    duckdb::FlatVector::SetSize(computed, count);
  }
  known_->Append(computed, count, duckdb::VectorAppendMode::ALLOW_RESIZE);
}

}  // namespace skep
