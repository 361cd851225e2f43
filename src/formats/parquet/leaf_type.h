#pragma once

#include <cstdint>
#include <optional>

#include "formats/parquet/time_rules.h"
#include "types/type.h"

namespace parquet {
class ColumnDescriptor;
}

namespace skep::parquet_format {

enum class Storage : uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kBytes,
  kFixedBytes,
};

// How a primitive column is stored, and which of Hive's types it is read as.
struct LeafType {
  Type type;
  Storage storage = Storage::kBoolean;
  size_t stored_width = 0;  // of a PLAIN value; 0 for booleans and for bytes of any length
  bool is_unsigned = false;
  bool hybrid_dates = false;
  int64_t nanos_per_unit = 0;  // of a timestamp in 64 bits
  TimestampRule timestamps;
};

// Of a column that is annotated as a timestamp.
int64_t NanosPerUnit(const parquet::ColumnDescriptor& column);

// Nullopt if Hive has no such type. `declared` is VOID when the table does not say.
std::optional<LeafType> ChooseLeafType(const parquet::ColumnDescriptor& column,
                                       const Type& declared, const TimeRules& time_rules);

}  // namespace skep::parquet_format
