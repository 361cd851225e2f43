#pragma once

#include "formats/file_format.h"

// Avro's object container files: a header with the schema, then blocks of records, each followed by
// the file's sync marker.
namespace skep {

const FileFormat& AvroFormat();

namespace avro_format {

inline constexpr std::string_view kSignature = "Obj\1";
inline constexpr std::string_view kSchemaKey = "avro.schema";
inline constexpr std::string_view kCodecKey = "avro.codec";

std::unique_ptr<ChunkWriter> CreateWriter(std::unique_ptr<OutputFile> file,
                                          const FormatOptions& options);

}  // namespace avro_format
}  // namespace skep
