#pragma once

#include <string_view>

#include "common/strings.h"

namespace skep {

// Whether a property is `true`, in any case. As in Java, any other value is false.
inline bool IsTrue(const Properties& properties, std::string_view key, bool fallback = false) {
  const auto value = Lookup(properties, key);
  return value ? EqualsIgnoreCase(*value, "true") : fallback;
}

}  // namespace skep
