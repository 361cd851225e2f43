#pragma once

#include <string>
#include <string_view>

#include "catalog/remote/change.h"

namespace skep::remote {

// For a change's Essentials. Decoding throws kCatalog for damaged text.
std::string EncodeChange(const Change& change);
Change DecodeChange(std::string_view text);

}  // namespace skep::remote
