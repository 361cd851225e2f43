#pragma once

#include <cstddef>
#include <functional>

namespace skep {

// The processors that this process may use.
size_t ProcessorCount();

// Calls `body` for each index in [0, count), on up to `max_threads` threads with the caller's among
// them. After a failure no further index is started, and the exception of the lowest failed index
// is rethrown once the running calls have ended.
void ParallelFor(size_t count, const std::function<void(size_t index)>& body,
                 size_t max_threads = ProcessorCount());

}  // namespace skep
