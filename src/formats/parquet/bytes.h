#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "common/error.h"
#include "formats/buffer_pool.h"
#include "formats/padded_bytes.h"

namespace skep::parquet_format {

static_assert(std::endian::native == std::endian::little,
              "Parquet's values are loaded as they lie");

[[noreturn, gnu::cold]] inline void ThrowCorrupt(std::string_view fault) {
  throw Error(ErrorCode::kCorruptFile, "Corrupt Parquet file: {}", fault);
}

// Takes an unsigned LEB128 number off `bytes`; nullopt if they end first.
inline std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; !bytes.empty(); shift += 7) {
    if (shift >= 64) ThrowCorrupt("a number is longer than 64 bits");
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// Takes `size` bytes off the front of a page.
inline std::string_view TakeBytes(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) ThrowCorrupt("a page ends before its values do");
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

// Takes a 4-byte length and that many bytes.
inline std::string_view TakeSized(std::string_view& bytes) {
  return TakeBytes(bytes, Load<uint32_t>(TakeBytes(bytes, 4).data()));
}

// Part of a pooled buffer, so kBufferPadding bytes after it can be loaded too.
struct SharedBytes {
  std::string_view view;
  PooledBytes owner;
};

// Uninitialized, padded working space.
template <typename T>
class Scratch {
 public:
  // Keeps the first `kept` items.
  T* Reserve(size_t count, size_t kept = 0) {
    if (count > capacity_ || bytes_ == nullptr) {
      capacity_ = std::max(count, 2 * capacity_);
      PooledBytes larger = AllocatePooled(capacity_ * sizeof(T));
      if (kept > 0) std::memcpy(larger.get(), bytes_.get(), kept * sizeof(T));
      bytes_ = std::move(larger);
    }
    return data();
  }
  T* data() const { return reinterpret_cast<T*>(bytes_.get()); }
  const PooledBytes& owner() const { return bytes_; }

 private:
  PooledBytes bytes_;
  size_t capacity_ = 0;
};

// Which of the next values in a stream are wanted. The last one of the span always is.
struct Picks {
  const uint32_t* offsets = nullptr;  // ascending, counted from `base`; null to take the first ones
  size_t count = 0;
  uint32_t base = 0;

  static Picks First(size_t count) { return {nullptr, count, 0}; }
  // Drops the offsets if they leave nothing out.
  static Picks At(const uint32_t* offsets, size_t count, uint32_t base) {
    if (count == 0 || offsets[count - 1] - base + 1 == count) return First(count);
    return {offsets, count, base};
  }

  size_t Span() const { return offsets == nullptr ? count : offsets[count - 1] - base + 1; }

  // Calls visit(index among the picks, position in the span).
  template <typename Visit>
  [[gnu::always_inline]] void ForEach(Visit visit) const {
    const Picks picks = *this;  // stores through `visit` cannot change a copy
    if (picks.offsets == nullptr) {
      for (size_t i = 0; i < picks.count; ++i) visit(i, i);
    } else {
      for (size_t i = 0; i < picks.count; ++i) visit(i, size_t{picks.offsets[i] - picks.base});
    }
  }
};

}  // namespace skep::parquet_format
