#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "vector/physical.h"

namespace skep {

// What StringHeap::AddBlob does, but faster: the string_t is put together in
// registers from a few overlapping loads, none of which passes the end of `bytes`.
inline duckdb::string_t CopyString(std::string_view bytes, duckdb::StringHeap& heap) {
  static_assert(std::endian::native == std::endian::little);
  const size_t size = bytes.size();
  const auto load = [&]<typename T>(size_t at, T value) -> uint64_t {
    std::memcpy(&value, bytes.data() + at, sizeof(T));
    return value;
  };
  uint64_t prefix = 0;
  uint64_t rest = 0;
  if (size > duckdb::string_t::INLINE_LENGTH) {
    if (size > duckdb::string_t::MAX_STRING_SIZE)
      return heap.AddBlob(bytes.data(), size);  // throws
    void* const copy = std::memcpy(heap.GetAllocator().Allocate(size), bytes.data(), size);
    prefix = load(0, uint32_t{});
    rest = reinterpret_cast<uintptr_t>(copy);
  } else if (size > 8) {
    prefix = load(0, uint32_t{});
    rest = load(size - 8, uint64_t{}) >> (8 * (12 - size));
  } else if (size >= 4) {
    prefix = load(0, uint32_t{});
    rest = load(size - 4, uint32_t{}) >> (8 * (8 - size));
  } else if (size > 0) {
    for (const size_t at : {size_t{0}, size / 2, size - 1})
      prefix |= load(at, uint8_t{}) << (8 * at);
  }
  return std::bit_cast<duckdb::string_t>(std::array{size | prefix << 32, rest});
}

}  // namespace skep
