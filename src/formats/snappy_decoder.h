#pragma once

#include <optional>
#include <span>
#include <string_view>

// Skep's own decoder of raw Snappy blocks. Columns of numbers compress to two short elements per
// value, and decoding those is most of a Parquet scan; this is several times as fast as libsnappy.
namespace skep {

// Returns the bytes written, or nullopt if the block is damaged or does not fit in `output`.
// Without `use_vectors` it takes the path of CPUs that lack AVX-512.
std::optional<size_t> DecompressSnappy(std::string_view block, std::span<char> output,
                                       bool use_vectors = true);

// Data that does not compress is stored as one literal, which can be used where it lies.
std::optional<std::string_view> SnappyLiteral(std::string_view block);

}  // namespace skep
