#pragma once

#include <cstddef>
#include <cstdint>

// What the two parts of the Snappy decoder share. After its size, a block is a series of elements.
// The low two bits of an element's first byte, its tag, give its kind.
namespace skep::snappy_format {

inline constexpr unsigned kLiteral = 0;    // the tag holds length - 1, and the bytes follow
inline constexpr unsigned kShortCopy = 1;  // length - 4 in 3 bits, and an offset of 11 bits
inline constexpr unsigned kCopy = 2;       // length - 1, and an offset in the next 2 bytes
inline constexpr unsigned kFarCopy = 3;    // the same with 4 bytes
// A longer literal has its length in the 1 to 4 bytes after the tag.
inline constexpr unsigned kMaxShortLiteral = 60;

struct Cursor {
  const uint8_t* in;  // at an element
  const uint8_t* in_end;
  uint8_t* out_begin;
  uint8_t* out;
  uint8_t* out_end;
};

bool CanDecodeWindows();

inline constexpr ptrdiff_t kWindowBytes = 64;

// Decodes the input a window at a time. Stops near either end of a buffer, and before a window
// that has a rare or a faulty element.
void DecodeWindows(Cursor& cursor);

}  // namespace skep::snappy_format
