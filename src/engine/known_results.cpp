#include "engine/known_results.h"

#include <cstring>
#include <utility>

namespace skep {
namespace {

using duckdb::DictionaryVector;
using duckdb::sel_t;

constexpr idx_t kMostEntries = 128'000;
constexpr size_t kMostEntryBytes = size_t{16} << 20;
constexpr int kSlotBits = 15;
constexpr size_t kSlots = size_t{1} << kSlotBits;
constexpr size_t kMostValues = kSlots / 2;
constexpr size_t kMostResultBytes = size_t{4} << 20;
constexpr size_t kFewestRowsPerValue = 4;
constexpr sel_t kUnknown = UINT32_MAX;
constexpr std::string_view kByValue = "by value";

size_t SlotOf(UInt128 bits) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  uint64_t hash = static_cast<uint64_t>(bits) * kOdd;
  hash = (hash ^ (hash >> 32) ^ static_cast<uint64_t>(bits >> 64)) * kOdd;
  return hash >> (64 - kSlotBits);
}

bool AllAreInline(const duckdb::UnifiedVectorFormat& texts, idx_t count) {
  const auto* const data = duckdb::UnifiedVectorFormat::GetDataUnsafe<duckdb::string_t>(texts);
  for (idx_t row = 0; row < count; ++row) {
    const idx_t at = texts.sel->get_index(row);
    if (texts.validity.RowIsValid(at) && !data[at].IsInlined()) return false;
  }
  return true;
}

}  // namespace

void KnownResults::Restart(size_t places, const Vector& result) {
  places_.assign(places, kUnknown);
  known_.emplace(result.GetType());
  values_.clear();
  rows_served_ = 0;
}

bool KnownResults::TryByEntry(const Kernel::Body& body, DataChunk& arguments, Vector& result) {
  const Vector& values = arguments.data[argument_];
  if (values.GetVectorType() != duckdb::VectorType::DICTIONARY_VECTOR) return false;
  const std::string& id = DictionaryVector::DictionaryId(values);
  const duckdb::optional_idx size = DictionaryVector::DictionarySize(values);
  if (id.empty() || !size.IsValid() || size.GetIndex() > kMostEntries) return false;
  if (owner_ == id && known_->GetAllocationSize() > kMostEntryBytes) return false;
  if (std::exchange(owner_, "") != id) Restart(size.GetIndex(), result);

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
  Compute(body, arguments, DictionaryVector::Child(values));
  owner_ = id;
  Gather(rows, count, result);
  return true;
}

bool KnownResults::TryByValue(const Kernel::Body& body, DataChunk& arguments, Vector& result) {
  const Vector& values = arguments.data[argument_];
  const idx_t count = arguments.size();
  if (values.GetType().IsNested() || count > kBatchRows) return false;
  const duckdb::PhysicalType layout = values.GetType().InternalType();
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(format);
  // A short text lies in its string_t, padded with zeros.
  if (layout == duckdb::PhysicalType::VARCHAR && !AllAreInline(format, count)) return false;

  if (std::exchange(owner_, "") != kByValue) {
    Restart(kSlots + 1, result);
  } else if (values_.size() > kMostValues || known_->GetAllocationSize() > kMostResultBytes) {
    // Sorted values go on repeating, though they are never the same for long.
    if (rows_served_ < kFewestRowsPerValue * values_.size()) return false;
    Restart(kSlots + 1, result);
  }
  duckdb::SelectionVector rows(count);
  const idx_t width = duckdb::GetTypeIdSize(layout);
  const bool repeats = width == 1   ? FindValues<uint8_t>(format, rows, count)
                       : width == 2 ? FindValues<uint16_t>(format, rows, count)
                       : width == 4 ? FindValues<uint32_t>(format, rows, count)
                       : width == 8 ? FindValues<uint64_t>(format, rows, count)
                                    : FindValues<UInt128>(format, rows, count);
  if (!repeats) return false;
  Compute(body, arguments, values);
  owner_ = kByValue;
  rows_served_ += count;
  Gather(rows, count, result);
  return true;
}

template <typename Bits>
bool KnownResults::FindValues(const duckdb::UnifiedVectorFormat& values,
                              duckdb::SelectionVector& rows, idx_t count) {
  fresh_.clear();
  for (idx_t row = 0; row < count; ++row) {
    const idx_t at = values.sel->get_index(row);
    Bits bits = 0;
    size_t slot = kSlots;
    if (values.validity.RowIsValid(at)) {
      std::memcpy(&bits, values.data + at * sizeof bits, sizeof bits);
      slot = SlotOf(bits);
      while (places_[slot] != kUnknown && values_[places_[slot]] != bits) {
        slot = (slot + 1) % kSlots;
      }
    }
    if (places_[slot] == kUnknown) {
      places_[slot] = static_cast<sel_t>(values_.size());
      values_.push_back(bits);
      fresh_.push_back(static_cast<sel_t>(row));
    }
    rows.set_index(row, places_[slot]);
  }
  // If nine in ten of a whole batch are new, there are more values than the table holds.
  return fresh_.size() * 10 < kBatchRows * 9;
}

void KnownResults::Compute(const Kernel::Body& body, const DataChunk& arguments,
                           const Vector& source) {
  const idx_t count = fresh_.size();
  if (count == 0) return;
  duckdb::SelectionVector selection(count);
  DataChunk chunk;
  for (size_t i = 0; i < arguments.ColumnCount(); ++i) {
    for (idx_t row = 0; row < count; ++row) {
      selection.set_index(row, i == argument_ ? fresh_[row] : 0);
    }
    chunk.data.push_back(Vector::Ref(i == argument_ ? source : arguments.data[i]));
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

// The result must not share what still grows, as the elements of lists do. Text stays in place.
void KnownResults::Gather(const duckdb::SelectionVector& rows, idx_t count, Vector& result) const {
  if (result.GetType().IsNested()) return result.Copy(*known_, rows, count, 0, 0, count);
  Vector gathered = Vector::Ref(*known_);
  gathered.Flatten(rows, count);
  result.Reference(gathered);
}

}  // namespace skep
