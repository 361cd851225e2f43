#pragma once

#include <string>

#include "types/time_zone.h"
#include "vector/physical.h"

// From the types that DuckDB detects to Hive's.
namespace skep::detected {

// What Hive has no type for, such as a time of day or a UUID, stays STRING.
Type HiveType(const duckdb::LogicalType& detected);

// The type in which DuckDB is to read such values. It hands over dates and timestamps as text, as
// its own timestamps drop nanoseconds.
duckdb::LogicalType TypeToRead(const Type& type);

struct TemporalSyntax {
  std::string format;  // strptime's, tried before ISO 8601; may be empty
  TimeZone zone;       // of an instant that states none
};

// `in` has TypeToRead(stored); `wanted` is `stored` with only some fields of its structs. `out` is
// a flat vector with room for `count` rows.
void Convert(Vector& in, idx_t count, const Type& stored, const Type& wanted,
             const TemporalSyntax& syntax, Vector& out);

}  // namespace skep::detected
