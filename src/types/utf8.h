#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "types/type.h"

// Strings hold any bytes. As in Hive, each byte that is not a continuation byte starts a character.
namespace skep {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool StartsCharacter(char byte) { return static_cast<signed char>(byte) >= -0x40; }

inline bool IsAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

inline size_t Utf8Length(std::string_view text) {
  size_t length = 0;
  for (const char byte : text) length += StartsCharacter(byte) ? 1 : 0;
  return length;
}

// The first `length` characters, or all if there are fewer.
inline std::string_view Utf8Prefix(std::string_view text, size_t length) {
  if (text.size() <= length) return text;
  for (size_t i = 0; i < text.size(); ++i) {
    if (StartsCharacter(text[i]) && length-- == 0) return text.substr(0, i);
  }
  return text;
}

// Reads the code point at `position` and moves past it. Invalid bytes give U+FFFD.
char32_t NextCodePoint(std::string_view text, size_t& position);
void AppendCodePoint(char32_t code_point, std::string& out);

inline std::string_view WithoutTrailingSpaces(std::string_view text) {
  while (!text.empty() && text.back() == ' ') text.remove_suffix(1);
  return text;
}

// What a value of `type` keeps of `text`: VARCHAR and CHAR cut it, and CHAR drops trailing spaces.
inline std::string_view FitText(std::string_view text, const Type& type) {
  if (!type.Is(TypeKind::kVarchar) && !type.Is(TypeKind::kChar)) return text;
  text = Utf8Prefix(text, static_cast<size_t>(type.length()));
  return type.Is(TypeKind::kChar) ? WithoutTrailingSpaces(text) : text;
}

// Appends `text` and then spaces up to `length` characters, as CHAR is printed and stored.
void AppendPadded(std::string_view text, size_t length, std::string& out);

}  // namespace skep
