#pragma once

#include <cstdint>
#include <vector>

#include "formats/parquet/footer.h"

namespace skep::parquet_format {

struct PageLocation {
  int64_t offset = 0;
  int64_t first_row = 0;  // in the row group
};

// A chunk's data pages in order, the first at row 0. Empty if it has no offset index.
std::vector<PageLocation> ReadOffsetIndex(const ColumnChunk& chunk);

}  // namespace skep::parquet_format
