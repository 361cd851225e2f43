#pragma once

#include "fs/file_system.h"

namespace skep {

// This machine's files. Whatever a call creates or renames is durable when it returns.
FileSystem& LocalFileSystem();

// `path` without its `file:` scheme, if it has one.
std::string_view WithoutFileScheme(std::string_view path);

}  // namespace skep
