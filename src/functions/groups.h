#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "functions/function.h"

namespace skep {

// One section of the manual.
struct FunctionGroup {
  std::string_view title;
  std::span<const Function> functions;
};

// Each function is in exactly one.
std::vector<FunctionGroup> FunctionGroups();

}  // namespace skep
