#pragma once

#include <cstdint>
#include <memory>

#include "fs/file_system.h"

namespace skep {

// The leading `size` bytes of a file, as a file.
std::shared_ptr<const InputFile> FilePrefix(std::shared_ptr<const InputFile> file, int64_t size);

}  // namespace skep
