#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "vector/copy_string.h"
#include "vector/kernel.h"

// Tools for kernels that work on whole vectors, as those for nested types do. Most of them only
// decide which elements go where, and leave the moving to Gather, which suits every type.
namespace skep {

using duckdb::list_entry_t;

// Reads any kind of vector whose rows are stored as T.
template <typename T>
class Cells {
 public:
  explicit Cells(const Vector& vector) { vector.ToUnifiedFormat(format_); }

  // Null for NULL.
  const T* operator[](idx_t row) const {
    const idx_t index = format_.sel->get_index(row);
    if (!format_.validity.RowIsValid(index)) return nullptr;
    return duckdb::UnifiedVectorFormat::GetDataUnsafe<T>(format_) + index;
  }

 private:
  duckdb::UnifiedVectorFormat format_;
};

class Texts {
 public:
  explicit Texts(const Vector& vector) : cells_(vector) {}

  std::optional<std::string_view> operator[](idx_t row) const {
    const duckdb::string_t* text = cells_[row];
    return text == nullptr ? std::nullopt : std::optional(View(*text));
  }

 private:
  Cells<duckdb::string_t> cells_;
};

// The rows of an ARRAY or MAP vector, each a range of its elements.
using Lists = Cells<list_entry_t>;

inline const Vector& ElementsOf(const Vector& lists) { return duckdb::ListVector::GetChild(lists); }
inline const Vector& FieldOf(const Vector& structs, size_t index) {
  return duckdb::StructVector::GetEntries(structs)[index];
}

// A flat result's values, after giving it `count` rows.
template <typename T>
T* RowsOf(Vector& result, idx_t count) {
  duckdb::FlatVector::SetSize(result, count);
  return duckdb::FlatVector::GetDataMutable<T>(result);
}

inline void SetNull(Vector& result, idx_t row) { duckdb::FlatVector::SetNull(result, row, true); }

// Row numbers in some vector, or kNoRow for NULL.
using Picks = std::vector<duckdb::sel_t>;
inline constexpr duckdb::sel_t kNoRow = UINT32_MAX;

// A flat vector of the picked rows. It shares strings and nested elements with `source`.
Vector Gather(const Vector& source, const Picks& picks);

// The rows of vectors of one type, one vector after the other.
Vector Concatenate(const std::vector<const Vector*>& parts);

// Row 0 of each column, then row 1 of each, and so on, filled up with NULLs to `width` per row.
Vector Interleave(const std::vector<const Vector*>& columns, idx_t width);

// A vector of `count` structs that shares these fields.
Vector Structs(const duckdb::LogicalType& type, const std::vector<const Vector*>& fields,
               idx_t count);
// The same, of the type of the elements of `lists`.
Vector ElementStructs(const Vector& lists, const std::vector<const Vector*>& fields, idx_t count);

// Makes `elements` the child of a list vector, without copying them.
void SetElements(Vector& lists, const Vector& elements);

Vector IntVector(const std::vector<int32_t>& numbers);

// Gives `result` the same ranges as `source`, for elements that correspond one to one.
void CopyRanges(const Vector& source, idx_t count, Vector& result);

// Gives each of the `count` lists in `result` the next `length` elements.
void SetEqualRanges(idx_t count, idx_t length, Vector& result);

// Fills a list vector, row by row, with elements picked from another vector.
class ListPicker {
 public:
  ListPicker(Vector& result, idx_t count)
      : result_(result), ranges_(RowsOf<list_entry_t>(result, count)) {}

  void Add(idx_t element) { picks_.push_back(static_cast<duckdb::sel_t>(element)); }
  void AddAll(list_entry_t range) {
    for (idx_t i = 0; i < range.length; ++i) Add(range.offset + i);
  }
  // What has been added to the current row.
  std::span<duckdb::sel_t> Row() { return std::span(picks_).subspan(row_start_); }
  void EndRow() {
    ranges_[row_++] = {row_start_, picks_.size() - row_start_};
    row_start_ = picks_.size();
  }
  void NullRow() {
    SetNull(result_, row_);
    EndRow();
  }

  const Picks& picks() const { return picks_; }
  void Finish(const Vector& source) { SetElements(result_, Gather(source, picks_)); }

 private:
  Vector& result_;
  list_entry_t* ranges_;
  Picks picks_;
  idx_t row_ = 0;
  idx_t row_start_ = 0;
};

// Builds a string vector whose size is not known beforehand.
class TextColumn {
 public:
  TextColumn();

  void Add(std::string_view text) { texts_.push_back(CopyString(text, *heap_)); }
  void AddOrNull(std::optional<std::string_view> text) {
    if (!text) nulls_.push_back(texts_.size());
    Add(text.value_or(""));
  }
  idx_t size() const { return texts_.size(); }
  const Vector& Finish();

 private:
  Vector vector_;
  duckdb::StringHeap* heap_;
  std::vector<duckdb::string_t> texts_;
  std::vector<idx_t> nulls_;
};

// A kernel from one or two strings to an ARRAY<STRING>, which is NULL if an argument is.
using AddTexts = std::function<void(std::string_view first, std::string_view second, TextColumn&)>;
KernelPtr TextListKernel(AddTexts add);

}  // namespace skep
