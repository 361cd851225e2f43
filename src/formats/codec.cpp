#include "formats/codec.h"

#include <arrow/util/compression.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4hc.h>
#include <snappy/snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>

#include "common/error.h"
#include "common/pooled_bytes.h"

namespace orc {
// liborc exports its LZO decoder but installs no header for it.
// NOLINTNEXTLINE(readability-identifier-naming)
uint64_t lzoDecompress(const char* input, const char* input_end, char* output, char* output_end);
}  // namespace orc

namespace skep {
namespace {

// Setting up a codec costs as much as running it on a small block, so each thread keeps its own.
template <auto kCreate, auto kDestroy, auto... kArguments>
auto* OfThisThread() {
  using State = std::remove_pointer_t<decltype(kCreate(kArguments...))>;
  thread_local const std::unique_ptr<State, decltype(kDestroy)> state(kCreate(kArguments...),
                                                                      kDestroy);
  if (state == nullptr) throw std::bad_alloc();
  return state.get();
}

libdeflate_decompressor* Inflater() {
  return OfThisThread<libdeflate_alloc_decompressor, libdeflate_free_decompressor>();
}

std::optional<size_t> FromDeflate(std::string_view input, std::span<char> output) {
  size_t written = 0;
  const libdeflate_result result = libdeflate_deflate_decompress(
      Inflater(), input.data(), input.size(), output.data(), output.size(), &written);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
  if (result != LIBDEFLATE_SUCCESS) ThrowDamagedBlock("zlib");
  return written;
}

// The input may be several gzip members, one after another.
size_t FromGzip(std::string_view input, std::span<char> output) {
  size_t total = 0;
  while (!input.empty()) {
    size_t consumed = 0;
    size_t written = 0;
    if (libdeflate_gzip_decompress_ex(Inflater(), input.data(), input.size(), output.data() + total,
                                      output.size() - total, &consumed,
                                      &written) != LIBDEFLATE_SUCCESS) {
      ThrowDamagedBlock("gzip");
    }
    input.remove_prefix(consumed);
    total += written;
  }
  return total;
}

size_t FromSnappy(std::string_view input, std::span<char> output) {
  size_t size = 0;
  if (!duckdb_snappy::GetUncompressedLength(input.data(), input.size(), &size) ||
      size > output.size() ||
      !duckdb_snappy::RawUncompress(input.data(), input.size(), output.data())) {
    ThrowDamagedBlock("Snappy");
  }
  return size;
}

size_t FromLz4(std::string_view input, std::span<char> output) {
  constexpr size_t kMaxSize = std::numeric_limits<int>::max();
  if (input.size() > kMaxSize) ThrowDamagedBlock("LZ4");
  const int written =
      LZ4_decompress_safe(input.data(), output.data(), static_cast<int>(input.size()),
                          static_cast<int>(std::min(output.size(), kMaxSize)));
  if (written < 0) ThrowDamagedBlock("LZ4");
  return written;
}

std::optional<size_t> FromZstd(std::string_view input, std::span<char> output) {
  const size_t written =
      ZSTD_decompressDCtx(OfThisThread<ZSTD_createDCtx, ZSTD_freeDCtx>(), output.data(),
                          output.size(), input.data(), input.size());
  if (ZSTD_getErrorCode(written) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
  if (ZSTD_isError(written) != 0) ThrowDamagedBlock("Zstandard");
  return written;
}

size_t FromLzo(std::string_view input, std::span<char> output) {
  try {
    return orc::lzoDecompress(input.data(), input.data() + input.size(), output.data(),
                              output.data() + output.size());
  } catch (const std::runtime_error&) {
    ThrowDamagedBlock("LZO");
  }
}

size_t FromBrotli(std::string_view input, std::span<char> output) {
  const auto codec = arrow::util::Codec::Create(arrow::Compression::BROTLI).ValueOrDie();
  const auto written = codec->Decompress(
      static_cast<int64_t>(input.size()), reinterpret_cast<const uint8_t*>(input.data()),
      static_cast<int64_t>(output.size()), reinterpret_cast<uint8_t*>(output.data()));
  if (!written.ok()) ThrowDamagedBlock("Brotli");
  return *written;
}

template <int kLevel>
libdeflate_compressor* Deflater() {
  return OfThisThread<libdeflate_alloc_compressor, libdeflate_free_compressor, kLevel>();
}

// Returns the bytes written, or 0 on failure.
size_t Compress(Codec codec, bool is_fast, std::string_view input, std::span<char> output) {
  size_t size = 0;
  switch (codec) {
    case Codec::kDeflate:
      return libdeflate_deflate_compress(is_fast ? Deflater<1>() : Deflater<6>(), input.data(),
                                         input.size(), output.data(), output.size());
    case Codec::kSnappy:
      duckdb_snappy::RawCompress(input.data(), input.size(), output.data(), &size);
      return size;
    case Codec::kLz4: {
      if (input.size() > LZ4_MAX_INPUT_SIZE) return 0;
      const auto length = static_cast<int>(input.size());
      const int room = LZ4_compressBound(length);
      return is_fast ? LZ4_compress_default(input.data(), output.data(), length, room)
                     : LZ4_compress_HC(input.data(), output.data(), length, room, LZ4HC_CLEVEL_MIN);
    }
    case Codec::kZstd:
      size = ZSTD_compressCCtx(OfThisThread<ZSTD_createCCtx, ZSTD_freeCCtx>(), output.data(),
                               output.size(), input.data(), input.size(), is_fast ? 1 : 3);
      return ZSTD_isError(size) != 0 ? 0 : size;
    default:
      return 0;
  }
}

}  // namespace

void ThrowDamagedBlock(std::string_view codec) {
  throw Error(ErrorCode::kCorruptFile, "A {} block is damaged or longer than its stated size",
              codec);
}

void AppendCompressed(Codec codec, Effort effort, std::string_view input, std::string& output) {
  // Snappy can grow its input the most.
  const size_t room = duckdb_snappy::MaxCompressedLength(input.size()) + 64;
  const PooledBytes scratch = AllocatePooled(room);
  const size_t size = Compress(codec, effort == Effort::kFast, input, {scratch.get(), room});
  if (size == 0) {
    throw Error(ErrorCode::kInternal, "Codec {} cannot compress {} bytes", static_cast<int>(codec),
                input.size());
  }
  output.append(scratch.get(), size);
}

std::optional<size_t> DecompressIfFits(Codec codec, std::string_view input,
                                       std::span<char> output) {
  return codec == Codec::kDeflate ? FromDeflate(input, output) : FromZstd(input, output);
}

size_t Decompress(Codec codec, std::string_view input, std::span<char> output) {
  switch (codec) {
    case Codec::kNone:
      if (input.size() > output.size()) ThrowDamagedBlock("stored");
      std::ranges::copy(input, output.data());
      return input.size();
    case Codec::kDeflate:
      if (const auto written = FromDeflate(input, output)) return *written;
      ThrowDamagedBlock("zlib");
    case Codec::kGzip:
      return FromGzip(input, output);
    case Codec::kSnappy:
      return FromSnappy(input, output);
    case Codec::kLz4:
      return FromLz4(input, output);
    case Codec::kZstd:
      if (const auto written = FromZstd(input, output)) return *written;
      ThrowDamagedBlock("Zstandard");
    case Codec::kLzo:
      return FromLzo(input, output);
    case Codec::kBrotli:
      return FromBrotli(input, output);
  }
  throw Error(ErrorCode::kInternal, "Unknown codec {}", static_cast<int>(codec));
}

}  // namespace skep
