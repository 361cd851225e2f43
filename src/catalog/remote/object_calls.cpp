#include "catalog/remote/object_calls.h"

#include <algorithm>

#include "catalog/partition_names.h"
#include "catalog/same_objects.h"
#include "catalog/thrift/constraints.h"
#include "catalog/thrift/statistics.h"
#include "common/batches.h"
#include "common/properties.h"
#include "thrift/hms_requests_types.h"
#include "types/number_text.h"

namespace skep::remote {
namespace {

using hms::Empty;
using hms::Only;
using Names = std::vector<std::string>;

// What Hive 4 wants to hear from whoever writes an ACID table.
Names WriterCapabilities() {
  return {"EXTREAD",           "EXTWRITE",
          "HIVEBUCKET2",       "HIVEFULLACIDREAD",
          "HIVEFULLACIDWRITE", "HIVEMANAGEDINSERTREAD",
          "HIVEMANAGESTATS",   "HIVEMANAGEDINSERTWRITE"};
}

// Hive hides insert-only tables from a client that does not say this.
hms::ClientCapabilities ReadsInsertOnly() {
  hms::ClientCapabilities capabilities;
  capabilities.values = {hms::ClientCapability::INSERT_ONLY_TABLES};
  return capabilities;
}

// Otherwise the metastore lists the files itself, and withdraws a count of rows that is right.
hms::EnvironmentContext KeepStatistics() {
  hms::EnvironmentContext context;
  context.properties = {{"DO_NOT_UPDATE_STATS", "true"}};
  return context;
}

// Hive 4 does not take the default catalog for granted in every call.
template <typename Request>
Request InCatalog() {
  Request request;
  request.__set_catName(hms::kCatalogName);
  return request;
}

Names Sorted(Names names) {
  std::ranges::sort(names);
  return names;
}

Names NamesOf(const Table& table, std::span<const PartitionValues> values) {
  Names names;
  for (const PartitionValues& one : values) {
    names.push_back(PartitionName(table.partition_columns, one));
  }
  return names;
}

std::vector<hms::Partition> ToThrift(std::span<const Partition> partitions, const Table& table) {
  std::vector<hms::Partition> converted;
  for (const Partition& partition : partitions)
    converted.push_back(hms::ToThrift(partition, table));
  return converted;
}

// The metastore goes by this parameter, and would make the table a managed one without it.
hms::Table ToSend(const Table& table) {
  hms::Table converted = hms::ToThrift(table);
  if (converted.tableType == "EXTERNAL_TABLE") converted.parameters.try_emplace("EXTERNAL", "TRUE");
  return converted;
}

template <typename Request>
void Stamp(Request& request, const WriteStamp* stamp) {
  if (stamp == nullptr) return;
  request.__set_writeId(stamp->write);
  request.__set_validWriteIdList(stamp->valid_writes);
}

void SendAlteration(Client& client, const hms::AlterTableRequest& request) {
  client.Either(
      "alter_table_req", [&](auto call) { client.Tell<Empty>(call, request); },
      [&] {
        client.Tell("alter_table_with_environment_context", request.dbName, request.tableName,
                    request.table, request.environmentContext);
      });
}

// Since HIVE-26882, HiveAlterHandler can check one parameter; before that it ignores the hint. Only
// the time of the last change is set by every engine. It counts seconds, so it is made to advance.
bool AlterUnlessTouched(Client& client, const Table& seen, hms::AlterTableRequest request) {
  constexpr const char* kTime = "transient_lastDdlTime";
  const std::string_view text = Lookup(seen.parameters, kTime).value_or("");
  if (const auto then = ParseIntegerAs<uint32_t>(text)) {
    std::string& time = request.table.parameters[kTime];
    time = std::to_string(std::max(ParseInteger(time).value_or(0), int64_t{*then} + 1));
    hms::AlterTableRequest guarded = request;
    guarded.environmentContext.properties["expected_parameter_key"] = kTime;
    guarded.environmentContext.properties["expected_parameter_value"] = text;
    try {
      SendAlteration(client, guarded);
      return true;
    } catch (const Refusal& refusal) {
      if (refusal.fault() != hms::Fault::kMeta) throw;
      const std::optional<Table> now = GetTable(client, seen.database, seen.name);
      if (!now) throw;
      if (!Same(*now, seen)) return false;
      // Either it cannot check, as without direct SQL, or it will refuse again.
    }
  }
  SendAlteration(client, request);
  return true;
}

}  // namespace

Names GetDatabaseNames(Client& client) { return Sorted(client.Ask<Names>("get_all_databases")); }

std::optional<hms::Database> GetDatabase(Client& client, std::string_view name, bool as_stored) {
  hms::GetDatabaseRequest request;
  request.__set_catalogName(hms::kCatalogName);
  request.__set_name(std::string(name));
  request.__set_processorCapabilities(as_stored ? Names{"MANAGE_RAW_METADATA"}
                                                : WriterCapabilities());
  return IfFound([&] {
    return client.Either(
        "get_database_req", [&](auto call) { return client.Ask<hms::Database>(call, request); },
        [&] { return client.Ask<hms::Database>("get_database", request.name); });
  });
}

std::vector<Database> GetDatabases(Client& client) {
  std::vector<hms::Database> found = client.Either(
      "get_databases_req",
      [&](auto call) {
        hms::GetDatabaseObjectsRequest request;
        request.__set_catalogName(hms::kCatalogName);
        return client.Ask<Only<std::vector<hms::Database>>>(call, request).value;
      },
      [&] {
        std::vector<hms::Database> each;
        for (const std::string& name : GetDatabaseNames(client)) {
          if (auto one = GetDatabase(client, name, /*as_stored=*/true)) each.push_back(*one);
        }
        return each;
      });
  std::vector<Database> databases;
  for (hms::Database& database : found) databases.push_back(hms::FromThrift(std::move(database)));
  return databases;
}

void CreateDatabase(Client& client, const Database& database) {
  client.Tell("create_database", hms::ToThrift(database));
}

bool AlterDatabase(Client& client, const Database& seen, const Database& changed) {
  const hms::Database sent = hms::ToThrift(changed);
  return client.Either(
      "skep_swap_database",
      [&](auto call) { return client.Tell<bool>(call, seen.name, sent, hms::ToThrift(seen)); },
      [&] {
        client.Tell("alter_database", seen.name, sent);
        return true;
      });
}

void DropDatabase(Client& client, const std::string& name, bool cascade) {
  client.Tell("drop_database", name, /*deleteData=*/false, cascade);
}

Names GetTableNames(Client& client, std::string_view database) {
  return Sorted(client.Ask<Names>("get_all_tables", std::string(database)));
}

std::vector<std::pair<std::string, std::string>> GetTableNamesOfTypes(
    Client& client, const std::vector<std::string>& types) {
  const std::string all = "*";
  std::vector<std::pair<std::string, std::string>> names;
  for (hms::TableMeta& table :
       client.Ask<std::vector<hms::TableMeta>>("get_table_meta", all, all, types)) {
    names.emplace_back(std::move(table.dbName), std::move(table.tableName));
  }
  return names;
}

std::optional<Table> GetTable(Client& client, std::string_view database, std::string_view name) {
  auto request = InCatalog<hms::GetTableRequest>();
  request.dbName = database;
  request.tblName = name;
  request.__set_capabilities(ReadsInsertOnly());
  return IfFound([&] {
    return hms::FromThrift(client.Either(
        "get_table_req",
        [&](auto call) { return client.Ask<Only<hms::Table>>(call, request).value; },
        [&] { return client.Ask<hms::Table>("get_table", request.dbName, request.tblName); }));
  });
}

std::vector<Table> GetTables(Client& client, const std::string& database,
                             std::span<const std::string> names) {
  auto request = InCatalog<hms::GetTablesRequest>();
  request.dbName = database;
  request.__set_capabilities(ReadsInsertOnly());
  std::vector<Table> tables;
  for (const auto batch : Batches(names, client.batch())) {
    request.__set_tblNames({batch.begin(), batch.end()});
    auto found =
        client.Ask<Only<std::vector<hms::Table>>>("get_table_objects_by_name_req", request);
    for (hms::Table& table : found.value) tables.push_back(hms::FromThrift(std::move(table)));
  }
  return tables;
}

void CreateTable(Client& client, const Table& table) {
  const hms::SQLAllTableConstraints all = hms::ConstraintsToThrift(table);
  hms::CreateTableRequest request;
  request.table = ToSend(table);
  request.table.__isset.id = request.table.__isset.writeId = false;
  request.__set_envContext(KeepStatistics());
  request.__set_primaryKeys(all.primaryKeys);
  request.__set_foreignKeys(all.foreignKeys);
  request.__set_uniqueConstraints(all.uniqueConstraints);
  request.__set_notNullConstraints(all.notNullConstraints);
  request.__set_defaultConstraints(all.defaultConstraints);
  request.__set_checkConstraints(all.checkConstraints);
  request.__set_processorCapabilities(WriterCapabilities());
  request.__set_processorIdentifier("skep");
  client.Either(
      "create_table_req", [&](auto call) { client.Tell(call, request); },
      [&] {
        if (table.constraints.empty()) {
          return client.Tell("create_table_with_environment_context", request.table,
                             request.envContext);
        }
        client.Tell("create_table_with_constraints", request.table, all.primaryKeys,
                    all.foreignKeys, all.uniqueConstraints, all.notNullConstraints,
                    all.defaultConstraints, all.checkConstraints);
      });
}

bool AlterTable(Client& client, const Table& seen, const Table& changed, const WriteStamp* stamp) {
  auto request = InCatalog<hms::AlterTableRequest>();
  request.dbName = seen.database;
  request.tableName = seen.name;
  request.table = ToSend(changed);
  request.__set_environmentContext(KeepStatistics());
  request.__set_processorCapabilities(WriterCapabilities());
  Stamp(request, stamp);
  if (stamp != nullptr) request.table.__set_writeId(stamp->write);
  return client.Either(
      "skep_swap_table",
      [&](auto call) { return client.Tell<bool>(call, request, hms::ToThrift(seen)); },
      [&] { return AlterUnlessTouched(client, seen, request); });
}

void DropTable(Client& client, const Table& table) {
  client.Tell("drop_table", table.database, table.name, /*deleteData=*/false);
}

std::vector<PartitionValues> GetPartitionValues(Client& client, const Table& table) {
  std::vector<PartitionValues> values;
  if (table.partition_columns.empty()) return values;
  auto request = InCatalog<hms::PartitionsRequest>();
  request.dbName = table.database;
  request.tblName = table.name;
  const Names names = client.Either(
      "fetch_partition_names_req", [&](auto call) { return client.Ask<Names>(call, request); },
      [&] {
        return client.Ask<Names>("get_partition_names", table.database, table.name,
                                 request.maxParts);
      });
  for (const std::string& name : names) {
    if (values.emplace_back(ParsePartitionName(name)).size() != table.partition_columns.size()) {
      throw Error(ErrorCode::kCatalog, "The partition {} does not fit the columns of {}", name,
                  table.QualifiedName());
    }
  }
  return values;
}

std::vector<Partition> GetPartitions(Client& client, const Table& table,
                                     std::span<const PartitionValues> values) {
  using Found = std::vector<hms::Partition>;
  hms::GetPartitionsByNamesRequest request;
  request.db_name = table.database;
  request.tbl_name = table.name;
  std::vector<Partition> partitions;
  for (const auto batch : Batches(values, client.batch())) {
    request.__set_names(NamesOf(table, batch));
    Found found = client.Either(
        "get_partitions_by_names_req",
        [&](auto call) { return client.Ask<Only<Found>>(call, request).value; },
        [&] {
          return client.Ask<Found>("get_partitions_by_names", table.database, table.name,
                                   request.names);
        });
    std::ranges::move(hms::FromThrift(std::move(found)), std::back_inserter(partitions));
  }
  return partitions;
}

std::set<PartitionValues> AddPartitions(Client& client, const Table& table,
                                        std::span<const Partition> partitions) {
  auto request = InCatalog<hms::AddPartitionsRequest>();
  request.dbName = table.database;
  request.tblName = table.name;
  request.parts = ToThrift(partitions, table);
  request.ifNotExists = true;
  request.__set_environmentContext(KeepStatistics());
  std::set<PartitionValues> added;
  for (hms::Partition& partition :
       client.Tell<hms::AddPartitionsResult>("add_partitions_req", request).partitions) {
    added.insert(std::move(partition.values));
  }
  return added;
}

bool AlterPartitions(Client& client, const Table& table, std::span<const Partition> seen,
                     std::span<const Partition> changed, const WriteStamp* stamp) {
  auto request = InCatalog<hms::AlterPartitionsRequest>();
  request.dbName = table.database;
  request.tableName = table.name;
  request.partitions = ToThrift(changed, table);
  request.__set_environmentContext(KeepStatistics());
  Stamp(request, stamp);
  const auto in_hive = [&] {
    client.Either(
        "alter_partitions_req", [&](auto call) { client.Tell<Empty>(call, request); },
        [&] {
          client.Tell("alter_partitions_with_environment_context", table.database, table.name,
                      request.partitions, request.environmentContext);
        });
    return true;
  };
  return client.Either(
      "skep_swap_partitions",
      [&](auto call) { return client.Tell<bool>(call, request, ToThrift(seen, table)); }, in_hive);
}

void DropPartitions(Client& client, const Table& table, std::span<const PartitionValues> values) {
  auto request = InCatalog<hms::DropPartitionsRequest>();
  request.dbName = table.database;
  request.tblName = table.name;
  request.parts.__set_names(NamesOf(table, values));
  request.__set_deleteData(false);
  request.__set_needResult(false);
  client.Tell<Empty>("drop_partitions_req", request);
}

bool RenamePartition(Client& client, const Table& table, const Partition& seen,
                     const Partition& renamed) {
  const hms::Partition sent = hms::ToThrift(renamed, table);
  return client.Either(
      "skep_swap_partition_name",
      [&](auto call) { return client.Tell<bool>(call, sent, hms::ToThrift(seen, table)); },
      [&] {
        client.Tell("rename_partition", table.database, table.name, seen.values, sent);
        return true;
      });
}

size_t CountPartitions(Client& client, const Table& table, std::span<const std::string> leading) {
  constexpr int16_t kAll = -1;
  return client
      .Ask<Names>("get_partition_names_ps", table.database, table.name,
                  Names(leading.begin(), leading.end()), kAll)
      .size();
}

void ExchangePartitions(Client& client, const Table& from, const Table& to,
                        std::span<const std::string> leading) {
  std::map<std::string, std::string> spec;
  for (size_t i = 0; i < leading.size(); ++i) spec[from.partition_columns[i].name] = leading[i];
  client.Tell<std::vector<Empty>>("exchange_partitions", spec, from.database, from.name,
                                  to.database, to.name);
}

MeasuredColumns GetStatistics(Client& client, const Table& table, const Partition* partition) {
  const auto ask = [&]<typename Result>(std::string_view call, auto& request, Result /*tag*/) {
    request.dbName = table.database;
    request.tblName = table.name;
    for (const Field& column : table.storage.columns) request.colNames.push_back(column.name);
    return IfFound([&] { return client.Ask<Result>(call, request); }).value_or(Result());
  };
  if (table.storage.columns.empty()) return {};
  if (partition == nullptr) {
    auto request = InCatalog<hms::TableStatsRequest>();
    return hms::StatisticsFromThrift(
        ask("get_table_statistics_req", request, hms::TableStatsResult()).tableStats);
  }
  auto request = InCatalog<hms::PartitionsStatsRequest>();
  request.partNames = NamesOf(table, {&partition->values, 1});
  auto found = ask("get_partitions_statistics_req", request, hms::PartitionsStatsResult());
  return hms::StatisticsFromThrift(found.partStats[request.partNames[0]]);
}

void SetStatistics(Client& client, const Table& table, const Partition* partition,
                   const MeasuredColumns& columns, const WriteStamp* stamp) {
  hms::SetPartitionsStatsRequest request;
  hms::ColumnStatistics& statistics = request.colStats.emplace_back();
  statistics.statsObj = hms::StatisticsToThrift(columns, table.storage.columns);
  if (statistics.statsObj.empty()) return;
  statistics.statsDesc.isTblLevel = partition == nullptr;
  statistics.statsDesc.__set_catName(hms::kCatalogName);
  statistics.statsDesc.dbName = table.database;
  statistics.statsDesc.tableName = table.name;
  if (partition != nullptr) {
    statistics.statsDesc.__set_partName(PartitionName(table.partition_columns, partition->values));
  }
  Stamp(request, stamp);
  client.Tell<bool>("set_aggr_stats_for", request);
}

}  // namespace skep::remote
