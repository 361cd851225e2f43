#pragma once

#include <cstdint>
#include <memory>

#include "formats/file_format.h"

namespace arrow {
struct ArrayData;
class RecordBatch;
}  // namespace arrow

namespace skep {

// Stores rows of an array, counted from its row `first`, in a fresh flat vector that has room for
// them, and sets its size. Strings are not copied: the vector keeps the array.
// `type` is what FromArrowSchema gives for the array, or what ToArrowSchema made it from. A struct
// may keep only some of its fields, as in a ColumnRequest.
void ReadArray(const std::shared_ptr<arrow::ArrayData>& array, const Type& type, int64_t first,
               Selection rows, duckdb::Vector& out);

// One vector of values per column.
std::vector<std::vector<Value>> ValuesOf(const arrow::RecordBatch& batch, const Schema& schema);

}  // namespace skep
