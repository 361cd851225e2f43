#pragma once

#include <memory>
#include <optional>

#include "catalog/table.h"
#include "formats/avro/schema.h"

// An Avro table's schema is the one that `avro.schema.literal` or `avro.schema.url` gives, which
// then outranks the catalog's columns, or else one made from those.
namespace skep {

// Whether it is an Avro table with one of those properties.
bool HasOwnAvroSchema(const Table& table);
// Gives an Avro table the columns that Hive sees, in which TINYINT and SMALLINT are INT. Throws if
// its own schema cannot be read, or if Avro cannot hold its columns.
void AdoptAvroColumns(Table& table);
// The same for a table from the catalog. One whose schema cannot be read keeps the catalog's
// columns, so that it can be altered or dropped; its files then cannot be read or written.
void RefreshAvroColumns(Table& table);
// Replaces a partition's schema among `properties` by the table's own, if it has one.
void PreferTableAvroSchema(const Table& table, Properties& properties);

// The catalog holds names in lower case, those of nested fields too.
Schema WithLowerCaseNames(std::span<const Field> fields);

namespace avro_format {

// Null if there are neither columns nor a schema, as for a file that is read by path.
std::shared_ptr<const RecordSchema> TableSchema(const Schema& columns,
                                                const Properties& properties);

}  // namespace avro_format
}  // namespace skep
