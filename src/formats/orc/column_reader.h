#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include "formats/file_format.h"
#include "formats/orc/run_length.h"
#include "formats/orc/stripe.h"
#include "vector/physical.h"

namespace skep::orc_format {

// Where decoded values go: consecutive rows of a flat vector that has room for them.
struct Target {
  Vector& vector;
  size_t first = 0;
  // Whether these rows are all of the vector, which may then become a dictionary vector.
  bool is_whole = false;

  template <typename T>
  T* Data() const {
    return duckdb::FlatVector::GetDataMutableUnsafe<T>(vector) + first;
  }
};

// How many rows a selection covers, up to its last.
inline size_t Extent(Selection rows) { return rows[rows.count - 1] + 1; }

// `offsets` ascend, so they are all the rows if the last one says so.
inline Selection Select(const uint32_t* offsets, size_t count) {
  return {offsets[count - 1] == count - 1 ? nullptr : offsets, count};
}

template <typename From, typename To>
void Gather(const From* values, Selection rows, To* out) {
  if (rows.offsets == nullptr) {
    std::copy_n(values, rows.count, out);
  } else {
    for (size_t i = 0; i < rows.count; ++i) out[i] = values[rows.offsets[i]];
  }
}

// Decodes one column of one stripe, front to back.
class ColumnReader {
 public:
  ColumnReader(const ColumnReader&) = delete;
  ColumnReader& operator=(const ColumnReader&) = delete;
  virtual ~ColumnReader();

  // Decodes the selected rows, at least one, and moves just past the last of them.
  void Read(Selection rows, Target target);
  void Skip(uint64_t rows);

  // Whether the row index has the positions that this column and its children need.
  bool CanSeek(size_t row_group);
  void Seek(size_t row_group);

 protected:
  ColumnReader(Stripe& stripe, uint32_t column);

  // As Read and Skip, but counting only the rows that are not NULL.
  virtual void ReadValues(Selection values, Target target) = 0;
  virtual void SkipValues(uint64_t count) = 0;

  // The decoders of the column's values, in the order of their positions in the row index.
  void SeekWith(std::initializer_list<Seekable*> decoders);
  void AddChild(std::unique_ptr<ColumnReader> child) { children_.push_back(std::move(child)); }
  const std::vector<std::unique_ptr<ColumnReader>>& children() const { return children_; }

 private:
  struct Nulls;

  Stripe& stripe_;
  uint32_t column_;
  std::unique_ptr<Nulls> nulls_;
  std::vector<Seekable*> decoders_;
  std::vector<std::unique_ptr<ColumnReader>> children_;
};

// `type` is the column's own, perhaps with only some of the fields of its structs.
std::unique_ptr<ColumnReader> MakeColumnReader(Stripe& stripe, uint32_t column, const Type& type);

// Reads one field of a struct column as if it were a column of its own.
std::unique_ptr<ColumnReader> MakeFieldReader(Stripe& stripe, uint32_t parent,
                                              std::unique_ptr<ColumnReader> field);

// The readers that MakeColumnReader chooses from.
std::unique_ptr<ColumnReader> MakeNumberReader(Stripe& stripe, uint32_t column, const Type& type);
std::unique_ptr<ColumnReader> MakeDecimalReader(Stripe& stripe, uint32_t column, const Type& type);
std::unique_ptr<ColumnReader> MakeTimestampReader(Stripe& stripe, uint32_t column,
                                                  const Type& type);
std::unique_ptr<ColumnReader> MakeStringReader(Stripe& stripe, uint32_t column, const Type& type);
std::unique_ptr<ColumnReader> MakeNestedReader(Stripe& stripe, uint32_t column, const Type& type);

}  // namespace skep::orc_format
