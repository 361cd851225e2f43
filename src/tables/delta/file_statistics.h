#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "filter/predicate.h"
#include "types/type.h"
#include "types/value.h"

// Skipping data files by the statistics in the log ("Per-file Statistics" in PROTOCOL.md).
namespace skep::delta {

// A filter on one column that statistics can decide.
struct SkippingColumn {
  Field stored;
  Predicate predicate;
};

// A column's statistics as its writer gave them. A bound that is not known is NULL.
struct LoggedColumn {
  Value min;
  Value max;
  std::optional<int64_t> nulls;
};

struct LoggedStatistics {
  std::optional<int64_t> records;     // with the deleted rows
  std::vector<LoggedColumn> columns;  // one per SkippingColumn
};

// Replaces the contents of `out`. Statistics are optional, so what does not parse is not known.
void ParseStatistics(std::string_view json, std::span<const SkippingColumn> columns,
                     LoggedStatistics& out);

// What is surely true of one of the columns, given the ways in which writers round and cut bounds.
ColumnStatistics Trusted(const LoggedStatistics& statistics, size_t column, const Type& type);

bool MayMatch(const ColumnStatistics& known, const SkippingColumn& column);

// The statistics as a checkpoint's `stats_parsed` of the given type. What does not parse is NULL.
Value ParseStatisticsAs(std::string_view json, const Type& type);

// The statistics of a file of `records` rows, once some of them are deleted.
std::string WithWideBounds(std::string_view json, int64_t records);

}  // namespace skep::delta
