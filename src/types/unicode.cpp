#include "types/unicode.h"

#include <simdjson.h>

#include "common/error.h"
#include "types/utf8.h"

namespace skep {

std::string_view WellFormed(std::string_view text, std::string& scratch) {
  if (IsAscii(text) || simdjson::validate_utf8(text)) return text;
  scratch.clear();
  for (size_t at = 0; at < text.size();) AppendCodePoint(NextCodePoint(text, at), scratch);
  return scratch;
}

void DecodeCodePoints(std::string_view text, std::u32string& out) {
  out.clear();
  for (size_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte < 0x80) ++at;
    out += byte < 0x80 ? char32_t{byte} : NextCodePoint(text, at);
  }
}

icu::StringPiece PieceOf(std::string_view text) {
  if (text.size() > INT32_MAX / 4) {
    throw Error(ErrorCode::kLimitExceeded, "A string of {} bytes is too long to convert",
                text.size());
  }
  return {text.data(), static_cast<int32_t>(text.size())};
}

}  // namespace skep
