#pragma once

#include <memory>
#include <string>

#include "types/time_zone.h"
#include "types/value.h"
#include "vector/chunk_writer.h"

namespace skep {

// One column of a chunk, read cell by cell with no Value made, and without DuckDB's headers. The
// chunk, the type and the zone must outlive it.
class ColumnCells {
 public:
  ColumnCells(const duckdb::DataChunk& chunk, size_t column, const Type& type,
              const TimeZone& zone);
  ColumnCells(ColumnCells&& other) noexcept;
  ~ColumnCells();

  size_t size() const { return size_; }
  const Type& type() const { return type_; }

  bool MayHaveNull() const;
  bool IsNull(size_t row) const;
  // Also of a BOOLEAN.
  int64_t Integer(size_t row) const;
  double Real(size_t row) const;
  // As the functions of these names in value_text.h.
  void AppendCell(size_t row, std::string& out) const;
  void AppendJson(size_t row, std::string& out) const;

  struct Source;

 private:
  std::unique_ptr<Source> source_;
  size_t size_;
  const Type& type_;
  const TimeZone& zone_;
};

}  // namespace skep
