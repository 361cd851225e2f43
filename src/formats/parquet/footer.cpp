#include "formats/parquet/footer.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "formats/parquet/library.h"

namespace skep::parquet_format {
namespace {

constexpr int64_t kMagicBytes = 4;
constexpr int64_t kTrailerBytes = 4 + kMagicBytes;
constexpr int64_t kLikelyFooterBytes = 32 << 10;
constexpr int64_t kMaxRowGroupRows = int64_t{1} << 40;

std::shared_ptr<const parquet::FileMetaData> ReadMetadata(const InputFile& file) {
  const int64_t size = file.size();
  const int64_t tail_size = std::min(size, kLikelyFooterBytes);
  std::string tail = ReadRange(file, {size - tail_size, tail_size});
  if (tail.ends_with("PARE")) {
    throw Error(ErrorCode::kUnsupported, "Encrypted Parquet files are not supported");
  }
  if (size < kMagicBytes + kTrailerBytes || !tail.ends_with("PAR1")) {
    throw Error(ErrorCode::kCorruptFile,
                "Not a Parquet file, or one that was cut short: it does not end in PAR1");
  }
  auto length = Load<uint32_t>(tail.data() + tail.size() - kTrailerBytes);
  const int64_t needed = length + kTrailerBytes;
  if (needed > size - kMagicBytes) {
    ThrowCorrupt(fmt::format("the footer needs {} bytes but the file has {}", needed, size));
  }
  if (needed > tail_size) tail = ReadRange(file, {size - needed, needed});
  return ReadWithLibrary("the footer", [&] {
    return parquet::FileMetaData::Make(tail.data() + tail.size() - needed, &length,
                                       PropertiesForParsing(length));
  });
}

void SetCodec(arrow::Compression::type compression, ColumnChunk& chunk) {
  using arrow::Compression;
  switch (compression) {
    case Compression::UNCOMPRESSED:
      return;
    case Compression::SNAPPY:
      chunk.codec = Codec::kSnappy;
      return;
    case Compression::GZIP:
      chunk.codec = Codec::kGzip;
      return;
    case Compression::BROTLI:
      chunk.codec = Codec::kBrotli;
      return;
    case Compression::ZSTD:
      chunk.codec = Codec::kZstd;
      return;
    case Compression::LZ4:
    case Compression::LZ4_HADOOP:
      chunk.codec = Codec::kLz4;
      chunk.may_have_hadoop_frames = compression == Compression::LZ4_HADOOP;
      return;
    case Compression::LZO:
      chunk.codec = Codec::kLzo;
      chunk.may_have_hadoop_frames = true;
      return;
    default:
      throw Error(ErrorCode::kUnsupported, "Parquet compression {} is not supported",
                  arrow::util::Codec::GetCodecAsString(compression));
  }
}

std::optional<ByteRange> ToRange(const std::optional<parquet::IndexLocation>& location) {
  if (!location) return std::nullopt;
  return ByteRange{location->offset, location->length};
}

}  // namespace

std::string ReadRange(const InputFile& file, ByteRange range) {
  if (range.offset < 0 || range.size < 0 || range.size > file.size() - range.offset) {
    ThrowCorrupt("its metadata points outside the file");
  }
  std::string bytes(range.size, '\0');
  file.ReadAt(range.offset, bytes);
  return bytes;
}

Footer::Footer(std::shared_ptr<const InputFile> file)
    : file_(std::move(file)), metadata_(ReadMetadata(*file_)) {
  if (const auto& pairs = metadata_->key_value_metadata()) {
    for (int64_t i = 0; i < pairs->size(); ++i) key_values_.emplace(pairs->key(i), pairs->value(i));
  }
  for (int i = 0; i < metadata_->num_row_groups(); ++i) {
    row_groups_.push_back(ReadWithLibrary("a row group", [&] { return ReadRowGroup(i); }));
  }
}

RowGroup Footer::ReadRowGroup(size_t index) const {
  const auto group = metadata_->RowGroup(static_cast<int>(index));
  const int64_t rows = group->num_rows();
  if (group->num_columns() != metadata_->num_columns()) {
    ThrowCorrupt("a row group does not have the schema's columns");
  }
  // A count(*) reads no pages, so this is its only check.
  if (rows < 0 || rows > kMaxRowGroupRows ||
      (group->num_columns() > 0 && !metadata_->is_encryption_algorithm_set() &&
       group->ColumnChunk(0)->num_values() < rows)) {
    ThrowCorrupt(fmt::format("a row group claims {} rows, which it does not hold", rows));
  }
  const int64_t stored = group->total_compressed_size();  // optional
  return {rows,
          std::clamp<int64_t>(stored > 0 ? stored : group->total_byte_size(), 0, file_->size())};
}

const parquet::SchemaDescriptor& Footer::schema() const { return *metadata_->schema(); }

const std::string& Footer::created_by() const { return metadata_->created_by(); }

std::unique_ptr<parquet::ColumnChunkMetaData> Footer::ChunkMetadata(size_t row_group,
                                                                    int column) const {
  return ReadWithLibrary("a column's metadata", [&] {
    return metadata_->RowGroup(static_cast<int>(row_group))->ColumnChunk(column);
  });
}

ColumnChunk Footer::Chunk(size_t row_group, int column) const {
  const auto metadata = ChunkMetadata(row_group, column);
  if (metadata->crypto_metadata() != nullptr) {
    throw Error(ErrorCode::kUnsupported, "Encrypted Parquet columns are not supported");
  }
  if (!metadata->file_path().empty()) {
    throw Error(ErrorCode::kUnsupported, "Parquet columns kept in other files are not supported");
  }
  ColumnChunk chunk{.file = file_.get(),
                    .descriptor = schema().Column(column),
                    .row_group = row_group,
                    .column = column,
                    .rows = row_groups_[row_group].rows,
                    .values = metadata->num_values(),
                    .pages = {metadata->data_page_offset(), metadata->total_compressed_size()},
                    .column_index = ToRange(metadata->GetColumnIndexLocation()),
                    .offset_index = ToRange(metadata->GetOffsetIndexLocation())};
  // Some writers store 0 to say that there is no dictionary.
  if (metadata->has_dictionary_page() && metadata->dictionary_page_offset() > 0) {
    chunk.pages.offset = std::min(chunk.pages.offset, metadata->dictionary_page_offset());
  }
  if (chunk.pages.offset < kMagicBytes || chunk.pages.offset > file_->size() ||
      chunk.pages.size < 0 || chunk.pages.size > file_->size()) {
    ThrowCorrupt("a column lies outside the file");
  }
  if (const auto offset = metadata->bloom_filter_offset()) {
    chunk.bloom_filter = {*offset, metadata->bloom_filter_length().value_or(0)};
  }
  SetCodec(metadata->compression(), chunk);
  return chunk;
}

}  // namespace skep::parquet_format
