#pragma once

#include <string>

#include "types/type.h"
#include "types/value.h"

namespace skep::parquet_format {

// The JSON of a VARIANT. `stored` is a struct of `metadata`, `value` and, if the writer shredded
// it, `typed_value`. Values that JSON has no type for become strings.
std::string VariantToJson(const Value& stored, const Type& stored_type);

}  // namespace skep::parquet_format
