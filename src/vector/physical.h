#pragma once

#include <bit>
#include <duckdb.hpp>
#include <duckdb/common/vector/constant_vector.hpp>
#include <duckdb/common/vector/dictionary_vector.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/list_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/common/vector/struct_vector.hpp>
#include <string_view>

#include "types/type.h"
#include "types/value.h"

// How Hive's types lie in DuckDB's vectors. DuckDB sees plain storage and attaches no meaning:
//
//   BOOLEAN, VOID                                   BOOLEAN
//   TINYINT .. BIGINT, FLOAT, DOUBLE                the same
//   DATE, year-month interval                       INTEGER
//   DECIMAL, up to 18 digits                        BIGINT
//   longer DECIMAL, TIMESTAMP, instant, day-time    HUGEINT
//   STRING, VARCHAR, CHAR, BINARY, VARIANT          BLOB
//   ARRAY, STRUCT                                   LIST, STRUCT (fields named f0, f1, ...)
//   MAP                                             LIST of STRUCT(key, value)
//   UNIONTYPE                                       STRUCT(TINYINT tag, members...)
//
// Units are those of Value. The fields of a NULL struct must be NULL too.
namespace skep {

using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::Vector;

inline constexpr idx_t kBatchRows = STANDARD_VECTOR_SIZE;

duckdb::LogicalType PhysicalType(const Type& type);

// A vector's 128-bit values may be aligned to 8 bytes only, so never point an Int128* at them.
inline Int128 FromHuge(duckdb::hugeint_t value) { return std::bit_cast<Int128>(value); }
inline duckdb::hugeint_t ToHuge(Int128 value) { return std::bit_cast<duckdb::hugeint_t>(value); }

// A short string lies inside its string_t, so the view lives no longer than `text` itself.
inline std::string_view View(const duckdb::string_t& text) {
  return {text.GetData(), text.GetSize()};
}

// Reads rows [0, count) of any kind of vector into `out`, replacing its contents.
void ReadValues(const Vector& vector, const Type& type, idx_t count, std::vector<Value>& out);

// Stores one row of a flat vector, appending to the children of lists.
void WriteValue(const Value& value, const Type& type, idx_t row, Vector& vector);

// Makes `vector` a constant of `count` rows.
void SetConstant(const Value& value, const Type& type, idx_t count, Vector& vector);

}  // namespace skep
