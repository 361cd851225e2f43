#pragma once

#include <string>
#include <string_view>

namespace skep {

inline constexpr std::string_view kLowerHexDigits = "0123456789abcdef";
inline constexpr std::string_view kUpperHexDigits = "0123456789ABCDEF";

// Writes two digits for each byte.
inline void WriteHex(std::string_view bytes, std::string_view digits, char* out) {
  for (const char byte : bytes) {
    *out++ = digits[static_cast<unsigned char>(byte) >> 4];
    *out++ = digits[byte & 0x0F];
  }
}

inline void AppendHex(std::string_view bytes, std::string_view digits, std::string& out) {
  const size_t start = out.size();
  out.resize(start + 2 * bytes.size());
  WriteHex(bytes, digits, out.data() + start);
}

// The value of a digit in either case, or -1.
constexpr int HexDigitValue(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  const int lower = digit | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

}  // namespace skep
