#pragma once

#include <cstdint>
#include <string>

namespace skep {

// Appends what %t and this letter print in java.util.Formatter, for milliseconds since 1970 in the
// process's zone. False for a letter that means nothing.
bool AppendTimeConversion(char letter, int64_t millis, std::string& out);

}  // namespace skep
