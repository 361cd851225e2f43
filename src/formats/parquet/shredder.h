#pragma once

#include "types/type.h"
#include "vector/physical.h"

namespace parquet {
class RowGroupWriter;
}

namespace skep::parquet_format {

// Takes the rows of a chunk apart into levels and values, and appends them to the leaf columns of a
// buffered row group that has the schema of ToParquetSchema. Sets `has_julian_days` if it writes an
// INT96 from before 1582-10-15.
void WriteRows(const DataChunk& chunk, const Schema& schema, parquet::RowGroupWriter& row_group,
               bool& has_julian_days);

}  // namespace skep::parquet_format
