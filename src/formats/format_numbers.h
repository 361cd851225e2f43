#pragma once

#include <cstddef>
#include <optional>

// The formats that a table can have, numbered alike in all processes of one build.
namespace skep {

class FileFormat;

// Nothing for a format that was made for one query.
std::optional<size_t> NumberOfFormat(const FileFormat& format);
const FileFormat& FormatNumbered(size_t number);

}  // namespace skep
