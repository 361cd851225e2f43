#pragma once

#include <parquet/schema.h>

#include <memory>

#include "common/settings.h"
#include "types/type.h"

namespace skep::parquet_format {

// The schema that Hive's HiveSchemaConverter gives these columns. Every node is optional, but for
// the repeated groups of lists and maps and the keys of maps.
std::shared_ptr<parquet::schema::GroupNode> ToParquetSchema(const Schema& schema,
                                                            const Settings& settings);

}  // namespace skep::parquet_format
