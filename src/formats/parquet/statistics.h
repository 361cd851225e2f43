#pragma once

#include <string_view>

#include "filter/predicate.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/schema.h"

// Statistics of leaf columns outside any list or struct.
namespace skep::parquet_format {

ColumnStatistics ChunkStatistics(const Footer& footer, size_t row_group, const SchemaNode& node);

// Whether the writer's minima and maxima follow the order of the column's values.
bool HasOrderedBounds(const Footer& footer, const SchemaNode& node);

// Sets those of the two encoded bounds that can be trusted, in the values that are read.
void SetBounds(const LeafType& leaf, std::string_view min, std::string_view max,
               ColumnStatistics& statistics);

}  // namespace skep::parquet_format
