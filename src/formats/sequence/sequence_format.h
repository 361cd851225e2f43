#pragma once

#include <memory>

#include "formats/serde/serde.h"

namespace skep {

// Hadoop's SequenceFile, whose values are the SerDe's records. Hive ignores the keys.
std::unique_ptr<FileFormat> MakeSequenceFormat(const SerDe& serde);

}  // namespace skep
