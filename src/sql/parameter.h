#pragma once

#include <vector>

#include "types/value.h"

namespace skep::sql {

// What a ? in a statement stands for. It is never turned into text.
struct Parameter {
  Type type;
  Value value;
};

using Parameters = std::vector<Parameter>;

}  // namespace skep::sql
