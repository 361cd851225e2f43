#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "catalog/table.h"
#include "common/settings.h"
#include "tables/snapshot.h"
#include "tables/table_protocol.h"

// Delta Lake tables. The log, not the catalog, decides the schema, at every query.
namespace skep {

// The parameter that lets statements change a Delta table. Those that Skep creates have it.
inline constexpr std::string_view kDeltaWriteSwitch = "skep.delta.write";

bool IsWritableDeltaTable(const Table& table);

// The folder that holds the table's _delta_log.
std::string DeltaRoot(const Table& table);

// The table with its log's data columns and partition columns. The catalog lists all as data.
Table WithDeltaPartitions(const Table& table, const Settings& settings);

// `root` is the folder that holds _delta_log.
std::shared_ptr<const Snapshot> OpenDeltaPath(std::string_view root, const Settings& settings,
                                              const TimeTravel& as_of = {});

std::shared_ptr<const Snapshot> OpenDeltaTable(const Table& table, const Settings& settings,
                                               const TimeTravel& as_of = {});

// Clears what a CREATE TABLE left at the location, if it was killed before the catalog had the
// table. With a Hive metastore it waits an hour, unless the statement is known to have gone.
void RemoveUnfinishedDeltaTable(const std::string& location, Catalog& catalog,
                                bool is_abandoned = false);

// For CREATE TABLE. Throws unless the location is the root of a readable Delta table, the
// declaration has no partition columns, and the log has each declared column with a compatible
// type. Returns the columns for the catalog: the declared ones, or the log's if there are none.
Schema CheckDeltaDeclaration(const Table& table, const Settings& settings);

}  // namespace skep
