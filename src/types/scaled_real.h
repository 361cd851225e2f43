#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "types/decimal.h"

namespace skep {

// value * 10^scale, rounded to a whole number. Hive rounds the digits that Java prints, which are
// dear to find. They differ from the value by less than its last bit, so they matter only near a
// tie or beyond the type's precision; there, and for NaN and infinity, this gives nullopt.
template <typename Real>
std::optional<double> ScaledUnlessNearTie(Real value, int64_t scale) {
  if (scale < 0 || scale > Type::kMaxShortPrecision) return std::nullopt;
  const auto unit = static_cast<int64_t>(PowerOfTen(static_cast<int>(scale)));
  const double scaled = static_cast<double>(value) * static_cast<double>(unit);
  const double nearest = std::nearbyint(scaled);
  const double doubt = std::abs(scaled) * (4 * std::numeric_limits<Real>::epsilon());
  return 0.5 - std::abs(scaled - nearest) > doubt ? std::optional(nearest) : std::nullopt;
}

}  // namespace skep
