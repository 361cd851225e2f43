#include "formats/parquet/page_reader.h"

#include <libdeflate.h>
#include <parquet/schema.h>

#include <algorithm>

namespace skep::parquet_format {
namespace {

constexpr int64_t kSmallestHeaderRead = 4 << 10;

// No block of the codec grows more than this, so a greater claim needs no memory to be refuted.
size_t MaxExpansion(Codec codec) {
  switch (codec) {
    case Codec::kSnappy:
      return 22;
    case Codec::kLz4:
    case Codec::kLzo:
      return 256;
    case Codec::kGzip:
      return 1032;
    case Codec::kZstd:
      return 32768;
    default:
      return size_t{1} << 24;
  }
}

uint32_t TakeBigEndian(std::string_view& bytes) {
  return __builtin_bswap32(Load<uint32_t>(TakeBytes(bytes, 4).data()));
}

// Hadoop's BlockCompressorStream: each frame is its size, then blocks that each follow theirs.
size_t DecompressHadoopFrames(Codec codec, std::string_view input, std::span<char> output) {
  size_t written = 0;
  while (!input.empty()) {
    const size_t frame_end = written + TakeBigEndian(input);
    if (frame_end > output.size()) ThrowCorrupt("a compressed frame is larger than its page");
    while (written < frame_end) {
      const size_t block_size = TakeBigEndian(input);
      written += Decompress(codec, TakeBytes(input, block_size),
                            output.subspan(written, frame_end - written));
    }
  }
  return written;
}

size_t DecompressPage(const ColumnChunk& chunk, std::string_view input, std::span<char> output) {
  if (chunk.may_have_hadoop_frames) {
    try {
      return DecompressHadoopFrames(chunk.codec, input, output);
    } catch (const Error&) {
      // Old parquet-cpp wrote bare LZ4 blocks under the same codec number.
      if (chunk.codec != Codec::kLz4) throw;
    }
  }
  return Decompress(chunk.codec, input, output);
}

// The deprecated BIT_PACKED encoding packs from the highest bit down. Gives a byte per level.
SharedBytes UnpackLegacyLevels(std::string_view& bytes, unsigned width, size_t count) {
  const std::string_view packed = TakeBytes(bytes, (count * width + 7) / 8);
  PooledBytes levels = AllocatePooled(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t bit = i * width;
    const unsigned pair = __builtin_bswap16(Load<uint16_t>(packed.data() + bit / 8));
    levels.get()[i] = static_cast<char>((pair >> (16 - width - bit % 8)) & ((1U << width) - 1));
  }
  return {{levels.get(), count}, levels};
}

HybridDecoder TakeLevels(std::string_view& bytes, Encoding encoding, unsigned width, size_t count,
                         PooledBytes& owner) {
  if (width == 0) return HybridDecoder::Repeated(0);
  if (encoding == Encoding::kRle) return {TakeSized(bytes), width};
  if (encoding != Encoding::kBitPacked) ThrowCorrupt("a page's levels have an unknown encoding");
  const SharedBytes levels = UnpackLegacyLevels(bytes, width, count);
  owner = levels.owner;
  return HybridDecoder::Packed(levels.view, 8);
}

unsigned LevelWidth(int16_t max_level) { return std::bit_width(static_cast<unsigned>(max_level)); }

}  // namespace

PageReader::PageReader(ColumnChunk chunk, bool verify_checksums)
    : chunk_(chunk),
      verify_checksums_(verify_checksums),
      next_header_(chunk.pages.offset),
      values_left_(chunk.values) {}

void PageReader::FillWindow(int64_t offset, int64_t size, int64_t read_ahead) {
  const int64_t chunk_left = chunk_.pages.offset + chunk_.pages.size - offset;
  size = std::min(std::max(size, std::min(read_ahead, chunk_left)), chunk_.file->size() - offset);
  window_ = {};
  PooledBytes bytes = AllocatePooled(size);
  chunk_.file->ReadAt(offset, {bytes.get(), static_cast<size_t>(size)});
  window_ = {{bytes.get(), static_cast<size_t>(size)}, bytes};
  window_offset_ = offset;
}

std::string_view PageReader::WindowFrom(int64_t offset) const {
  const auto skipped = static_cast<size_t>(offset - window_offset_);
  return skipped < window_.view.size() ? window_.view.substr(skipped) : std::string_view();
}

PageReader::Page PageReader::ReadNextHeader() {
  const int64_t file_left = chunk_.file->size() - next_header_;
  while (true) {
    const std::string_view bytes = WindowFrom(next_header_);
    if (const std::optional<PageHeader> header = ParsePageHeader(bytes)) {
      const Page page{*header, next_header_ + static_cast<int64_t>(header->header_bytes)};
      next_header_ = page.body + header->stored_bytes;
      if (next_header_ > chunk_.file->size()) ThrowCorrupt("a page ends outside the file");
      if (header->kind == PageKind::kDictionary) {
        if (dictionary_) ThrowCorrupt("a column has two dictionaries");
        dictionary_ = page;
      }
      return page;
    }
    if (std::ssize(bytes) == file_left) ThrowCorrupt("a page header ends outside the file");
    // A small chunk, as those of a wide table are, is read in one call.
    FillWindow(next_header_, std::max(kLikelyHeaderBytes, 4 * std::ssize(bytes)),
               chunk_.pages.size <= kReadAhead ? kReadAhead : kSmallestHeaderRead);
  }
}

bool PageReader::AtEnd() const {
  return values_left_ <= 0 ||
         (locations_ && !locations_->empty() && next_header_ > locations_->back().offset);
}

size_t PageReader::NextPage() {
  if (AtEnd()) ThrowCorrupt("a column has fewer rows than its row group");
  do {
    current_ = ReadNextHeader();
  } while (current_.header.kind != PageKind::kData && current_.header.kind != PageKind::kDataV2);
  values_left_ -= current_.header.values;
  if (values_left_ < 0) ThrowCorrupt("a page has more values than its column");
  return current_.header.values;
}

std::optional<int64_t> PageReader::JumpTo(int64_t row) {
  if (!locations_) locations_ = ReadOffsetIndex(chunk_);
  if (locations_->empty()) return std::nullopt;
  const PageLocation& page =
      std::ranges::upper_bound(*locations_, row, {}, &PageLocation::first_row)[-1];
  if (page.offset < next_header_) return std::nullopt;
  // The first page may be the dictionary.
  if (next_header_ == chunk_.pages.offset && page.offset != next_header_) ReadNextHeader();
  next_header_ = page.offset;
  return page.first_row;
}

SharedBytes PageReader::ReadBody(const Page& page) {
  const int64_t size = page.header.stored_bytes;
  if (size == 0) return {{}, window_.owner};
  if (std::ssize(WindowFrom(page.body)) < size) {
    FillWindow(page.body, size, std::max(size + kLikelyHeaderBytes, kReadAhead));
  }
  const std::string_view body = WindowFrom(page.body).substr(0, size);
  if (verify_checksums_ && page.header.checksum &&
      libdeflate_crc32(0, body.data(), body.size()) != *page.header.checksum) {
    throw Error(ErrorCode::kCorruptFile, "Corrupt Parquet file: a page does not match its checksum")
        .Remedy("To read it all the same, SET parquet.page.verify-checksum.enabled=false.");
  }
  return {body, window_.owner};
}

SharedBytes PageReader::Expand(SharedBytes stored, size_t size) const {
  if (chunk_.codec == Codec::kNone) return stored;
  if (size == 0) return {};
  if (size > stored.view.size() * MaxExpansion(chunk_.codec)) {
    ThrowCorrupt("a page claims more bytes than its compressed ones can hold");
  }
  PooledBytes bytes = AllocatePooled(size);
  if (DecompressPage(chunk_, stored.view, {bytes.get(), size}) != size) {
    ThrowCorrupt("a page is shorter than its header says");
  }
  return {{bytes.get(), size}, bytes};
}

DataPage PageReader::LoadPage() {
  const PageHeader& header = current_.header;
  const unsigned repetition_width = LevelWidth(chunk_.descriptor->max_repetition_level());
  const unsigned definition_width = LevelWidth(chunk_.descriptor->max_definition_level());
  DataPage page{.encoding = header.encoding, .levels = header.values};
  SharedBytes body = ReadBody(current_);
  if (header.kind == PageKind::kData) {
    body = Expand(std::move(body), header.uncompressed_bytes);
    page.repetition_owner = page.definition_owner = body.owner;
    page.repetition = TakeLevels(body.view, header.repetition_encoding, repetition_width,
                                 page.levels, page.repetition_owner);
    page.definition = TakeLevels(body.view, header.definition_encoding, definition_width,
                                 page.levels, page.definition_owner);
  } else {
    page.repetition_owner = page.definition_owner = body.owner;
    page.repetition = {TakeBytes(body.view, header.repetition_bytes), repetition_width};
    page.definition = {TakeBytes(body.view, header.definition_bytes), definition_width};
    const size_t level_bytes = size_t{header.repetition_bytes} + header.definition_bytes;
    if (level_bytes > header.uncompressed_bytes) ThrowCorrupt("a page is smaller than its levels");
    if (header.is_compressed)
      body = Expand(std::move(body), header.uncompressed_bytes - level_bytes);
  }
  page.values = std::move(body);
  return page;
}

DictionaryPage PageReader::LoadDictionary() {
  if (!dictionary_) ThrowCorrupt("a page needs a dictionary that its column does not have");
  const PageHeader& header = dictionary_->header;
  if (header.encoding != Encoding::kPlain && header.encoding != Encoding::kPlainDictionary) {
    ThrowCorrupt("a dictionary has an unknown encoding");
  }
  return {header.values, Expand(ReadBody(*dictionary_), header.uncompressed_bytes)};
}

}  // namespace skep::parquet_format
