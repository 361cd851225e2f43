#pragma once

#include <cstdint>

#include "formats/file_format.h"

namespace skep {

// A file does not say how its cells are encoded; the table's SerDe does.
enum class RcCells : uint8_t {
  kText,    // ColumnarSerDe
  kBinary,  // LazyBinaryColumnarSerDe
};

// Hive's RCFile: groups of rows, in which each column's cells lie together.
const FileFormat& RcFileFormat(RcCells cells);

}  // namespace skep
