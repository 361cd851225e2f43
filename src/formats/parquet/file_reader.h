#pragma once

#include <memory>

#include "common/settings.h"
#include "formats/file_format.h"

namespace skep::parquet_format {

// `settings` holds the options' properties.
std::shared_ptr<const FileReader> OpenFile(std::shared_ptr<const InputFile> file,
                                           const FormatOptions& options, const Settings& settings);

}  // namespace skep::parquet_format
