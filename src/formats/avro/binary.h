#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"
#include "formats/padded_bytes.h"

// The primitives of Avro's binary encoding.
namespace skep::avro_format {

inline constexpr size_t kMaxLongBytes = 10;

[[noreturn, gnu::cold]] inline void ThrowCorrupt(std::string_view fault) {
  throw Error(ErrorCode::kCorruptFile, "Corrupt Avro file: {}", fault);
}

// Reads them off the front of bytes that have kBufferPadding after them. Each call throws
// kCorruptFile if too few are left.
class Input {
 public:
  explicit Input(std::string_view bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  const char* next() const { return next_; }
  size_t left() const { return end_ - next_; }
  std::string_view rest() const { return {next_, end_}; }

  std::string_view Take(size_t count) {
    if (count > left()) [[unlikely]] {
      ThrowCorrupt("a block ends before its values do");
    }
    next_ += count;
    return {next_ - count, count};
  }

  // An int or a long: zigzag, seven bits to a byte.
  [[gnu::always_inline]] int64_t Long() {
    constexpr uint64_t kContinues = 0x8080808080808080;
    auto bits = Load<uint64_t>(next_);
    size_t size = 1;
    if ((bits & 0x80) == 0) {
      bits &= 0x7F;
    } else {
      size += std::countr_zero(~bits & kContinues) / 8;
      bits &= LowBytes(std::min<size_t>(size, 8)) & ~kContinues;
      bits = (bits & 0x007F007F007F007F) | (bits & 0x7F007F007F007F00) >> 1;
      bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
      bits = (bits & 0x000000000FFFFFFF) | (bits & 0x0FFFFFFF00000000) >> 4;
      if (size > 8) [[unlikely]] {
        const uint64_t tail = Load<uint16_t>(next_ + 8);
        bits |= (tail & 0x7F) << 56;
        if ((tail & 0x80) != 0) {
          if (tail >> 9 != 0) ThrowCorrupt("a number is longer than 64 bits");
          bits |= tail >> 8 << 63;
          size = kMaxLongBytes;
        }
      }
    }
    Take(size);
    return static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
  }

  [[gnu::always_inline]] std::string_view Bytes() { return Take(Long()); }

  // A union's branch or an enum's symbol.
  [[gnu::always_inline]] size_t Index(size_t count) {
    const auto index = static_cast<size_t>(Long());
    if (index >= count) [[unlikely]] {
      ThrowCorrupt("a union's branch or an enum's symbol is out of range");
    }
    return index;
  }

  // How many items of an array or a map come next; 0 at its end.
  uint64_t ItemCount() {
    const int64_t count = Long();
    if (count >= 0) return count;
    Long();  // their size
    return -static_cast<uint64_t>(count);
  }

 private:
  const char* next_;
  const char* end_;
};

inline void AppendLong(int64_t value, std::string& out) {
  uint64_t bits = static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

inline void AppendSize(size_t size, std::string& out) {
  AppendLong(static_cast<int64_t>(size), out);
}

inline void AppendBytes(std::string_view bytes, std::string& out) {
  AppendSize(bytes.size(), out);
  out += bytes;
}

template <typename Real>
void AppendReal(Real value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace skep::avro_format
