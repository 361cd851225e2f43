#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace skep::inflate {

// A decoded symbol, which is also an entry of a decoding table:
//
//   bits 0 to 5    the bits that it takes from the stream, extra bits too
//   bits 7 to 14   a literal; a length less 3; or a distance's count of extra bits, and above
//                  that the two leading bits of the distance less 1
//   bit 15         a distance comes next
using Token = uint16_t;
inline constexpr Token kBitCountMask = 0x3F;
// Stands in a table for a long or unused code, and for the end of the block.
inline constexpr Token kUndecoded = kBitCountMask;
inline constexpr int kPayloadShift = 7;
inline constexpr Token kDistanceNext = 0x8000;

inline constexpr int kTableBits = 11;
using Table = std::array<Token, 1 << kTableBits>;

inline constexpr int kPeekedBits = 57;
inline uint64_t PeekBits(const uint8_t* bytes, uint64_t position) {
  uint64_t word = 0;
  std::memcpy(&word, bytes + position / 8, sizeof(word));
  return word >> position % 8;
}

[[noreturn]] void ThrowDamaged();

// A canonical Huffman code.
class Code {
 public:
  static constexpr size_t kMaxSymbols = 288;
  static constexpr int kMaxLength = 15;

  struct Symbol {
    unsigned value = 0;
    unsigned length = 0;
  };

  // One length per symbol, 0 for an unused one.
  void Assign(std::span<const uint8_t> lengths);
  // One bit at a time.
  Symbol Decode(uint64_t bits) const;

  // Calls `visit(symbol, bits)` for the codes of each length up to `max_length` in turn, with
  // `next_length(length)` before them.
  template <typename NextLength, typename Visit>
  void ForEach(unsigned max_length, NextLength next_length, Visit visit) const;

 private:
  std::array<uint16_t, kMaxLength + 1> counts_;
  std::array<uint16_t, kMaxSymbols> symbols_;  // in the order of their codes
};

// The part of reading a deflate stream that need not be fast: block headers, the tables that they
// describe, and the symbols that a table cannot decode.
class BlockReader {
 public:
  void Start(std::string_view input);
  // Where the tables of each block are kept.
  void UseTables(Table& symbols, Table& distances);

  // Between blocks, reads a header. Returns the bytes of a stored block, which is then over.
  std::string_view StartBlock();
  // Nullopt at the end of the block.
  std::optional<Token> NextToken(bool is_distance);

  bool IsInBlock() const { return is_in_block_; }
  bool IsFinished() const { return is_last_block_ && !is_in_block_; }
  // Throws if the position has passed the end.
  size_t BytesLeft() const;

  const uint8_t* bytes() const { return bytes_; }
  uint64_t position() const { return position_; }  // in bits
  void set_position(uint64_t position) { position_ = position; }

 private:
  unsigned TakeBits(unsigned count);
  void ReadCodes();
  void UseFixedCodes();
  void FillTables();

  const uint8_t* bytes_;
  size_t size_;
  uint64_t position_;
  bool is_in_block_;
  bool is_last_block_;
  Table* symbol_table_;
  Table* distance_table_;
  Code symbols_;
  Code distances_;
};

}  // namespace skep::inflate
