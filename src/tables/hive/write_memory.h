#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/settings.h"

namespace skep {

// The part of skep.memory.limit, if that is set, which a query leaves to the write of its rows.
std::optional<int64_t> WritersShare(const Settings& settings);

// How a write divides its memory.
struct WriteMemory {
  // `properties` hold the session's settings.
  static WriteMemory For(const Properties& properties);

  // The most files that take rows at once, apart from one for each thread.
  size_t direct_files = 1;
  size_t threads = 1;
  int64_t bytes_per_file = 0;
  int64_t spill_bytes_per_thread = 0;
};

}  // namespace skep
