#pragma once

#include <string_view>

#include "common/settings.h"

namespace skep {

// Throws if `key` is one of Skep's own settings, or the time zone, and its value would fail later
// statements. Any other key may have any value.
void CheckSetting(std::string_view key, const Settings& settings);

}  // namespace skep
