#pragma once

#include <cstdint>
#include <vector>

#include "filter/predicate.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/schema.h"

namespace skep::parquet_format {

// Rows of a row group, without `end`.
struct RowRange {
  int64_t begin = 0;
  int64_t end = 0;
};

// Narrows `rows`, which are sorted and disjoint, to those that may satisfy a predicate on a leaf
// column outside any list or struct, going by the column's page index and bloom filter.
void PruneRows(const Footer& footer, size_t row_group, const SchemaNode& node,
               const Predicate& predicate, std::vector<RowRange>& rows);

}  // namespace skep::parquet_format
