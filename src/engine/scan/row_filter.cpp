#include "engine/scan/row_filter.h"

#include <array>
#include <duckdb/storage/table/column_segment.hpp>

#include "engine/scan/key_sieve.h"

namespace skep {
namespace {

using duckdb::DictionaryVector;

// Decoding and testing strings or nested values, relative to numbers and dictionary codes.
constexpr double kVariableWidthCost = 8;
constexpr double kHashingCost = 3;
// Weights recent batches, since data is often clustered.
constexpr double kDecay = 0.95;

constexpr idx_t kBatchesToJudgeSieve = 6;
constexpr float kMostShareThroughSieve = 0.6F;

// Lists the rows for which `passes` is 1, and returns their number.
template <typename Passes>
idx_t ListRows(idx_t count, duckdb::SelectionVector& passed, const Passes& passes) {
  passed.Initialize(count);
  duckdb::sel_t* const out = passed.data();
  idx_t kept = 0;
  for (idx_t row = 0; row < count; ++row) {
    out[kept] = static_cast<duckdb::sel_t>(row);
    kept += passes(row);
  }
  return kept;
}

// An OR gives its rows branch by branch.
void PutInOrder(duckdb::SelectionVector& passed, idx_t kept, idx_t count) {
  if (kept == count || !passed.IsSet() || std::is_sorted(passed.data(), passed.data() + kept)) {
    return;
  }
  std::array<uint8_t, kBatchRows> is_kept{};
  for (idx_t i = 0; i < kept; ++i) is_kept[passed.get_index_unsafe(i)] = 1;
  ListRows(count, passed, [&](idx_t row) { return is_kept[row]; });
}

double CostOf(const Vector& values) {
  return duckdb::TypeIsConstantSize(values.GetType().InternalType()) ? 1 : kVariableWidthCost;
}

}  // namespace

RowFilter::RowFilter(duckdb::ClientContext& context, const RowTest& test)
    : context_(context), test_(test), sifting_(kBatchesToJudgeSieve, kMostShareThroughSieve) {
  if (test.sieve) return;
  state_ = std::make_unique<duckdb::ExpressionFilterState>(context, *test.condition);
  may_fail_ = state_->can_throw;
  range_ = IntegerRange::Of(*test.condition);
}

idx_t RowFilter::Evaluate(Vector& values, idx_t count, duckdb::SelectionVector& passed) {
  if (range_ && values.GetVectorType() == duckdb::VectorType::FLAT_VECTOR) {
    return range_->Select(values, count, passed);
  }
  passed = duckdb::SelectionVector();
  idx_t kept = count;
  duckdb::ColumnSegment::FilterSelection(passed, values, *state_, count, kept);
  PutInOrder(passed, kept, count);
  return kept;
}

bool RowFilter::JudgeDictionary(Vector& values, idx_t count) {
  if (values.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR || may_fail_) {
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

idx_t RowFilter::SelectByOne(Vector& values, idx_t count, duckdb::SelectionVector& passed) {
  if (!JudgeDictionary(values, count)) {
    cost_ = CostOf(values);
    return Evaluate(values, count, passed);
  }
  cost_ = 1;
  const duckdb::SelectionVector& codes = DictionaryVector::SelVector(values);
  const uint8_t* const verdicts = verdicts_.data();
  return ListRows(count, passed, [&](idx_t row) { return verdicts[codes.get_index(row)]; });
}

idx_t RowFilter::Sift(DataChunk& values, duckdb::SelectionVector& passed) {
  const idx_t kept = sifting_.IsActive()
                         ? test_.sieve->Select(context_, values, test_.key_offsets, passed)
                         : values.size();
  sifting_.Update(kept, values.size());
  return kept;
}

idx_t RowFilter::Select(DataChunk& values, duckdb::SelectionVector& passed) {
  const idx_t count = values.size();
  idx_t kept = 0;
  if (test_.sieve) {
    cost_ = 1 + (kHashingCost * static_cast<double>(values.ColumnCount() - 1));
    kept = Sift(values, passed);
  } else if (values.ColumnCount() == 1) {
    kept = SelectByOne(values.data[0], count, passed);
  } else {
    cost_ = 0;
    for (const Vector& column : values.data) cost_ += CostOf(column);
    passed.Initialize(count);
    kept = state_->executor->SelectExpression(values, passed);
    PutInOrder(passed, kept, count);
  }
  rows_seen_ = rows_seen_ * kDecay + static_cast<double>(count);
  rows_passed_ = rows_passed_ * kDecay + static_cast<double>(kept);
  return kept;
}

bool RowFilter::Passes(const Value& value, const Type& type) {
  Vector vector(PhysicalType(type), 1);
  duckdb::FlatVector::SetSize(vector, 1);
  WriteValue(value, type, 0, vector);
  duckdb::SelectionVector passed;
  return Evaluate(vector, 1, passed) == 1;
}

double RowFilter::Rank() const {
  return may_fail_ ? std::numeric_limits<double>::infinity()
                   : cost_ / (1.001 - rows_passed_ / rows_seen_);
}

}  // namespace skep
