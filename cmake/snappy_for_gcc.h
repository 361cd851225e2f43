#pragma once

// Put before Snappy's source, which is tuned for Clang.
#include <snappy/snappy-internal.h>
#include <snappy/snappy.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

// GCC makes faster code of the decoder's portable steps than of those for x86. The headers above
// keep theirs.
#ifdef __x86_64__
#include <immintrin.h>
#undef __x86_64__
#endif

// The decoder moves 32 bytes for each element, which GCC leaves to a call. Inside Snappy's
// namespace, std::memmove is found here first.
namespace duckdb_snappy::std {

using namespace ::std;

[[gnu::always_inline]] inline void* memmove(void* to, const void* from, size_t size) {
  using Half [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = char;
  if (!__builtin_constant_p(size) || size != 2 * sizeof(Half)) {
    return ::std::memmove(to, from, size);
  }
  const Half low = static_cast<const Half*>(from)[0];
  const Half high = static_cast<const Half*>(from)[1];
  static_cast<Half*>(to)[0] = low;
  static_cast<Half*>(to)[1] = high;
  return to;
}

}  // namespace duckdb_snappy::std
