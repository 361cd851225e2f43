#include "formats/parquet/file_writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>

#include <limits>

#include "common/error.h"
#include "common/version.h"
#include "formats/parquet/shredder.h"
#include "formats/parquet/time_rules.h"
#include "formats/parquet/writer_schema.h"
#include "formats/write_buffer.h"

namespace skep::parquet_format {
namespace {

// libparquet's writers finish their file when they are destroyed. Once the stream is abandoned, or
// has failed, it drops what they write, so that a partial file never gets a footer.
class OutputStream final : public arrow::io::OutputStream {
 public:
  explicit OutputStream(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  void Abandon() { is_abandoned_ = true; }
  void CloseFile() { file_->Close(); }

  arrow::Status Write(const void* data, int64_t size) override {
    position_ += size;
    if (std::exchange(is_abandoned_, true)) return arrow::Status::OK();
    file_->Append({static_cast<const char*>(data), static_cast<size_t>(size)});
    is_abandoned_ = false;
    return arrow::Status::OK();
  }
  using arrow::io::OutputStream::Write;
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::unique_ptr<OutputFile> file_;
  int64_t position_ = 0;
  bool is_abandoned_ = false;
};

arrow::Compression::type ChooseCodec(const Settings& settings) {
  using arrow::Compression;
  static constexpr std::array<std::pair<std::string_view, Compression::type>, 8> kCodecs = {{
      {"uncompressed", Compression::UNCOMPRESSED},
      {"none", Compression::UNCOMPRESSED},
      {"snappy", Compression::SNAPPY},
      {"gzip", Compression::GZIP},
      {"zstd", Compression::ZSTD},
      {"brotli", Compression::BROTLI},
      {"lz4", Compression::LZ4_HADOOP},
      {"lz4_raw", Compression::LZ4},
  }};
  const std::string name = settings.GetString("parquet.compression", "snappy");
  for (const auto& [known, codec] : kCodecs) {
    if (EqualsIgnoreCase(known, Trim(name))) return codec;
  }
  throw Error(ErrorCode::kUnsupported, "Parquet files cannot be written with compression '{}'",
              name)
      .Remedy(
          "Set parquet.compression to UNCOMPRESSED, SNAPPY, GZIP, ZSTD, BROTLI, LZ4 or LZ4_RAW.");
}

int64_t PositiveBytes(const Settings& settings, std::string_view key, int64_t fallback) {
  return std::max<int64_t>(1, settings.GetBytes(key, fallback));
}

// libparquet's buffers grow by doubling, so a row group can take twice its size.
int64_t RowGroupBytes(const Settings& settings) {
  return std::min(settings.GetBytes("parquet.block.size", 128 << 20),
                  WithinWriteBuffer(std::numeric_limits<int64_t>::max(), settings.all()) / 2);
}

std::shared_ptr<parquet::WriterProperties> WriterProperties(const Settings& settings) {
  // glibc and mimalloc hold on to several times the row groups' memory, which breaks a small limit.
  arrow::MemoryPool* pool = nullptr;
  PARQUET_THROW_NOT_OK(arrow::jemalloc_memory_pool(&pool));
  parquet::WriterProperties::Builder builder;
  builder.created_by(fmt::format("skep version {}", kVersion))
      ->memory_pool(pool)
      ->compression(ChooseCodec(settings))
      ->data_pagesize(PositiveBytes(settings, "parquet.page.size", 1 << 20))
      ->max_rows_per_page(PositiveBytes(settings, "parquet.page.row.count.limit", 20'000))
      ->dictionary_pagesize_limit(PositiveBytes(settings, "parquet.dictionary.page.size", 1 << 20))
      ->enable_page_checksum()
      ->enable_write_page_index();
  if (!settings.GetBool("parquet.enable.dictionary", true)) builder.disable_dictionary();
  // As in parquet-mr, a column's path can follow the key.
  constexpr std::string_view kOfColumn = "parquet.enable.dictionary#";
  for (const auto& [key, value] : settings.all()) {
    if (key.starts_with(kOfColumn) && !settings.GetBool(key, true)) {
      builder.disable_dictionary(key.substr(kOfColumn.size()));
    }
  }
  return builder.build();
}

// With these, Hive neither shifts timestamps nor rebases dates.
std::shared_ptr<const arrow::KeyValueMetadata> FooterKeys() {
  return arrow::key_value_metadata(
      {std::string(kWriterZoneKey), std::string(kProlepticKey), std::string(kLegacyZoneKey)},
      {"UTC", "true", "false"});
}

// Spark heeds the mark of the hybrid calendar only beside a version of its own.
std::shared_ptr<const arrow::KeyValueMetadata> JulianDayKeys() {
  return arrow::key_value_metadata({std::string(kSparkVersionKey),
                                    std::string(kSparkLegacyInt96Key), std::string(kSparkZoneKey)},
                                   {"3.2.0", "", "UTC"});
}

template <typename Call>
void WriteWithLibrary(Call call) {
  try {
    call();
  } catch (const parquet::ParquetException& error) {
    throw Error(ErrorCode::kStorage, "A Parquet file cannot be written: {}", error.what());
  }
}

class ParquetWriter final : public ChunkWriter {
 public:
  ParquetWriter(std::unique_ptr<OutputFile> file, const Schema& schema, const Settings& settings)
      : schema_(schema),
        row_group_bytes_(RowGroupBytes(settings)),
        stream_(std::make_shared<OutputStream>(std::move(file))) {
    WriteWithLibrary([&] {
      writer_ = parquet::ParquetFileWriter::Open(stream_, ToParquetSchema(schema, settings),
                                                 WriterProperties(settings), FooterKeys());
    });
  }

  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;
  ~ParquetWriter() override { stream_->Abandon(); }

  void Write(DataChunk& chunk) override {
    if (chunk.size() == 0) return;
    WriteWithLibrary([&] {
      if (row_group_ == nullptr) row_group_ = writer_->AppendBufferedRowGroup();
      WriteRows(chunk, schema_, *row_group_, has_julian_days_);
      if (row_group_->total_compressed_bytes() + row_group_->total_compressed_bytes_written() >=
          row_group_bytes_) {
        std::exchange(row_group_, nullptr)->Close();
      }
    });
  }

  void Close() override {
    WriteWithLibrary([&] {
      if (has_julian_days_) writer_->AddKeyValueMetadata(JulianDayKeys());
      writer_->Close();
    });
    stream_->CloseFile();
  }

 private:
  Schema schema_;
  int64_t row_group_bytes_;
  std::shared_ptr<OutputStream> stream_;
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  parquet::RowGroupWriter* row_group_ = nullptr;
  bool has_julian_days_ = false;
};

}  // namespace

std::unique_ptr<ChunkWriter> CreateFile(std::unique_ptr<OutputFile> file, const Schema& schema,
                                        const Settings& settings) {
  return std::make_unique<ParquetWriter>(std::move(file), schema, settings);
}

}  // namespace skep::parquet_format
