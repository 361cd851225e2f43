#pragma once

#include "types/utf8.h"

// Some of Hive's functions measure text as Java does, where a character past U+FFFF counts twice.
namespace skep {

// How many units of UTF-16 start at this byte of UTF-8.
constexpr size_t Utf16Units(char byte) {
  return size_t{StartsCharacter(byte)} + size_t{static_cast<unsigned char>(byte) >= 0xF0};
}

inline size_t Utf16Length(std::string_view text) {
  size_t length = 0;
  for (const char byte : text) length += Utf16Units(byte);
  return length;
}

// The whole characters among the first `length` units. Hive would keep half of one, as a "?".
inline std::string_view Utf16Prefix(std::string_view text, size_t length) {
  if (text.size() < length) return text;
  for (size_t i = 0; i < text.size(); ++i) {
    if (Utf16Units(text[i]) > length) return text.substr(0, i);
    length -= Utf16Units(text[i]);
  }
  return text;
}

}  // namespace skep
