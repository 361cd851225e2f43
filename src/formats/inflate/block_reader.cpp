#include "formats/inflate/block_reader.h"

#include <algorithm>

#include "common/error.h"

namespace skep::inflate {
namespace {

constexpr unsigned kEndOfBlock = 256;
constexpr unsigned kFirstLength = 257;
constexpr unsigned kSymbolCount = 286;
constexpr unsigned kDistanceCount = 30;

// Codes are packed from their highest bit, and all else from its lowest.
constexpr auto kReversed = [] {
  std::array<uint16_t, 1 << kTableBits> reversed{};
  for (unsigned i = 1; i < reversed.size(); ++i) {
    reversed[i] = reversed[i / 2] / 2 | (i & 1) << (kTableBits - 1);
  }
  return reversed;
}();

constexpr Token MakeToken(unsigned bit_count, unsigned payload) {
  return static_cast<Token>(bit_count | payload << kPayloadShift);
}

unsigned ExtraBitsOfLength(unsigned symbol) {
  const unsigned index = symbol - kFirstLength;
  return index < 8 || symbol == kSymbolCount - 1 ? 0 : index / 4 - 1;
}

Token LengthToken(Code::Symbol symbol, unsigned extra_value) {
  const unsigned index = symbol.value - kFirstLength;
  const unsigned extra = ExtraBitsOfLength(symbol.value);
  const unsigned base = index < 8 ? index : (4 + index % 4) << extra;
  const unsigned payload = symbol.value == kSymbolCount - 1 ? 255 : base + extra_value;
  return MakeToken(symbol.length + extra, payload) | kDistanceNext;
}

Token DistanceToken(Code::Symbol symbol) {
  const unsigned extra = symbol.value < 4 ? 0 : symbol.value / 2 - 1;
  const unsigned leading = symbol.value < 4 ? symbol.value : 2 + symbol.value % 2;
  return MakeToken(symbol.length + extra, extra | leading << 4);
}

// Doubles the table for each further bit, and then writes each code of that length just once.
template <typename TokenOf>
void FillTable(const Code& code, unsigned table_bits, Token* table, TokenOf token_of) {
  table[0] = kUndecoded;
  code.ForEach(
      table_bits,
      [&](unsigned length) { std::copy_n(table, 1 << (length - 1), table + (1 << (length - 1))); },
      [&](Code::Symbol symbol, unsigned bits) { table[bits] = token_of(symbol, bits); });
}

}  // namespace

void ThrowDamaged() {
  throw Error(ErrorCode::kCorruptFile, "A zlib block is damaged or longer than its stated size");
}

void Code::Assign(std::span<const uint8_t> lengths) {
  counts_.fill(0);
  for (const uint8_t length : lengths) ++counts_[length];
  std::array<uint16_t, kMaxLength + 1> next{};
  unsigned used = 0;
  int free_codes = 1;
  for (int length = 1; length <= kMaxLength; ++length) {
    next[length] = used;
    used += counts_[length];
    free_codes = 2 * free_codes - counts_[length];
    if (free_codes < 0) ThrowDamaged();
  }
  // Only a code for one symbol, or for none, may be incomplete.
  if (free_codes > 0 && used != counts_[1]) ThrowDamaged();
  next[0] = used;
  for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    symbols_[next[lengths[symbol]]++] = symbol;
  }
}

Code::Symbol Code::Decode(uint64_t bits) const {
  unsigned rank = 0;  // among the codes that are at least this long
  for (unsigned length = 1, shorter = 0; length <= kMaxLength; ++length, bits >>= 1) {
    rank = 2 * rank + (bits & 1);
    if (rank < counts_[length]) return {symbols_[shorter + rank], length};
    rank -= counts_[length];
    shorter += counts_[length];
  }
  ThrowDamaged();
}

template <typename NextLength, typename Visit>
void Code::ForEach(unsigned max_length, NextLength next_length, Visit visit) const {
  const uint16_t* symbol = symbols_.data();
  unsigned code = 0;  // padded with zeros to kTableBits
  for (unsigned length = 1; length <= max_length; ++length) {
    next_length(length);
    for (const uint16_t* end = symbol + counts_[length]; symbol != end; ++symbol) {
      visit(Symbol{*symbol, length}, kReversed[code]);
      code += 1 << (kTableBits - length);
    }
  }
}

void BlockReader::Start(std::string_view input) {
  bytes_ = reinterpret_cast<const uint8_t*>(input.data());
  size_ = input.size();
  position_ = 0;
  is_in_block_ = is_last_block_ = false;
}

void BlockReader::UseTables(Table& symbols, Table& distances) {
  symbol_table_ = &symbols;
  distance_table_ = &distances;
}

size_t BlockReader::BytesLeft() const {
  if (position_ > 8 * size_) ThrowDamaged();
  return size_ - (position_ + 7) / 8;
}

unsigned BlockReader::TakeBits(unsigned count) {
  if (position_ + count > 8 * size_) ThrowDamaged();
  return PeekBits(bytes_, std::exchange(position_, position_ + count)) & ((1U << count) - 1);
}

std::string_view BlockReader::StartBlock() {
  enum Kind : uint8_t { kStored, kFixed, kDynamic };
  is_last_block_ = TakeBits(1) != 0;
  const unsigned kind = TakeBits(2);
  if (kind == kStored) {
    position_ = (position_ + 7) / 8 * 8;
    const size_t size = TakeBits(16);
    if ((size ^ TakeBits(16)) != 0xFFFF || size > BytesLeft()) ThrowDamaged();
    position_ += 8 * size;
    return {reinterpret_cast<const char*>(bytes_) + position_ / 8 - size, size};
  }
  if (kind == kFixed) {
    UseFixedCodes();
  } else if (kind == kDynamic) {
    ReadCodes();
  } else {
    ThrowDamaged();
  }
  FillTables();
  is_in_block_ = true;
  return {};
}

void BlockReader::UseFixedCodes() {
  std::array<uint8_t, Code::kMaxSymbols> lengths{};
  lengths.fill(8);
  std::fill(&lengths[144], &lengths[256], 9);
  std::fill(&lengths[256], &lengths[280], 7);
  symbols_.Assign(lengths);
  lengths.fill(5);
  distances_.Assign(std::span(lengths).first(32));
}

// The lengths of both codes are themselves in a code, with symbols for repetition.
void BlockReader::ReadCodes() {
  constexpr unsigned kLengthBits = 7;
  constexpr std::array<uint8_t, 19> kOrder = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                              11, 4,  12, 3, 13, 2, 14, 1, 15};
  const unsigned symbol_count = kFirstLength + TakeBits(5);
  const unsigned distance_count = 1 + TakeBits(5);
  if (symbol_count > kSymbolCount || distance_count > kDistanceCount) ThrowDamaged();
  std::array<uint8_t, kOrder.size()> inner_lengths{};
  for (const uint8_t symbol : std::span(kOrder).first(4 + TakeBits(4))) {
    inner_lengths[symbol] = TakeBits(3);
  }
  Code inner;
  inner.Assign(inner_lengths);
  std::array<Token, 1 << kLengthBits> table;
  FillTable(inner, kLengthBits, table.data(),
            [](Code::Symbol symbol, unsigned) { return MakeToken(symbol.length, symbol.value); });

  std::array<uint8_t, kSymbolCount + kDistanceCount> lengths;
  for (unsigned next = 0, end = symbol_count + distance_count; next < end;) {
    const Token token = table[PeekBits(bytes_, position_) % table.size()];
    if (token == kUndecoded) ThrowDamaged();
    TakeBits(token & kBitCountMask);
    const unsigned symbol = token >> kPayloadShift;
    if (symbol <= Code::kMaxLength) {
      lengths[next++] = symbol;
      continue;
    }
    const unsigned count = symbol == 18 ? 11 + TakeBits(7) : 3 + TakeBits(symbol - 14);
    if (count > end - next || (symbol == 16 && next == 0)) ThrowDamaged();
    std::fill_n(&lengths[next], count, symbol == 16 ? lengths[next - 1] : 0);
    next += count;
  }
  symbols_.Assign(std::span(lengths).first(symbol_count));
  distances_.Assign(std::span(lengths).subspan(symbol_count, distance_count));
}

void BlockReader::FillTables() {
  // A length with extra bits has an entry for each of their values, if they fit in the table.
  std::array<std::pair<Code::Symbol, unsigned>, kSymbolCount - kFirstLength> with_extra_bits;
  size_t count = 0;
  FillTable(symbols_, kTableBits, symbol_table_->data(), [&](Code::Symbol symbol, unsigned bits) {
    if (symbol.value < kEndOfBlock) return MakeToken(symbol.length, symbol.value);
    if (symbol.value == kEndOfBlock || symbol.value >= kSymbolCount) return kUndecoded;
    const unsigned extra = ExtraBitsOfLength(symbol.value);
    if (extra == 0) return LengthToken(symbol, 0);
    if (symbol.length + extra <= kTableBits) with_extra_bits[count++] = {symbol, bits};
    return kUndecoded;
  });
  for (const auto& [symbol, bits] : std::span(with_extra_bits).first(count)) {
    const Token first = LengthToken(symbol, 0);
    const unsigned mask = (1U << ExtraBitsOfLength(symbol.value)) - 1;
    for (unsigned i = bits; i < symbol_table_->size(); i += 1 << symbol.length) {
      (*symbol_table_)[i] = first + MakeToken(0, i >> symbol.length & mask);
    }
  }

  FillTable(distances_, kTableBits, distance_table_->data(), [](Code::Symbol symbol, unsigned) {
    return symbol.value < kDistanceCount ? DistanceToken(symbol) : kUndecoded;
  });
}

std::optional<Token> BlockReader::NextToken(bool is_distance) {
  const uint64_t bits = PeekBits(bytes_, position_);
  Token token = (*(is_distance ? distance_table_ : symbol_table_))[bits % (1 << kTableBits)];
  if (token == kUndecoded) {
    const Code::Symbol symbol = (is_distance ? distances_ : symbols_).Decode(bits);
    if (symbol.value >= (is_distance ? kDistanceCount : kSymbolCount)) ThrowDamaged();
    if (symbol.value == kEndOfBlock) {
      TakeBits(symbol.length);
      is_in_block_ = false;
      return std::nullopt;
    }
    if (is_distance) {
      token = DistanceToken(symbol);
    } else if (symbol.value < kEndOfBlock) {
      token = MakeToken(symbol.length, symbol.value);
    } else {
      token = LengthToken(symbol,
                          bits >> symbol.length & ((1U << ExtraBitsOfLength(symbol.value)) - 1));
    }
  }
  position_ += token & kBitCountMask;
  return token;
}

}  // namespace skep::inflate
