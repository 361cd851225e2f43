#pragma once

#include <cstddef>
#include <memory>

namespace skep {

// Uninitialized bytes that go back to a process-wide pool when their last owner lets go, so that
// a scan neither clears memory nor faults pages in again and again.
using PooledBytes = std::shared_ptr<char>;

// This many bytes past the end of a pooled buffer can be read and written, for wide loads.
inline constexpr size_t kBufferPadding = 64;

PooledBytes AllocatePooled(size_t size);

// For a process that lives long, to call now and then. Gives the system the buffers that nobody has
// taken since the last call, and the heap's free pages, which would otherwise stay at their peak.
void ReleaseIdleMemory();

}  // namespace skep
