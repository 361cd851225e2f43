#pragma once

#include <memory>
#include <orc/Type.hh>
#include <orc/Vector.hh>

#include "types/type.h"

namespace duckdb {
class DataChunk;
}

namespace skep::orc_format {

// Throws kUnsupported, naming the column, for a type that ORC lacks.
std::unique_ptr<orc::Type> ToOrcSchema(const Schema& schema);

// Replaces the rows of `batch`, which has tight numeric vectors. Its strings then point into
// `chunk`. Throws kInvalidValue for a value that ORC cannot hold.
void FillBatch(const duckdb::DataChunk& chunk, const Schema& schema, orc::ColumnVectorBatch& batch);

}  // namespace skep::orc_format
