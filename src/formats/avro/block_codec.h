#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/buffer_pool.h"

// The compression of an Avro file's blocks.
namespace skep::avro_format {

inline constexpr size_t kMaxBlockBytes = size_t{1} << 30;

enum class BlockCodec : uint8_t { kNull, kDeflate, kSnappy, kBzip2, kXz, kZstandard };

// By the name in a file's header. Refuses an unknown one.
BlockCodec CodecNamed(std::string_view name);
std::string_view NameOf(BlockCodec codec);

struct Block {
  PooledBytes bytes;
  size_t size = 0;
};

// `expected_size` is a guess, for the codecs that do not state it.
Block DecompressBlock(BlockCodec codec, std::string_view input, size_t expected_size);
// `level` is deflate's, from 0 to 9.
std::string CompressBlock(BlockCodec codec, int level, std::string_view input);

}  // namespace skep::avro_format
