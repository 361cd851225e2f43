#include "engine/scan/row_filter.h"

#include <duckdb/storage/table/column_segment.hpp>

namespace skep {
namespace {

using duckdb::DictionaryVector;

// Decoding and testing strings or nested values, relative to numbers and dictionary codes.
constexpr double kVariableWidthCost = 8;
// Weights recent batches, since data is often clustered.
constexpr double kDecay = 0.95;

}  // namespace

RowFilter::RowFilter(duckdb::ClientContext& context, const duckdb::TableFilter& filter,
                     const Type& type)
    : type_(type), state_(duckdb::TableFilterState::Initialize(context, filter)) {}

idx_t RowFilter::Evaluate(Vector& values, idx_t count, duckdb::SelectionVector& passed) {
  passed = duckdb::SelectionVector();
  idx_t kept = count;
  duckdb::ColumnSegment::FilterSelection(passed, values, *state_, count, kept);
  return kept;
}

bool RowFilter::JudgeDictionary(Vector& values, idx_t count) {
  if (values.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR || state_->can_throw) {
    return false;
  }
  const std::string& id = DictionaryVector::DictionaryId(values);
  if (id.empty()) return false;
  if (id != dictionary_id_) {
    dictionary_id_ = id;
    dictionary_rows_seen_ = 0;
    verdicts_.clear();
  }
  if (!verdicts_.empty()) return true;
  // A large dictionary may be met by few rows, so it has to earn its evaluation first.
  Vector& entries = DictionaryVector::Child(values);
  const idx_t size = entries.size();
  dictionary_rows_seen_ += count;
  if (size == 0 || dictionary_rows_seen_ < size / 4) return false;

  verdicts_.resize(size);
  duckdb::SelectionVector passed;
  for (idx_t first = 0; first < size; first += kBatchRows) {
    const idx_t rows = std::min(kBatchRows, size - first);
    Vector piece(entries, first, first + rows);
    const idx_t kept = Evaluate(piece, rows, passed);
    for (idx_t i = 0; i < kept; ++i) verdicts_[first + passed.get_index(i)] = 1;
  }
  return true;
}

idx_t RowFilter::Select(Vector& values, idx_t count, duckdb::SelectionVector& passed) {
  idx_t kept = 0;
  if (JudgeDictionary(values, count)) {
    const duckdb::SelectionVector& codes = DictionaryVector::SelVector(values);
    const uint8_t* verdicts = verdicts_.data();
    passed.Initialize(count);
    duckdb::sel_t* out = passed.data();
    for (idx_t row = 0; row < count; ++row) {
      out[kept] = static_cast<duckdb::sel_t>(row);
      kept += verdicts[codes.get_index(row)];
    }
    cost_ = 1;
  } else {
    kept = Evaluate(values, count, passed);
    // An OR gives its rows branch by branch.
    if (kept < count && passed.IsSet() && !std::is_sorted(passed.data(), passed.data() + kept)) {
      std::sort(passed.data(), passed.data() + kept);
    }
    cost_ = duckdb::TypeIsConstantSize(values.GetType().InternalType()) ? 1 : kVariableWidthCost;
  }
  rows_seen_ = rows_seen_ * kDecay + static_cast<double>(count);
  rows_passed_ = rows_passed_ * kDecay + static_cast<double>(kept);
  return kept;
}

bool RowFilter::Passes(const Value& value) {
  Vector vector(PhysicalType(type_), 1);
  duckdb::FlatVector::SetSize(vector, 1);
  WriteValue(value, type_, 0, vector);
  duckdb::SelectionVector passed;
  return Evaluate(vector, 1, passed) == 1;
}

double RowFilter::Rank() const { return cost_ / (1.001 - rows_passed_ / rows_seen_); }

}  // namespace skep
