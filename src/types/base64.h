#pragma once

#include <string>
#include <string_view>

namespace skep {

// The standard alphabet, padded with '=', on one line.
void AppendBase64(std::string_view bytes, std::string& out);

// Appends the bytes that `text` encodes, with or without padding. If it is not base64, returns
// false and leaves `out` as it was.
bool AppendFromBase64(std::string_view text, std::string& out);

}  // namespace skep
