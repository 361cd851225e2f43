#include "formats/snappy_decoder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "formats/snappy_elements.h"

namespace skep {
namespace {

using snappy_format::Cursor;
using snappy_format::kCopy;
using snappy_format::kFarCopy;
using snappy_format::kLiteral;
using snappy_format::kMaxShortLiteral;
using snappy_format::kShortCopy;
using snappy_format::kWindowBytes;

constexpr size_t kStep = 16;

std::optional<size_t> TakeLittleEndian(Cursor& cursor, size_t bytes) {
  if (bytes > static_cast<size_t>(cursor.in_end - cursor.in)) return std::nullopt;
  size_t number = 0;
  for (size_t i = 0; i < bytes; ++i) number |= size_t{*cursor.in++} << (8 * i);
  return number;
}

std::optional<size_t> TakeBlockSize(Cursor& cursor) {
  size_t size = 0;
  for (int shift = 0; shift < 32 && cursor.in < cursor.in_end; shift += 7) {
    const uint8_t byte = *cursor.in++;
    size |= size_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return size;
  }
  return std::nullopt;
}

std::optional<size_t> TakeLiteralLength(Cursor& cursor, unsigned tag) {
  const size_t length = (tag >> 2) + 1;
  if (length <= kMaxShortLiteral) return length;
  const std::optional<size_t> stored = TakeLittleEndian(cursor, length - kMaxShortLiteral);
  return stored ? std::optional(*stored + 1) : std::nullopt;
}

void CopyStep(const uint8_t* from, uint8_t* to) { std::memmove(to, from, kStep); }

// A copy that is longer than its offset repeats what it has just written.
void Repeat(uint8_t* out, size_t offset, size_t length, size_t room) {
  const uint8_t* from = out - offset;
  if (length + kStep > room) {
    for (size_t i = 0; i < length; ++i) out[i] = from[i];
    return;
  }
  const uint8_t* const end = out + length;
  for (; out < end && out - from < ptrdiff_t{kStep}; out += out - from) CopyStep(from, out);
  for (; out < end; from += kStep, out += kStep) CopyStep(from, out);
}

// Any element, with every check. Returns false if it is faulty.
bool DecodeElement(Cursor& cursor) {
  const unsigned tag = *cursor.in++;
  const unsigned kind = tag & 3;
  const auto room = static_cast<size_t>(cursor.out_end - cursor.out);
  if (kind == kLiteral) {
    const std::optional<size_t> length = TakeLiteralLength(cursor, tag);
    if (!length || *length > std::min<size_t>(room, cursor.in_end - cursor.in)) return false;
    std::memcpy(cursor.out, cursor.in, *length);
    cursor.in += *length;
    cursor.out += *length;
    return true;
  }
  size_t offset = kind == kShortCopy ? tag >> 5 << 8 : 0;
  const size_t length = kind == kShortCopy ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1;
  const std::optional<size_t> stored = TakeLittleEndian(cursor, kind == kFarCopy ? 4 : kind);
  if (!stored) return false;
  offset |= *stored;
  if (offset == 0 || offset > static_cast<size_t>(cursor.out - cursor.out_begin) || length > room) {
    return false;
  }
  Repeat(cursor.out, offset, length, room);
  cursor.out += length;
  return true;
}

struct TagMeaning {
  uint16_t offset_mask;  // of the two bytes after the tag
  uint16_t offset_high;
  uint16_t least_offset;  // with which one step copies it; beyond any offset if none does
  uint8_t length;
  int8_t is_literal;  // all ones or zero
};

constexpr auto kTagMeanings = [] {
  std::array<TagMeaning, 256> meanings{};
  for (unsigned tag = 0; tag < meanings.size(); ++tag) {
    const unsigned kind = tag & 3;
    TagMeaning& meaning = meanings[tag];
    meaning.length = static_cast<uint8_t>(kind == kShortCopy ? (tag >> 2 & 7) + 4 : (tag >> 2) + 1);
    meaning.is_literal = static_cast<int8_t>(kind == kLiteral ? -1 : 0);
    if (meaning.length > kStep || kind == kFarCopy) {
      meaning.least_offset = 1;
    } else if (kind != kLiteral) {
      meaning.offset_mask = kind == kCopy ? 0xFFFF : 0xFF;
      meaning.offset_high = static_cast<uint16_t>(kind == kCopy ? 0 : tag >> 5 << 8);
      meaning.least_offset = meaning.length;
    }
  }
  return meanings;
}();

// Decodes elements that take one step each, with no branch on their kind, which is as good as
// random. Stops at any other, at `in_stop` and near the end of a buffer.
void DecodeShortElements(Cursor& cursor, const uint8_t* in_stop) {
  constexpr ptrdiff_t kMargin = kStep + 1;
  if (std::min(cursor.in_end - cursor.in, cursor.out_end - cursor.out) <= kMargin) return;
  in_stop = std::min(in_stop, cursor.in_end - kMargin);
  const uint8_t* const out_stop = cursor.out_end - kMargin;
  const uint8_t* const out_begin = cursor.out_begin;
  const uint8_t* in = cursor.in;
  uint8_t* out = cursor.out;
  while (in < in_stop && out < out_stop) {
    const size_t tag = *in;
    const TagMeaning& meaning = kTagMeanings[tag];
    uint16_t stored = 0;
    std::memcpy(&stored, in + 1, sizeof(stored));
    const size_t offset = (stored & meaning.offset_mask) | meaning.offset_high;
    if (offset < meaning.least_offset || offset > static_cast<size_t>(out - out_begin)) break;
    // Masks, because compilers turn a conditional choice here into a branch.
    const auto from_input = reinterpret_cast<uintptr_t>(in + 1) - reinterpret_cast<uintptr_t>(out);
    const uintptr_t from = reinterpret_cast<uintptr_t>(out) - offset +
                           (from_input & static_cast<uintptr_t>(intptr_t{meaning.is_literal}));
    CopyStep(reinterpret_cast<const uint8_t*>(from), out);  // NOLINT(performance-no-int-to-ptr)
    out += meaning.length;
    const size_t kind = tag & 3;
    in += kind + 1 + (((tag >> 2) + 1) & -size_t{kind == kLiteral});
  }
  cursor.in = in;
  cursor.out = out;
}

Cursor StartOf(std::string_view block) {
  const auto* in = reinterpret_cast<const uint8_t*>(block.data());
  return {.in = in, .in_end = in + block.size()};
}

}  // namespace

std::optional<size_t> DecompressSnappy(std::string_view block, std::span<char> output,
                                       bool use_vectors) {
  Cursor cursor = StartOf(block);
  const std::optional<size_t> size = TakeBlockSize(cursor);
  if (!size || *size > output.size()) return std::nullopt;
  cursor.out = cursor.out_begin = reinterpret_cast<uint8_t*>(output.data());
  cursor.out_end = cursor.out + *size;
  use_vectors = use_vectors && snappy_format::CanDecodeWindows();
  while (cursor.in < cursor.in_end) {
    const uint8_t* stop = cursor.in_end;
    if (use_vectors) {
      snappy_format::DecodeWindows(cursor);
      stop = cursor.in + std::min(kWindowBytes, cursor.in_end - cursor.in);
    }
    while (cursor.in < stop) {
      DecodeShortElements(cursor, stop);
      if (cursor.in < stop && !DecodeElement(cursor)) return std::nullopt;
    }
  }
  return cursor.out == cursor.out_end ? size : std::nullopt;
}

std::optional<std::string_view> SnappyLiteral(std::string_view block) {
  Cursor cursor = StartOf(block);
  const std::optional<size_t> size = TakeBlockSize(cursor);
  if (!size || cursor.in == cursor.in_end) return std::nullopt;
  const unsigned tag = *cursor.in++;
  if ((tag & 3) != kLiteral || TakeLiteralLength(cursor, tag) != size ||
      *size != static_cast<size_t>(cursor.in_end - cursor.in)) {
    return std::nullopt;
  }
  return block.substr(block.size() - *size);
}

}  // namespace skep
