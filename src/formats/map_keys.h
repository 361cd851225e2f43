#pragma once

#include "types/type.h"
#include "vector/physical.h"

namespace skep {

// A file may repeat a key within one map. Leaves, in the place of the first, the last such entry.
void MergeRepeatedKeys(const Type& key_type, Vector& maps);

}  // namespace skep
