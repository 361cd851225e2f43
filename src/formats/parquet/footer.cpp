#include "formats/parquet/footer.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <array>
#include <mutex>

#include "formats/parquet/compact_reader.h"
#include "formats/parquet/depth_limit.h"
#include "formats/parquet/library.h"

namespace skep::parquet_format {
namespace {

constexpr int64_t kMagicBytes = 4;
constexpr int64_t kTrailerBytes = 4 + kMagicBytes;
constexpr int64_t kLikelyFooterBytes = 32 << 10;
constexpr int64_t kMaxRowGroupRows = int64_t{1} << 40;
constexpr size_t kLargestKeptOutline = 256 << 10;
constexpr const char* kFooter = "the footer";

// Indexed by the numbers that the format gives them.
constexpr std::array kCodecs = {Codec::kNone,   Codec::kSnappy, Codec::kGzip, Codec::kLzo,
                                Codec::kBrotli, Codec::kLz4,    Codec::kZstd, Codec::kLz4};
constexpr size_t kBareLz4 = 7;

std::string ReadFooterBytes(const InputFile& file) {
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
  const auto length = Load<uint32_t>(tail.data() + tail.size() - kTrailerBytes);
  const int64_t needed = length + kTrailerBytes;
  if (needed > size - kMagicBytes) {
    ThrowCorrupt(fmt::format("the footer needs {} bytes but the file has {}", needed, size));
  }
  return needed > tail_size ? ReadRange(file, {size - needed, length})
                            : tail.substr(tail_size - needed, length);
}

// Appends a field in the form that gives its whole id, so that fields can come in any order.
void AppendField(uint64_t id, WireType type, std::string_view value, std::string& message) {
  message.append({static_cast<char>(type), static_cast<char>(2 * id)}).append(value);
}

// libparquet builds the schema's tree by recursion, to any depth.
void CheckSchemaDepth(std::string_view outline) {
  constexpr size_t kMostOpenGroups = 1 + (2 * kMaxColumnDepth);
  CompactReader reader(outline, kFooter);
  std::vector<uint32_t> children_left;  // of each group around the next node
  const auto read_node = [&] {
    uint32_t children = 0;
    reader.Struct([&](uint64_t id, WireType type) {
      return static_cast<int16_t>(id) == 5 && reader.Count(type, children);
    });
    if (!children_left.empty()) --children_left.back();
    children_left.push_back(children);
    while (!children_left.empty() && children_left.back() == 0) children_left.pop_back();
    if (children_left.size() > kMostOpenGroups) ThrowColumnTooDeep();
  };
  reader.Struct(
      [&](uint64_t id, WireType type) { return id == 2 && reader.Structs(type, read_node); });
}

struct Outline {
  std::string message;
  std::shared_ptr<const parquet::FileMetaData> parsed;
};

// The process keeps the outline that it parsed last, as the next file is likely to have it too.
std::shared_ptr<const Outline> LatestOrParsed(std::string message) {
  static std::mutex mutex;
  static auto& latest = *new std::shared_ptr<const Outline>;  // outlives the threads at exit
  if (const std::scoped_lock lock(mutex); latest && latest->message == message) return latest;
  CheckSchemaDepth(message);
  auto length = static_cast<uint32_t>(message.size());
  auto parsed = ReadWithLibrary(kFooter, [&] {
    return parquet::FileMetaData::Make(message.data(), &length, PropertiesForParsing(length));
  });
  auto outline = std::make_shared<const Outline>(std::move(message), std::move(parsed));
  const std::scoped_lock lock(mutex);
  if (length <= kLargestKeptOutline) latest = outline;
  return outline;
}

// The files of a table mostly have one outline, and parsing it is most of the work of opening a
// small or a wide one. So it is shared for as long as some file has it.
std::shared_ptr<const parquet::FileMetaData> ParseOutline(std::string message) {
  constexpr size_t kRemembered = 16;
  thread_local std::array<std::weak_ptr<const Outline>, kRemembered> recent;
  thread_local size_t count = 0;

  for (const auto& known : recent) {
    const std::shared_ptr<const Outline> outline = known.lock();
    if (outline && outline->message == message) return {outline, outline->parsed.get()};
  }
  const std::shared_ptr<const Outline> outline = LatestOrParsed(std::move(message));
  recent[count++ % kRemembered] = outline;
  return {outline, outline->parsed.get()};
}

// Thrift's ColumnChunk, with its ColumnMetaData.
struct ChunkMessage {
  std::string_view file_path;
  bool is_encrypted = false;
  std::optional<size_t> codec;
  int64_t values = -1;
  int64_t stored_bytes = -1;
  int64_t data_page = -1;
  int64_t dictionary_page = 0;  // some writers store 0 to say that there is none
  std::optional<int64_t> bloom_filter, offset_index, column_index;
  std::optional<int64_t> bloom_filter_size, offset_index_size, column_index_size;
  std::optional<std::string_view> signed_min, signed_max;  // from before column orders
  StoredStatistics statistics;
};

void ReadStatistics(CompactReader& reader, ChunkMessage& chunk) {
  reader.Struct([&](uint64_t id, WireType type) {
    return (id == 1 && reader.Text(type, chunk.signed_max)) ||
           (id == 2 && reader.Text(type, chunk.signed_min)) ||
           (id == 3 && reader.Long(type, chunk.statistics.nulls)) ||
           (id == 5 && reader.Text(type, chunk.statistics.max)) ||
           (id == 6 && reader.Text(type, chunk.statistics.min));
  });
}

void ReadColumnMetadata(CompactReader& reader, ChunkMessage& chunk) {
  reader.Struct([&](uint64_t id, WireType type) {
    if (id == 12 && type == WireType::kStruct) {
      ReadStatistics(reader, chunk);
      return true;
    }
    return (id == 4 && reader.Count(type, chunk.codec)) ||
           (id == 5 && reader.Long(type, chunk.values)) ||
           (id == 7 && reader.Long(type, chunk.stored_bytes)) ||
           (id == 9 && reader.Long(type, chunk.data_page)) ||
           (id == 11 && reader.Long(type, chunk.dictionary_page)) ||
           (id == 14 && reader.Long(type, chunk.bloom_filter)) ||
           (id == 15 && reader.Count(type, chunk.bloom_filter_size));
  });
}

ChunkMessage ParseChunk(std::string_view bytes) {
  CompactReader reader(bytes, kFooter);
  ChunkMessage chunk;
  reader.Struct([&](uint64_t id, WireType type) {
    if (id == 3 && type == WireType::kStruct) {
      ReadColumnMetadata(reader, chunk);
      return true;
    }
    if (id == 8) chunk.is_encrypted = true;
    return (id == 1 && reader.Text(type, chunk.file_path)) ||
           (id == 4 && reader.Long(type, chunk.offset_index)) ||
           (id == 5 && reader.Count(type, chunk.offset_index_size)) ||
           (id == 6 && reader.Long(type, chunk.column_index)) ||
           (id == 7 && reader.Count(type, chunk.column_index_size));
  });
  return chunk;
}

void ReadKeyValue(CompactReader& reader, Properties& pairs) {
  std::string_view key;
  std::string_view value;
  reader.Struct([&](uint64_t id, WireType type) {
    return (id == 1 && reader.Text(type, key)) || (id == 2 && reader.Text(type, value));
  });
  pairs.emplace(key, value);
}

std::optional<ByteRange> ToRange(std::optional<int64_t> offset, std::optional<int64_t> size) {
  if (!offset || !size) return std::nullopt;
  return ByteRange{*offset, *size};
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
    : file_(std::move(file)), bytes_(ReadFooterBytes(*file_)) {
  CompactReader reader(bytes_, kFooter);
  std::string outline;
  reader.Struct([&](uint64_t id, WireType type) {
    if (id == 4 && reader.Structs(type, [&] { ReadRowGroup(reader); })) {
      AppendField(id, type, std::string{static_cast<char>(WireType::kStruct)}, outline);
    } else if (id == 3 && type == WireType::kI64) {
      reader.Integer();
      AppendField(id, type, std::string{'\0'}, outline);
    } else if (id == 1 || id == 2 || id == 6 || id == 7) {
      // The version, the schema, the writer and the column orders.
      AppendField(id, type, reader.Raw(type), outline);
    } else {
      return id == 5 && reader.Structs(type, [&] { ReadKeyValue(reader, key_values_); });
    }
    return true;
  });
  if (reader.ran_out()) reader.Fail();
  outline += static_cast<char>(WireType::kStop);
  outline_ = ParseOutline(std::move(outline));
  CheckRowCounts();
}

void Footer::ReadRowGroup(CompactReader& reader) {
  const size_t first_chunk = chunk_starts_.size();
  const auto note_chunk = [&] {
    chunk_starts_.push_back(reader.Raw(WireType::kStruct).data() - bytes_.data());
  };
  int64_t rows = -1;
  int64_t plain_bytes = 0;
  int64_t stored_bytes = 0;  // optional
  reader.Struct([&](uint64_t id, WireType type) {
    return (id == 1 && reader.Structs(type, note_chunk)) ||
           (id == 2 && reader.Long(type, plain_bytes)) || (id == 3 && reader.Long(type, rows)) ||
           (id == 6 && reader.Long(type, stored_bytes));
  });
  if (rows < 0) reader.Fail();
  if ((chunk_starts_.size() - first_chunk) * row_groups_.size() != first_chunk) {
    ThrowCorrupt("a row group does not have the schema's columns");
  }
  const int64_t bytes = stored_bytes > 0 ? stored_bytes : plain_bytes;
  row_groups_.push_back({rows, std::clamp<int64_t>(bytes, 0, file_->size())});
}

// A count(*) reads no pages, so this is its only check.
void Footer::CheckRowCounts() const {
  const size_t columns = schema().num_columns();
  if (chunk_starts_.size() != columns * row_groups_.size()) {
    ThrowCorrupt("a row group does not have the schema's columns");
  }
  for (size_t i = 0; i < row_groups_.size(); ++i) {
    const int64_t rows = row_groups_[i].rows;
    const ChunkMessage first = columns > 0 ? ParseChunk(ChunkBytes(i, 0)) : ChunkMessage();
    if (rows > kMaxRowGroupRows || (columns > 0 && !first.is_encrypted && first.values < rows)) {
      ThrowCorrupt(fmt::format("a row group claims {} rows, which it does not hold", rows));
    }
  }
}

const parquet::SchemaDescriptor& Footer::schema() const { return *outline_->schema(); }
const std::string& Footer::created_by() const { return outline_->created_by(); }
const parquet::ApplicationVersion& Footer::writer() const { return outline_->writer_version(); }

std::string_view Footer::ChunkBytes(size_t row_group, int column) const {
  return std::string_view(bytes_).substr(
      chunk_starts_[(row_group * schema().num_columns()) + column]);
}

StoredStatistics Footer::Statistics(size_t row_group, int column) const {
  const parquet::ColumnDescriptor& descriptor = *schema().Column(column);
  const ChunkMessage chunk = ParseChunk(ChunkBytes(row_group, column));
  StoredStatistics stored = chunk.statistics;
  if (!descriptor.can_use_min_max()) {
    stored.min = stored.max = std::nullopt;
  } else if (descriptor.column_order().get_order() == parquet::ColumnOrder::UNDEFINED) {
    stored.min = chunk.signed_min;
    stored.max = chunk.signed_max;
  }
  // It looks at the bounds only to allow equal ones, which are not worth a copy.
  const bool is_correct = writer().HasCorrectStatistics(
      descriptor.physical_type(), parquet::EncodedStatistics(), descriptor.sort_order());
  return is_correct ? stored : StoredStatistics();
}

ColumnChunk Footer::Chunk(size_t row_group, int column) const {
  const ChunkMessage stored = ParseChunk(ChunkBytes(row_group, column));
  if (stored.is_encrypted) {
    throw Error(ErrorCode::kUnsupported, "Encrypted Parquet columns are not supported");
  }
  if (!stored.file_path.empty()) {
    throw Error(ErrorCode::kUnsupported, "Parquet columns kept in other files are not supported");
  }
  if (!stored.codec || stored.values < 0) ThrowCorrupt("a column's metadata is incomplete");
  if (*stored.codec >= kCodecs.size()) {
    throw Error(ErrorCode::kUnsupported, "Parquet compression number {} is not supported",
                *stored.codec);
  }
  const Codec codec = kCodecs[*stored.codec];
  ColumnChunk chunk{
      .file = file_.get(),
      .descriptor = schema().Column(column),
      .row_group = row_group,
      .column = column,
      .rows = row_groups_[row_group].rows,
      .values = stored.values,
      .pages = {stored.data_page, stored.stored_bytes},
      .codec = codec,
      .may_have_hadoop_frames =
          codec == Codec::kLzo || (codec == Codec::kLz4 && *stored.codec != kBareLz4),
      .column_index = ToRange(stored.column_index, stored.column_index_size),
      .offset_index = ToRange(stored.offset_index, stored.offset_index_size),
      .bloom_filter = ToRange(stored.bloom_filter, stored.bloom_filter_size.value_or(0))};
  if (stored.dictionary_page > 0) {
    chunk.pages.offset = std::min(chunk.pages.offset, stored.dictionary_page);
  }
  if (chunk.pages.offset < kMagicBytes || chunk.pages.offset > file_->size() ||
      chunk.pages.size < 0 || chunk.pages.size > file_->size()) {
    ThrowCorrupt("a column lies outside the file");
  }
  return chunk;
}

}  // namespace skep::parquet_format
