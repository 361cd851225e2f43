#pragma once

#include <string_view>

#include "formats/parquet/bytes.h"
#include "formats/parquet/leaf_type.h"

// PLAIN values of every storage but booleans, straight to what vectors hold.
namespace skep::parquet_format {

// Takes the span of `picks` off `bytes`, which must be padded, and stores the picked values side by
// side. Strings point into `bytes`. A value that its type cannot hold is a kCorruptFile error.
void DecodePlain(const LeafType& leaf, std::string_view& bytes, const Picks& picks, void* out);

void SkipPlain(const LeafType& leaf, std::string_view& bytes, size_t count);

}  // namespace skep::parquet_format
