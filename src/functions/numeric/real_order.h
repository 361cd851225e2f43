#pragma once

#include <cmath>

namespace skep {

// Hive's order of doubles, in which NaN is highest.
inline bool IsBelow(double a, double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

}  // namespace skep
