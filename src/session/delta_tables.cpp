#include "session/delta_tables.h"

#include "catalog/ddl_time.h"
#include "common/properties.h"
#include "session/constraints.h"
#include "session/definitions.h"
#include "session/new_table.h"
#include "session/partition_spec.h"
#include "session/table_columns.h"
#include "sql/parse.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/delta/owed_entry.h"
#include "tables/delta/row_removal.h"
#include "tables/delta/table_definition.h"
#include "tables/hive/partition_name.h"
#include "tables/table_change.h"

namespace skep {

Table ResolveDeltaTable(const sql::TableName& name, std::string_view verb, const Context& context) {
  if (name.database == "delta" && !name.path.empty()) {
    return {.kind = TableKind::kExternal,
            .storage = {.location = context.environment.access.Path(name.path)},
            .parameters = {{"storage_handler", std::string(kDeltaStorageHandler)}}};
  }
  Table table = ResolveTable(name, context.environment);
  if (IsDeltaTable(table)) return table;
  throw Error(ErrorCode::kSemantic, "{} needs a Delta table, and {} is not one", verb,
              table.QualifiedName())
      .At(name.position);
}

Table WithDeltaDefinition(Table table, const Context& context) {
  if (!IsDeltaTable(table)) return table;
  try {
    return delta::WithLogDefinition(*delta::LoadVersion(DeltaRoot(table), context.settings), table);
  } catch (const Error& error) {
    context.sink.Warn(fmt::format("This is only what the catalog has. {}", error.what()));
    return table;
  }
}

void CommitDefinition(delta::Revision& revision, const Table& table,
                      std::span<const std::string> keys, const Context& context,
                      const std::function<void()>& commit) {
  if (!revision.actions().metadata || table.temporary) return commit();
  const FollowUp owed = delta::OwedEntry(revision, table, keys, context.catalog);
  FollowUpRecord record(context.catalog, {&owed, 1});
  try {
    commit();
  } catch (const Error& error) {
    bool stands = false;
    try {
      stands = delta::SettleEntry(owed, context.catalog);
    } catch (const Error&) {
      throw Error(ErrorCode::kCommitUnknown, "The next statement will finish or undo this one. {}",
                  error.what());
    }
    record.Remove();
    // A rival may have committed the same.
    if (!stands || error.code() == ErrorCode::kConflict) throw;
  }
  record.Remove();
}

AnalyzedQuery AnalyzeOverVersion(const std::string& query, const Table& table, int64_t version,
                                 sql::ExpressionPtr where, const Context& context) {
  sql::Query rows = *sql::ParseQuery(
      fmt::format("SELECT * FROM {} VERSION AS OF {}", QuotedName(table), version));
  std::get<sql::Select>(rows.body).where = std::move(where);
  sql::Query whole = *sql::ParseQuery(query);
  whole.with.push_back(
      {.name = {"version"}, .query = std::make_shared<const sql::Query>(std::move(rows))});
  return AnalyzeQuery(whole, context.environment);
}

void WarnOf(const delta::Revision& revision, const Context& context) {
  if (!revision.warning().empty()) context.sink.Warn(revision.warning());
}

bool IsOwnDeltaTable(const Table& table) {
  // Hive 4's metastore stores a managed table that is not ACID as an external one.
  const bool is_managed =
      table.kind == TableKind::kManaged || (IsTrue(table.parameters, "TRANSLATED_TO_EXTERNAL") &&
                                            IsTrue(table.parameters, "external.table.purge"));
  return is_managed && IsDeltaTable(table) && table.parameters.contains(delta::kOwnId);
}

std::string ReasonToKeepDeltaTable(const Table& table, const Settings& settings) {
  try {
    const auto version = delta::LoadVersion(table.storage.location, settings);
    if (Lookup(table.parameters, delta::kOwnId) == version->metadata.id) return "";
    return "it holds another Delta table than the one that was created";
  } catch (const Error& error) {
    return fmt::format("it may hold another table. {}", error.what());
  }
}

void CreateDeltaTable(const sql::CreateTable& create, Table table, const Context& context) {
  ValidateColumns(table);
  // As in Spark, PARTITIONED BY can name columns of the list, which then keep their places.
  Schema partition_columns = table.partition_columns;
  table.storage.columns = AllColumns(table);
  table.partition_columns.clear();
  for (const sql::Identifier& name : create.partition_names) {
    partition_columns.push_back(table.storage.columns[ResolveColumn(table.storage.columns, name)]);
  }
  AddConstraints(create.constraints, table, context);
  table.partition_columns = std::move(partition_columns);
  try {
    const auto change = BeginDeltaChange(table, {.kind = ChangeRequest::Kind::kCreate},
                                         context.catalog, context.settings);
    change->Prepare([] {});
    change->Commit();
  } catch (const Error& error) {
    // Another session may have come first.
    if (error.code() != ErrorCode::kTableExists ||
        NameIsFree(table, create.if_not_exists, create.name.position, context)) {
      throw;
    }
  }
}

void TruncateDeltaTable(const sql::Truncate& truncate, const Table& table,
                        const Environment& environment) {
  const Settings& settings = environment.settings;
  delta::Revision revision(delta::LoadWritable(table, settings), settings);
  delta::RequireRemovable(revision.base());
  const Table partitioned = delta::WithColumnsOf(revision.base().schema, table);
  const auto texts = ResolvePartitionSpec(truncate.partition, partitioned, environment);
  std::vector<std::pair<size_t, Value>> named;
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i]) continue;
    named.emplace_back(
        i, PartitionValue(*texts[i], partitioned.partition_columns[i].type,
                          TimeZone::OfSession(settings), DefaultPartitionName(settings)));
  }
  const auto matches = [&](const Row& values) {
    return std::ranges::all_of(
        named, [&](const auto& entry) { return values[entry.first] == entry.second; });
  };
  delta::RemovePartitions(matches, revision);
  revision.Describe("TRUNCATE");
  revision.Commit();
}

void RequireReadableFiles(const Table& table, const Environment& environment) {
  if (environment.access.administrator || !IsDeltaTable(table)) return;
  const std::string root = DeltaRoot(table);
  for (const Split& split : OpenDeltaTable(table, environment.settings)->Splits({})) {
    environment.access.RequireFileOf(root, split.file.path);
  }
}

}  // namespace skep
