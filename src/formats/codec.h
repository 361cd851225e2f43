#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace skep {

// Block codecs, each in its raw form with no framing of Hadoop's.
enum class Codec : uint8_t { kNone, kDeflate, kGzip, kSnappy, kLz4, kZstd, kLzo, kBrotli };

// Returns the bytes written. Throws kCorruptFile if the input is bad or does not fit in `output`.
size_t Decompress(Codec codec, std::string_view input, std::span<char> output);

// For kDeflate and kZstd, when the size is not known: nothing if `output` is too small.
std::optional<size_t> DecompressIfFits(Codec codec, std::string_view input, std::span<char> output);

[[noreturn]] void ThrowDamagedBlock(std::string_view codec);

enum class Effort : uint8_t { kFast, kSmall };

// For kDeflate, kSnappy, kLz4 and kZstd.
void AppendCompressed(Codec codec, Effort effort, std::string_view input, std::string& output);

}  // namespace skep
