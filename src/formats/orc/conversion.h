#pragma once

#include "types/type.h"
#include "vector/kernel.h"

namespace skep::orc_format {

// Converts a file's primitive type to a table's as ORC's ConvertTreeReaderFactory does: overflow is
// NULL, text must be exact, and numbers count seconds in UTC. Null where that is the same as CAST.
KernelPtr Conversion(const Type& from, const Type& to);

}  // namespace skep::orc_format
