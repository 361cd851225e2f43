#pragma once

#include <memory>

#include "formats/file_format.h"

namespace skep::orc_format {

// Writes the declared columns through liborc, with timestamps in UTC and the proleptic calendar.
std::unique_ptr<ChunkWriter> CreateWriter(std::unique_ptr<OutputFile> file,
                                          const FormatOptions& options);

}  // namespace skep::orc_format
