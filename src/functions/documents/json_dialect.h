#pragma once

#include <string>
#include <string_view>

namespace skep {

// Hive's functions read more than strict JSON: control characters in strings, a backslash before
// any character, invalid UTF-8, and anything at all after the first value. This replaces `out` with
// the same document in strict JSON, followed by `padding` bytes of spare capacity.
void ToStrictJson(std::string_view text, size_t padding, std::string& out);

// A JSON string, escaped as Jackson does it.
void AppendJacksonString(std::string_view text, std::string& out);

}  // namespace skep
