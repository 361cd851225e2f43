#include "tables/hive/write_memory.h"

#include <unistd.h>

#include <algorithm>

#include "common/resources.h"

namespace skep {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;
constexpr int64_t kMostDirectFiles = 16;
// Rather than give stripes and row groups less than this, a write opens fewer files at once.
constexpr int64_t kGoodBytesPerFile = 64 * kMebibyte;
constexpr int64_t kMostSpillBytes = 64 * kMebibyte;

}  // namespace

std::optional<int64_t> WritersShare(const Settings& settings) {
  const std::optional<int64_t> limit = MemoryLimit(settings);
  return limit ? std::optional(*limit / 4) : std::nullopt;
}

WriteMemory WriteMemory::For(const Properties& properties) {
  Settings settings;
  for (const auto& [key, value] : properties) settings.Set(key, value);
  // With no limit, queries take four fifths of the machine.
  const int64_t bytes =
      WritersShare(settings).value_or(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 5);
  const int64_t threads = ThreadCount(settings);
  const int64_t for_spills = bytes / 4;
  const int64_t for_files = bytes - for_spills;
  const int64_t files =
      std::clamp<int64_t>((for_files / kGoodBytesPerFile) - threads, 1, kMostDirectFiles);
  return {.direct_files = static_cast<size_t>(files),
          .threads = static_cast<size_t>(threads),
          .bytes_per_file = std::max(for_files / (files + threads), kMebibyte),
          .spill_bytes_per_thread = std::clamp(for_spills / threads, kMebibyte, kMostSpillBytes)};
}

}  // namespace skep
