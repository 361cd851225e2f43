#pragma once

#include "types/type.h"
#include "vector/physical.h"

namespace parquet {
class RowGroupWriter;
}

namespace skep::parquet_format {

// Takes the rows of a chunk apart into levels and values, and appends them to the leaf columns of a
// buffered row group that has the schema of ToParquetSchema.
void WriteRows(const DataChunk& chunk, const Schema& schema, parquet::RowGroupWriter& row_group);

}  // namespace skep::parquet_format
