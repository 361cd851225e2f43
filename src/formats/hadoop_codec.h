#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/strings.h"

namespace arrow::util {
class Codec;
class Compressor;
}  // namespace arrow::util

// The compressed streams of Hadoop's codecs, as text files, SequenceFiles and RCFiles hold them.
namespace skep {

enum class HadoopCodec : uint8_t { kNone, kZlib, kGzip, kBzip2, kZstd, kSnappy, kLz4 };

// By the file's extension, in any case. Refuses one that names a codec which Skep lacks.
HadoopCodec CodecOfPath(std::string_view path);
// By a Java class name, such as org.apache.hadoop.io.compress.GzipCodec. Refuses an unknown one.
HadoopCodec CodecOfClass(std::string_view name);
// What `hive.exec.compress.output` and the job's output codec ask for.
HadoopCodec OutputCodec(const Properties& properties);
std::string_view ExtensionOf(HadoopCodec codec);
std::string ClassOf(HadoopCodec codec);

class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills `out`, but for the end of the stream, and returns the count of bytes.
  virtual size_t Read(std::span<char> out) = 0;
};

// Reads any number of concatenated streams. Throws kCorruptFile for a damaged or truncated one.
std::unique_ptr<ByteSource> Decompressing(HadoopCodec codec, std::unique_ptr<ByteSource> input);

// Makes one stream. What a call returns is the stream's next part, and is valid until the next
// call.
class Compressor {
 public:
  explicit Compressor(HadoopCodec codec);
  ~Compressor();
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;

  std::string_view Compress(std::string_view bytes);
  std::string_view Finish();

 private:
  std::unique_ptr<arrow::util::Codec> codec_;        // null for kNone
  std::shared_ptr<arrow::util::Compressor> stream_;  // null for a codec of blocks
  std::string output_;
};

// One whole stream. The result is `bytes` itself for kNone, and otherwise lies in `buffer`. Throws
// kCorruptFile if it has more than `limit` bytes.
std::string_view DecompressWhole(HadoopCodec codec, std::string_view bytes, size_t limit,
                                 std::string& buffer);
std::string CompressWhole(HadoopCodec codec, std::string_view bytes);

}  // namespace skep
