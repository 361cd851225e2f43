#include "common/settings.h"
#include "formats/file_format.h"
#include "formats/parquet/conversion.h"
#include "formats/parquet/file_reader.h"
#include "formats/parquet/file_writer.h"
#include "formats/write_buffer.h"

namespace skep {
namespace {

Settings ParquetSettings(const Properties& properties) {
  Settings settings;
  for (const auto& [key, value] : properties) {
    if (key.starts_with("parquet.") || key.starts_with("hive.parquet.") ||
        key == kWriteBufferBytes) {
      settings.Set(key, value);
    }
  }
  return settings;
}

class Parquet final : public FileFormat {
 public:
  std::shared_ptr<const FileReader> Open(std::shared_ptr<const InputFile> file,
                                         const FormatOptions& options) const override {
    return parquet_format::OpenFile(std::move(file), options, ParquetSettings(options.properties));
  }

  std::unique_ptr<ChunkWriter> Create(std::unique_ptr<OutputFile> file,
                                      const FormatOptions& options) const override {
    return parquet_format::CreateFile(std::move(file), options.declared,
                                      ParquetSettings(options.properties));
  }

  KernelPtr Conversion(const Type& from, const Type& to) const override {
    const KernelPtr own = parquet_format::Conversion(from, to);
    return own ? own : FileFormat::Conversion(from, to);
  }
};

}  // namespace

const FileFormat& ParquetFormat() {
  static const Parquet kFormat;
  return kFormat;
}

}  // namespace skep
