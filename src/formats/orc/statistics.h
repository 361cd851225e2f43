#pragma once

#include <cstdint>
#include <string_view>

#include "filter/predicate.h"
#include "formats/orc/file_tail.h"

namespace skep::orc_format {

// The part of a ColumnStatistics message that holds for the values as Skep reads them. `rows` is
// the count of table rows that the message covers; `column` has one value or NULL for each.
ColumnStatistics TrustedStatistics(std::string_view message, const FileTail& tail, uint32_t column,
                                   uint64_t rows);

}  // namespace skep::orc_format
