#pragma once

#include "formats/file_format.h"
#include "formats/serde/serde.h"

namespace skep {

// Hadoop's text files: one record per line, compressed as the file's extension says.
std::unique_ptr<FileFormat> MakeTextFormat(const SerDe& serde);

// The extension for a new file, which for text decides its compression.
std::string_view NewFileExtension(const FileFormat& format, const FormatOptions& options);

}  // namespace skep
