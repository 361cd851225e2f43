#pragma once

#include <memory>

#include "common/settings.h"
#include "fs/file_system.h"
#include "types/type.h"
#include "vector/chunk_writer.h"

namespace skep::parquet_format {

std::unique_ptr<ChunkWriter> CreateFile(std::unique_ptr<OutputFile> file, const Schema& schema,
                                        const Settings& settings);

}  // namespace skep::parquet_format
