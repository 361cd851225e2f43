#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/table.h"

namespace skep {

// What EXPORT leaves in the file _metadata, in Hive's form: JSON whose strings are the metastore's
// Thrift objects, themselves in Thrift's JSON. Constraints and skew are left out.
struct ExportMetadata {
  Table table;
  std::vector<Partition> partitions;
};

std::string EncodeExportMetadata(const ExportMetadata& metadata);

// Throws kCorruptFile.
ExportMetadata DecodeExportMetadata(std::string_view text);

}  // namespace skep
