#pragma once

#include "types/type.h"
#include "vector/kernel.h"

namespace skep::parquet_format {

// Where Hive's ETypeConverter differs from CAST in giving a file's values a table's type, or null.
KernelPtr Conversion(const Type& from, const Type& to);

}  // namespace skep::parquet_format
