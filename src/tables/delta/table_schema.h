#pragma once

#include <vector>

#include "tables/delta/actions.h"
#include "types/type.h"

namespace skep::delta {

// A Delta table's columns, in Hive's types.
struct TableSchema {
  Schema columns;  // names in lower case
  Schema stored;   // the same columns, named and numbered as in files, statistics and partitions
  std::vector<size_t> partition_columns;
  bool match_by_id = false;
};

// Refuses, by name, whatever would keep Skep from reading the table exactly.
TableSchema ReadableSchema(const Protocol& protocol, const Metadata& metadata);

// Whether Delta's type widening can turn one primitive type into the other. As in its preview, an
// integer can become any decimal that has room for it.
bool Widens(const Type& from, const Type& to);

// Whether a CREATE TABLE may declare a column of the log's type `actual` as `declared`.
bool MayBeDeclaredAs(const Type& actual, const Type& declared);

}  // namespace skep::delta
