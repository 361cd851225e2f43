#pragma once

#include <bit>
#include <cstdint>

namespace skep::strict_math {

// A number of more precision than one double has.
struct Sum {
  double high = 0;
  double low = 0;
};

// The exponent and the first 20 bits of the fraction, by which ranges are told apart.
inline int32_t TopOf(double x) {
  return static_cast<int32_t>(std::bit_cast<uint64_t>(x) >> 32) & INT32_MAX;
}

inline double FromTop(int32_t top) {
  return std::bit_cast<double>(static_cast<uint64_t>(top) << 32);
}

// The first 21 bits of the number. Products of two such are exact.
inline double Head(double x) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(x) & ~uint64_t{UINT32_MAX});
}

// first + x * (second + x * (...))
template <typename... Rest>
double Polynomial([[maybe_unused]] double x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return first + x * Polynomial(x, rest...);
  }
}

}  // namespace skep::strict_math
