#pragma once

#include "formats/file_format.h"
#include "formats/serde/serde.h"

namespace skep {

// Hadoop's text files: one record per line, compressed as the file's extension says.
class TextFileFormat final : public FileFormat {
 public:
  explicit TextFileFormat(const SerDe& serde) : serde_(serde) {}

  std::shared_ptr<const FileReader> Open(std::shared_ptr<const InputFile> file,
                                         const FormatOptions& options) const override;
  std::unique_ptr<ChunkWriter> Create(std::unique_ptr<OutputFile> file,
                                      const FormatOptions& options) const override;

 private:
  const SerDe& serde_;
};

// The extension for a new file, which for text decides its compression.
std::string_view NewFileExtension(const FileFormat& format, const FormatOptions& options);

}  // namespace skep
