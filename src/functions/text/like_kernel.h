#pragma once

#include <string_view>

#include "vector/kernel.h"

namespace skep {

// LIKE with a constant pattern. The text is its first argument.
KernelPtr LikeKernel(std::string_view pattern);

}  // namespace skep
