#pragma once

#include <vector>

#include "types/hash.h"
#include "vector/kernel.h"

namespace skep {

// HashRow for vectors of these types. The result is a flat vector of INT without NULLs.
KernelPtr HashKernel(const std::vector<Type>& types, HashVersion version,
                     const TimeZone& zone = {});

}  // namespace skep
