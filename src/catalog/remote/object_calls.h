#pragma once

#include "catalog/catalog.h"
#include "catalog/remote/client.h"
#include "catalog/thrift/objects.h"

// The calls on the metastore's objects, each in its newest form that the metastore has. They work
// in batches, and never let the metastore delete files.
//
// Those that are given what was `seen` return false, having changed nothing, if the metastore finds
// that it has been changed since. Skep's service always can; Hive's at most for a table.
namespace skep::remote {

// A transaction's write to an ACID table, with which Hive 4 marks the statistics that it changes.
struct WriteStamp {
  int64_t write = 0;
  std::string valid_writes;
  std::string folder;  // in Essentials: that of a partition which it writes
};

std::vector<std::string> GetDatabaseNames(Client& client);
// Hive 4 shows a database with the folders for its new tables, unless it is asked for it as stored.
std::optional<hms::Database> GetDatabase(Client& client, std::string_view name, bool as_stored);
std::vector<Database> GetDatabases(Client& client);
void CreateDatabase(Client& client, const Database& database);
bool AlterDatabase(Client& client, const Database& seen, const Database& changed);
void DropDatabase(Client& client, const std::string& name, bool cascade);

std::vector<std::string> GetTableNames(Client& client, std::string_view database);
// Of all databases, as pairs of a database and a name.
std::vector<std::pair<std::string, std::string>> GetTableNamesOfTypes(
    Client& client, const std::vector<std::string>& types);
// These two leave out constraints and the statistics of columns.
std::optional<Table> GetTable(Client& client, std::string_view database, std::string_view name);
std::vector<Table> GetTables(Client& client, const std::string& database,
                             std::span<const std::string> names);
void CreateTable(Client& client, const Table& table);
bool AlterTable(Client& client, const Table& seen, const Table& changed, const WriteStamp* stamp);
void DropTable(Client& client, const Table& table);

std::vector<PartitionValues> GetPartitionValues(Client& client, const Table& table);
// Those that exist, in any order.
std::vector<Partition> GetPartitions(Client& client, const Table& table,
                                     std::span<const PartitionValues> values);
// The rest are for one batch. This one returns the values of those that were not there yet.
std::set<PartitionValues> AddPartitions(Client& client, const Table& table,
                                        std::span<const Partition> partitions);
bool AlterPartitions(Client& client, const Table& table, std::span<const Partition> seen,
                     std::span<const Partition> changed, const WriteStamp* stamp);
void DropPartitions(Client& client, const Table& table, std::span<const PartitionValues> values);
// The metastore moves the folder of a managed table's partition.
bool RenamePartition(Client& client, const Table& table, const Partition& seen,
                     const Partition& renamed);
// Hive takes these values for patterns, so they may match more than they say.
size_t CountPartitions(Client& client, const Table& table, std::span<const std::string> leading);
void ExchangePartitions(Client& client, const Table& from, const Table& to,
                        std::span<const std::string> leading);

// Of the table itself if `partition` is null.
MeasuredColumns GetStatistics(Client& client, const Table& table, const Partition* partition);
void SetStatistics(Client& client, const Table& table, const Partition* partition,
                   const MeasuredColumns& columns, const WriteStamp* stamp);

}  // namespace skep::remote
