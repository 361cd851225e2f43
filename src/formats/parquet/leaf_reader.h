#pragma once

#include <memory>

#include "formats/parquet/column_reader.h"

namespace skep::parquet_format {

// One that `is_nested` in a struct or a list gives flat vectors only.
std::unique_ptr<ColumnReader> MakeLeafReader(const SchemaNode& node, const RowGroupSource& source,
                                             bool is_nested);

}  // namespace skep::parquet_format
