#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skep {

// For a built-in of Hive's that Skep leaves out, a sentence that says so.
std::optional<std::string> WhyUnavailable(std::string_view name);

}  // namespace skep
