#pragma once

#include <string>
#include <string_view>

#include "formats/file_format.h"

namespace skep::orc_format {

// The names that a table's columns had before ALTER TABLE renamed them, as in "2:amount,2:price".
// It is set, if only to nothing, for the files of a Hive table, and not for those read by path.
inline constexpr const char* kFormerNames = "skep.orc.former.columns";

void AddFormerName(size_t column, std::string_view name, Properties& parameters);

// Hive 4 matches a table's columns to a file's by position, so a renamed column keeps its values.
// So does Skep, unless the file has one of the table's columns in another place, where Hive would
// return one column's values under another's name. orc.force.positional.evolution overrides this.
bool ColumnsMatchByPosition(const Schema& in_file, const FormatOptions& options);

}  // namespace skep::orc_format
