#pragma once

#include <algorithm>
#include <cstdint>

#include "common/strings.h"
#include "types/number_text.h"

namespace skep {

// The property by which a write tells each file how many bytes of rows it may hold in memory.
inline constexpr const char* kWriteBufferBytes = "skep.write.buffer.bytes";

// The size to give a stripe or row group.
inline int64_t WithinWriteBuffer(int64_t wanted, const Properties& properties) {
  const auto most = ParseInteger(Lookup(properties, kWriteBufferBytes).value_or(""));
  return most && *most > 0 ? std::min(wanted, *most) : wanted;
}

}  // namespace skep
