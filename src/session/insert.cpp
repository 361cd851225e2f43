#include <algorithm>

#include "common/error.h"
#include "formats/serde/serde.h"
#include "formats/storage_classes.h"
#include "session/partition_spec.h"
#include "session/staged_run.h"
#include "session/storage_clauses.h"
#include "session/table_files.h"
#include "session/write_target.h"
#include "session/writes.h"
#include "tables/acid/acid_change.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/hive/directory_write.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/table_write.h"

namespace skep {
namespace {

using PartitionTexts = std::vector<std::optional<std::string>>;

std::vector<std::string> StaticValues(const PartitionTexts& texts) {
  std::vector<std::string> values;
  for (size_t i = 0; i < texts.size() && texts[i]; ++i) values.push_back(*texts[i]);
  return values;
}

void CheckDynamicPartitions(const sql::TableTarget& target, const Table& table,
                            const PartitionTexts& texts, const Settings& settings) {
  const size_t static_count = StaticValues(texts).size();
  if (static_count == texts.size()) return;
  const std::string& dynamic = table.partition_columns[static_count].name;
  const auto refuse = [&](std::string_view reason) {
    return Error(ErrorCode::kSemantic, "The partition column {} has no value, {}", dynamic, reason)
        .At(target.name.position);
  };
  if (std::any_of(texts.begin() + static_cast<ptrdiff_t>(static_count), texts.end(),
                  [](const auto& text) { return text.has_value(); })) {
    throw refuse("so those after it cannot have one");
  }
  if (target.if_not_exists) throw refuse("which IF NOT EXISTS needs");
  if (!settings.GetBool("hive.exec.dynamic.partition", true)) {
    throw refuse("and hive.exec.dynamic.partition is false");
  }
  if (static_count == 0 &&
      EqualsIgnoreCase(settings.GetString("hive.exec.dynamic.partition.mode", ""), "strict")) {
    throw refuse("and hive.exec.dynamic.partition.mode is strict");
  }
}

std::unique_ptr<TableWrite> BeginPlainWrite(const Table& table, const ChangeRequest& request,
                                            const Environment& environment) {
  auto write = std::make_unique<TableWrite>(table, WriteModeOf(request.kind), environment.catalog,
                                            environment.settings);
  write->FixPartitionValues(request.partition_values);
  return write;
}

Branch IntoTable(const sql::Query& query, const Table& table, std::vector<sql::Identifier> columns,
                 const ChangeRequest& request, const Environment& environment) {
  const Settings& settings = environment.settings;
  std::unique_ptr<TableChange> change = BeginChange(table, request, environment);
  const RowRules rules = change ? change->rules() : RulesOf(table);
  const Schema& partition_columns = rules.table.partition_columns;
  const std::vector<std::string>& values = request.partition_values;
  Branch branch{
      .write = std::move(change),
      .destination = JoinPath(table.QualifiedName(), PartitionName(partition_columns, values))};
  if (!branch.write) branch.write = BeginPlainWrite(table, request, environment);

  InsertTarget target{.rules = rules, .columns = std::move(columns)};
  target.partition_values.resize(partition_columns.size());
  for (size_t i = 0; i < values.size(); ++i) {
    target.partition_values[i] =
        PartitionValue(values[i], partition_columns[i].type, TimeZone::OfSession(settings),
                       DefaultPartitionName(settings));
  }
  branch.plan = AnalyzeInsert(query, target, environment).plan;
  return branch;
}

std::optional<Branch> IntoTarget(const sql::Query& query, const sql::TableTarget& target,
                                 const Environment& environment) {
  const Table table = ResolveWriteTarget(target.name, environment);
  const Table partitioned = target.partition.empty() || !IsDeltaTable(table)
                                ? table
                                : WithDeltaPartitions(table, environment.settings);
  const PartitionTexts texts = ResolvePartitionSpec(target.partition, partitioned, environment);
  CheckDynamicPartitions(target, partitioned, texts, environment.settings);
  if (target.if_not_exists && IsDeltaTable(table)) {
    throw Error(ErrorCode::kUnsupported, "IF NOT EXISTS is not supported for a Delta table");
  }
  if (target.if_not_exists && !texts.empty() &&
      environment.catalog.FindPartition(table, StaticValues(texts))) {
    return std::nullopt;
  }
  const auto kind =
      target.overwrite ? ChangeRequest::Kind::kOverwrite : ChangeRequest::Kind::kAppend;
  return IntoTable(query, table, target.columns, {kind, StaticValues(texts)}, environment);
}

std::optional<Branch> IntoTarget(const sql::Query& query, const sql::DirectoryTarget& target,
                                 const Environment& environment) {
  const Settings& settings = environment.settings;
  AnalyzedQuery analyzed = AnalyzeQuery(query, environment);
  Table output{.storage = StorageOfFormat("textfile", settings)};
  ApplyStorageClauses(target.row_format, target.stored_as, settings, output.storage);
  output.storage.location = NormalizePath(target.path);
  for (const OutputColumn& column : analyzed.columns) {
    const size_t position = output.storage.columns.size();
    const bool repeated = FindField(output.storage.columns, column.name).has_value();
    output.storage.columns.push_back(
        {.name = repeated ? fmt::format("_col{}", position) : column.name, .type = column.type});
  }
  // Other programs read these files, and scripts often build their lines with concat_ws.
  if (!settings.Find(kAllowAmbiguousText)) output.parameters.emplace(kAllowAmbiguousText, "true");
  RequireSafeToEmpty(output.storage.location, nullptr, environment.catalog);
  return Branch{.plan = std::move(analyzed.plan),
                .write = std::make_unique<DirectoryWrite>(
                    output.storage.location,
                    FormatForWriting(output.storage.output_format, output.storage.serde),
                    FormatOptionsFor(output, nullptr, settings)),
                .destination = output.storage.location};
}

void Fill(const Table& table, ChangeRequest::Kind kind, const sql::Query& query,
          const Environment& environment, Engine& engine) {
  const Branch branch = IntoTable(query, table, {}, {kind}, environment);
  RunBranches({&branch, 1}, environment.settings, engine);
}

}  // namespace

Table ResolveWriteTarget(const sql::TableName& name, const Environment& environment) {
  if (!name.path.empty()) {
    throw Error(ErrorCode::kReadOnly, "{}.`{}` is read-only, as is every table given by its path",
                name.database, name.path)
        .At(name.position);
  }
  Table table = ResolveTable(name, environment);
  if (table.kind == TableKind::kMaterializedView) {
    throw Error(ErrorCode::kSemantic, "{} is a materialized view, which only REBUILD can change",
                table.QualifiedName())
        .At(name.position);
  }
  if (!IsDeltaTable(table) && !IsAcidTable(table)) RequireWritable(table);
  return table;
}

std::vector<std::string> RunInsert(const sql::Insert& insert, const Environment& environment,
                                   Engine& engine) {
  std::vector<Branch> branches;
  for (const sql::InsertBranch& clause : insert.branches) {
    std::optional<Branch> branch = std::visit(
        [&](const auto& target) { return IntoTarget(*clause.query, target, environment); },
        clause.target);
    if (!branch) continue;
    for (const Branch& earlier : branches) {
      // Appending twice loses nothing, whereas an overwrite would discard the other's rows.
      if ((earlier.write->Replaces() || branch->write->Replaces()) &&
          (IsWithin(earlier.destination, branch->destination) ||
           IsWithin(branch->destination, earlier.destination))) {
        throw Error(ErrorCode::kSemantic, "The statement writes to {} more than once",
                    branch->destination)
            .At(clause.position);
      }
    }
    branches.push_back(*std::move(branch));
  }
  return RunBranches(branches, environment.settings, engine);
}

void CreateTableAs(const Table& table, const sql::Query& query, const Environment& environment,
                   Engine& engine) {
  Fill(table, ChangeRequest::Kind::kCreate, query, environment, engine);
}

void ReplaceRows(const Table& table, const sql::Query& query, const Environment& environment,
                 Engine& engine) {
  Fill(table, ChangeRequest::Kind::kReplaceAll, query, environment, engine);
}

}  // namespace skep
