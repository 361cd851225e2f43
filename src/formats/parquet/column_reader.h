#pragma once

#include <cstdint>
#include <memory>

#include "formats/file_format.h"
#include "formats/parquet/dictionary.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/schema.h"

namespace skep::parquet_format {

// A leaf's levels for the rows that were read last.
struct Levels {
  const uint8_t* repetition = nullptr;  // null if all are 0
  const uint8_t* definition = nullptr;
  size_t count = 0;
};

// Reads a column of one row group, or a part of one. Rows that are not asked for are skipped.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;
  // `first_row` counts from the start of the row group, and no row is behind one that was read.
  // Sets the size of `out`, which has a row for each element if this part is inside a list.
  virtual void Read(int64_t first_row, Selection rows, Vector& out) = 0;
  // Those of its first leaf, from which the parts around it learn their shape.
  virtual Levels levels() const = 0;
};

struct RowGroupSource {
  const Footer& footer;
  size_t row_group;
  DictionaryCache& dictionaries;
  bool verify_checksums;
};

// `type` is the node's, or has fewer struct fields. The node must outlive the reader.
std::unique_ptr<ColumnReader> MakeColumnReader(const SchemaNode& node, const Type& type,
                                               const RowGroupSource& source);

}  // namespace skep::parquet_format
