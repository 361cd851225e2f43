#pragma once

#include <cstddef>

namespace skep::parquet_format {

// Asks for the bytes to be brought into the processor's cache. They need not exist.
inline void Prefetch(const void* first, size_t size) {
  constexpr size_t kLine = 64;
  for (size_t at = 0; at < size; at += kLine)
    __builtin_prefetch(static_cast<const char*>(first) + at);
}

}  // namespace skep::parquet_format
