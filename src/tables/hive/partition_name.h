#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/settings.h"
#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

// A partition's values as the metastore holds them, and as they appear in folder names.
namespace skep {

// `hive.exec.default.partition.name`: the text that stands for NULL and for the empty string.
std::string DefaultPartitionName(const Settings& settings);

// Hive's FileUtils.escapePathName and its inverse, in which a malformed `%` is literal.
std::string EscapePathName(std::string_view text);
std::string UnescapePathName(std::string_view text);

// Such as "ds=2024-01-01/hr=10%3A00", for as many leading columns as there are values.
std::string PartitionName(std::span<const Field> columns, std::span<const std::string> values);

struct PartitionFolder {
  std::string column;  // in lower case
  std::string value;   // unescaped
};

// Reads one folder's name, if it has the form column=value.
std::optional<PartitionFolder> ParsePartitionFolder(std::string_view name);

// The text that the metastore holds for a value.
std::string PartitionText(const Value& value, const Type& type, const TimeZone& zone,
                          std::string_view default_name);

// NULL for the default partition, and for text that does not convert.
Value PartitionValue(std::string_view text, const Type& type, const TimeZone& zone,
                     std::string_view default_name);

// What a query sees of a partition in the catalog. As in Hive, the default partition of a text
// column is not NULL there, but its name.
Value PartitionColumnValue(std::string_view text, const Type& type, const TimeZone& zone,
                           std::string_view default_name);

}  // namespace skep
