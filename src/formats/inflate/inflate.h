#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace skep {

// How many streams InflateTogether decodes at once.
inline constexpr size_t kInflateLanes = 4;

// Both buffers must be followed by kBufferPadding bytes, as pooled ones are.
struct InflateJob {
  std::string_view input;  // a whole raw deflate stream (RFC 1951)
  std::span<char> output;  // cut to the bytes that were written
};

// Inflates up to kInflateLanes independent streams on the calling thread. Within one stream each
// code must wait for the one before, which leaves most of a core idle; taking turns among several
// fills it. Throws kCorruptFile if a stream is bad or does not fit in its output.
void InflateTogether(std::span<InflateJob> jobs);

}  // namespace skep
