#include "vector/row_batch.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/error.h"
#include "vector/copy_string.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::hugeint_t;
using duckdb::sel_t;
using duckdb::VectorType;

constexpr idx_t kWordBits = 64;

CellKind StorageOf(const Vector& vector) {
  using Layout = duckdb::PhysicalType;
  switch (vector.GetType().InternalType()) {
    case Layout::BOOL:
      return CellKind::kBool;
    case Layout::INT8:
      return CellKind::kInt8;
    case Layout::INT16:
      return CellKind::kInt16;
    case Layout::INT32:
      return CellKind::kInt32;
    case Layout::INT64:
      return CellKind::kInt64;
    case Layout::INT128:
      return CellKind::kInt128;
    case Layout::FLOAT:
      return CellKind::kFloat;
    case Layout::DOUBLE:
      return CellKind::kDouble;
    case Layout::VARCHAR:
      return CellKind::kBytes;
    default:
      throw Error(ErrorCode::kInternal, "A row kernel cannot take a vector of {}",
                  vector.GetType().ToString());
  }
}

// Calls `use` with a value of the integer type that is as wide as the storage.
template <typename Use>
void WithBitsOf(CellKind storage, Use use) {
  switch (storage) {
    case CellKind::kBool:
    case CellKind::kInt8:
      return use(int8_t{});
    case CellKind::kInt16:
      return use(int16_t{});
    case CellKind::kInt32:
    case CellKind::kFloat:
      return use(int32_t{});
    case CellKind::kInt64:
    case CellKind::kDouble:
      return use(int64_t{});
    default:
      return use(Int128{});
  }
}

template <typename From, typename To>
void CopyAs(const void* __restrict from, const sel_t* selection, idx_t count, void* __restrict to) {
  const auto copy = [&](idx_t source, idx_t target) {
    From value;
    std::memcpy(&value, static_cast<const char*>(from) + source * sizeof(From), sizeof(From));
    const auto converted = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
    std::memcpy(static_cast<char*>(to) + target * sizeof(To), &converted, sizeof(To));
  };
  if (selection != nullptr) {
    for (idx_t i = 0; i < count; ++i) copy(selection[i], i);
  } else {
    for (idx_t i = 0; i < count; ++i) copy(i, i);
  }
}

// Gathers through `selection`, if there is one, and changes the width.
void Copy(CellKind from_storage, const void* from, const sel_t* selection, idx_t count,
          CellKind to_storage, void* to) {
  if (from_storage == CellKind::kFloat && to_storage == CellKind::kDouble) {
    CopyAs<float, double>(from, selection, count, to);
  } else if (from_storage == CellKind::kDouble && to_storage == CellKind::kFloat) {
    CopyAs<double, float>(from, selection, count, to);
  } else if (from_storage == to_storage ||
             std::max(from_storage, to_storage) <= CellKind::kInt128) {
    WithBitsOf(from_storage, [&]<typename From>(From /*tag*/) {
      WithBitsOf(to_storage,
                 [&]<typename To>(To /*tag*/) { CopyAs<From, To>(from, selection, count, to); });
    });
  } else {
    throw Error(ErrorCode::kInternal, "A row kernel does not match the type of its vector");
  }
}

// Room for `count` elements of any storage.
void* Reserve(std::vector<hugeint_t>& scratch, idx_t count) {
  if (scratch.size() < count) scratch.resize(count);
  return scratch.data();
}

// One bit per row, set while the row still needs a value.
class RowSet {
 public:
  void Fill(idx_t count, bool present) {
    words_.assign((count + kWordBits - 1) / kWordBits, present ? ~uint64_t{0} : 0);
    count_ = count;
    is_full_ = present;
  }

  void Add(idx_t row) { words_[row / kWordBits] |= uint64_t{1} << (row % kWordBits); }

  void RemoveNulls(const duckdb::ValidityMask& validity, const sel_t* selection) {
    if (validity.CannotHaveNull()) return;
    is_full_ = false;
    for (idx_t word = 0; word < words_.size(); ++word) {
      if (selection == nullptr) {
        words_[word] &= validity.GetValidityEntryUnsafe(word);
        continue;
      }
      uint64_t valid = 0;
      const idx_t first = word * kWordBits;
      for (idx_t bit = 0; bit < std::min(kWordBits, count_ - first); ++bit) {
        valid |= static_cast<uint64_t>(validity.RowIsValidUnsafe(selection[first + bit])) << bit;
      }
      words_[word] &= valid;
    }
  }

  void MarkOthersNull(duckdb::ValidityMask& validity) const {
    if (is_full_) return;
    validity.Initialize(std::max(validity.Capacity(), count_));
    std::ranges::copy(words_, validity.GetData());
  }

  void ListRuns(std::vector<RowRun>& runs) const {
    runs.clear();
    for (idx_t begin = Find(0, true); begin < count_;) {
      const idx_t end = is_full_ ? count_ : Find(begin, false);
      runs.push_back({begin, end});
      begin = Find(end, true);
    }
  }

 private:
  // The first row from `row` on that is present, or absent.
  idx_t Find(idx_t row, bool present) const {
    for (; row < count_; row = (row | (kWordBits - 1)) + 1) {
      const uint64_t word = words_[row / kWordBits];
      if (const uint64_t bits = (present ? word : ~word) >> (row % kWordBits)) {
        return std::min(count_, row + static_cast<idx_t>(std::countr_zero(bits)));
      }
    }
    return count_;
  }

  std::vector<uint64_t> words_;
  idx_t count_ = 0;
  bool is_full_ = false;
};

// Presents one argument as a plain array.
class Input {
 public:
  explicit Input(CellKind storage) : storage_(storage) {}

  CellKind storage() const { return storage_; }

  const void* Prepare(const Vector& vector, idx_t count, RowSet& rows) {
    if (vector.GetVectorType() == VectorType::CONSTANT_VECTOR) return Repeat(vector, count);
    duckdb::UnifiedVectorFormat format;
    vector.ToUnifiedFormat(format);
    const sel_t* const selection = format.sel->data();
    rows.RemoveNulls(format.validity, selection);
    const CellKind stored = StorageOf(vector);
    if (selection == nullptr && stored == storage_) return format.data;
    repeats_ = 0;
    Copy(stored, format.data, selection, count, storage_, Reserve(scratch_, count));
    return scratch_.data();
  }

 private:
  // A constant seldom changes, so the array of its copies is kept from batch to batch.
  const void* Repeat(const Vector& vector, idx_t count) {
    hugeint_t value = 0;
    Copy(StorageOf(vector), duckdb::ConstantVector::GetData(vector), nullptr, 1, storage_, &value);
    if (count > repeats_ || value != repeated_) {
      const std::vector<sel_t> zeros(count);
      Copy(storage_, &value, zeros.data(), count, storage_, Reserve(scratch_, count));
      repeated_ = value;
      repeats_ = count;
    }
    return scratch_.data();
  }

  CellKind storage_;
  std::vector<hugeint_t> scratch_;
  hugeint_t repeated_ = 0;
  idx_t repeats_ = 0;
};

class RowDriver {
 public:
  RowDriver(const std::vector<CellKind>& parameters, CellKind result, RowCalls calls,
            std::function<void(RowBatch&)> loop)
      : inputs_(parameters.begin(), parameters.end()),
        result_(result),
        calls_(calls),
        loop_(std::move(loop)) {}

  void operator()(DataChunk& arguments, Vector& result) {
    const idx_t count = arguments.size();
    vectors_.clear();
    size_t varying = 0;
    size_t last_varying = 0;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Vector& vector = arguments.data[i];
      vectors_.push_back(&vector);
      if (vector.GetVectorType() != VectorType::CONSTANT_VECTOR) {
        ++varying;
        last_varying = i;
      } else if (duckdb::ConstantVector::IsNull(vector)) {
        duckdb::ConstantVector::SetNull(result, duckdb::count_t(count));
        return;
      }
    }
    const bool may_share = calls_ != RowCalls::kEveryRow && count > 1;
    if (may_share && varying == 1 && TryPerDictionaryEntry(last_varying, count, result)) return;
    const bool is_constant = may_share && varying == 0;
    rows_.Fill(is_constant ? 1 : count, true);
    Run(is_constant ? 1 : count, result);
    if (is_constant) result.SetVectorType(VectorType::CONSTANT_VECTOR);
    FlatVector::SetSize(result, count);
  }

 private:
  // Only the entries in use are computed, since the function may throw for the others.
  bool TryPerDictionaryEntry(size_t index, idx_t count, Vector& result) {
    const Vector& vector = *vectors_[index];
    if (vector.GetVectorType() != VectorType::DICTIONARY_VECTOR ||
        (inputs_[index].storage() != CellKind::kBytes && result_ != CellKind::kBytes)) {
      return false;
    }
    const Vector& entries = duckdb::DictionaryVector::Child(vector);
    const idx_t size = entries.size();
    if (size == 0 || size > count / 2) return false;
    const duckdb::SelectionVector& selection = duckdb::DictionaryVector::SelVector(vector);
    rows_.Fill(size, false);
    for (idx_t row = 0; row < count; ++row) {
      const idx_t entry = selection.get_index(row);
      if (entry >= size) return false;
      rows_.Add(entry);
    }
    vectors_[index] = &entries;
    Vector values(result.GetType(), size);
    Run(size, values);
    FlatVector::SetSize(values, size);
    result.Slice(values, selection, count);
    return true;
  }

  void Run(idx_t count, Vector& result) {
    arrays_.clear();
    for (size_t i = 0; i < inputs_.size(); ++i) {
      arrays_.push_back(inputs_[i].Prepare(*vectors_[i], count, rows_));
    }
    if (calls_ == RowCalls::kAlsoForNulls) {
      runs_.assign(1, {0, count});
    } else {
      rows_.ListRuns(runs_);
    }
    const CellKind stored = StorageOf(result);
    void* const data = FlatVector::GetDataMutable(result);
    batch_.inputs = arrays_.data();
    batch_.runs = runs_;
    batch_.output = stored == result_ ? data : Reserve(output_, count);
    batch_.validity = &FlatVector::ValidityMutable(result);
    if (result_ == CellKind::kBytes) batch_.heap = &duckdb::StringVector::GetStringHeap(result);
    rows_.MarkOthersNull(*batch_.validity);
    loop_(batch_);
    if (stored != result_) Copy(result_, output_.data(), nullptr, count, stored, data);
  }

  std::vector<Input> inputs_;
  CellKind result_;
  RowCalls calls_;
  std::function<void(RowBatch&)> loop_;
  // Scratch space, kept from batch to batch.
  std::vector<const Vector*> vectors_;
  std::vector<const void*> arrays_;
  std::vector<RowRun> runs_;
  std::vector<hugeint_t> output_;
  RowSet rows_;
  RowBatch batch_;
};

}  // namespace

void RowBatch::SetNull(idx_t row) const { validity->SetInvalid(row); }

void RowBatch::SetBytes(idx_t row, std::string_view bytes) const {
  static_cast<duckdb::string_t*>(output)[row] = CopyString(bytes, *heap);
}

KernelPtr MakeRowKernel(std::vector<CellKind> parameters, CellKind result, RowCalls calls,
                        std::function<void(RowBatch&)> loop) {
  return MakeKernel(RowDriver(parameters, result, calls, std::move(loop)));
}

}  // namespace skep
