#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace skep {

// Rewrites a java.util.regex pattern for PCRE2, which is to compile it with PCRE2_UTF and
// PCRE2_ALT_EXTENDED_CLASS. With `for_ascii` the result is faster, and right for ASCII text only.
// Throws for some wrong patterns, and leaves the rest for PCRE2 to refuse.
std::string TranslateJavaRegex(std::string_view pattern, bool for_ascii);

// The one text that the pattern matches, if it is that simple and not empty.
std::optional<std::string> LiteralOfJavaRegex(std::string_view pattern);

[[noreturn]] void RejectRegex(std::string_view pattern, std::string_view problem);

}  // namespace skep
