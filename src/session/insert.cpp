#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "catalog/foreign_tables.h"
#include "common/error.h"
#include "formats/serde/serde.h"
#include "formats/storage_classes.h"
#include "fs/hadoop/hadoop_file_system.h"
#include "session/multi_insert.h"
#include "session/new_table_folder.h"
#include "session/partition_spec.h"
#include "session/staged_run.h"
#include "session/storage_clauses.h"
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

// One INSERT clause's rows for a table.
struct Feed {
  const sql::Query* query = nullptr;
  std::vector<sql::Identifier> columns;
  std::vector<std::string> partition_values;  // the static ones
  bool names_dynamic_partitions = false;
};

// What one or more INSERT clauses write.
struct Destination {
  std::string place;  // a table and partition, or a folder, for telling whether two overlap
  SourcePosition position;
  ChangeRequest::Kind kind = ChangeRequest::Kind::kAppend;
  bool dynamic = false;
  Table table;
  std::vector<Feed> feeds;
  const sql::DirectoryTarget* directory = nullptr;

  bool Replaces() const { return kind != ChangeRequest::Kind::kAppend; }
  bool Overlaps(const Destination& other) const {
    return IsWithin(place, other.place) || IsWithin(other.place, place);
  }
};

// Hive takes the values of dynamic partition columns last, and Spark where a Delta log has them.
void RequireOneOrder(const Feed& feed, const RowRules& rules) {
  if (!feed.names_dynamic_partitions || !feed.columns.empty()) return;
  const Schema& partition_columns = rules.table.partition_columns;
  const size_t fixed = feed.partition_values.size();
  std::vector<std::string_view> in_log;
  std::vector<std::string_view> in_hive;
  for (const Field& column : rules.columns) {
    const std::optional<size_t> position = FindField(partition_columns, column.name);
    if (!position || *position >= fixed) in_log.push_back(column.name);
    if (!position) in_hive.push_back(column.name);
  }
  for (const Field& column : std::span(partition_columns).subspan(fixed)) {
    in_hive.push_back(column.name);
  }
  if (std::ranges::equal(in_log, in_hive, EqualsIgnoreCase)) return;
  throw Error(ErrorCode::kInsertMismatch,
              "The order of the columns is ambiguous: {} has ({}), and PARTITION implies ({})",
              rules.table.QualifiedName(), fmt::join(in_log, ", "), fmt::join(in_hive, ", "))
      .Remedy("List the columns after the PARTITION clause, or leave that clause out.");
}

Branch IntoTable(const Table& table, ChangeRequest request, std::span<const Feed> feeds,
                 const Environment& environment, bool is_only_table = true) {
  const Settings& settings = environment.settings;
  request.partition_values = feeds[0].partition_values;
  for (const Feed& feed : feeds) {
    auto& shared = request.partition_values;
    shared.erase(std::ranges::mismatch(shared, feed.partition_values).in1, shared.end());
  }
  std::unique_ptr<TableChange> change = BeginChange(table, request, environment);
  const RowRules rules = change ? change->rules() : RulesOf(table);
  // Scanning this tells a Delta change that it depends on the table's rows. A statement that
  // writes several tables does without, as the conflict might come after the others' commit.
  const auto own_rows = IsDeltaTable(table) && is_only_table ? change->snapshot() : nullptr;
  Branch branch{.write = std::move(change)};
  if (!branch.write) branch.write = BeginPlainWrite(table, request, environment);

  const Schema& partition_columns = rules.table.partition_columns;
  for (const Feed& feed : feeds) {
    RequireOneOrder(feed, rules);
    InsertTarget target{.rules = rules, .columns = feed.columns};
    target.partition_values.resize(partition_columns.size());
    for (size_t i = 0; i < feed.partition_values.size(); ++i) {
      target.partition_values[i] =
          PartitionValue(feed.partition_values[i], partition_columns[i].type,
                         TimeZone::OfSession(settings), DefaultPartitionName(settings));
    }
    AnalyzedQuery analyzed = AnalyzeInsert(*feed.query, target, environment);
    if (own_rows && std::ranges::count(analyzed.tables, table.QualifiedName()) > 0)
      own_rows->Splits({});
    branch.plans.push_back(std::move(analyzed.plan));
  }
  return branch;
}

bool HasPartition(const Table& table, const std::vector<std::string>& values,
                  const Environment& environment) {
  if (environment.catalog.FindPartition(table, values)) return true;
  if (!IsAcidTable(table)) return false;
  // The transaction may have added it, or the writer whose lock it now waits for.
  Transaction& transaction = environment.transaction;
  transaction.BeginWrite(table, PartitionName(table.partition_columns, values),
                         LockMode::kExclusiveWrite, /*overwrites=*/true);
  return environment.catalog.FindPartition(table, values) ||
         std::ranges::count(transaction.WrittenPartitions(table), values, &Partition::values) > 0;
}

std::string PathOf(const sql::DirectoryTarget& target, const Environment& environment) {
  return environment.access.Path(target.local ? target.path : OnDefaultFileSystem(target.path));
}

// Nothing if IF NOT EXISTS finds the partition.
std::optional<Destination> DestinationOf(const sql::InsertBranch& clause,
                                         const Environment& environment) {
  using Kind = ChangeRequest::Kind;
  if (const auto* directory = std::get_if<sql::DirectoryTarget>(&clause.target)) {
    return Destination{.place = PathOf(*directory, environment),
                       .position = clause.position,
                       .kind = Kind::kOverwrite,
                       .feeds = {{clause.query.get()}},
                       .directory = directory};
  }
  const auto& target = std::get<sql::TableTarget>(clause.target);
  const Table table = ResolveWriteTarget(target.name, environment);
  if (table.kind == TableKind::kExternal &&
      !environment.settings.GetBool("hive.insert.into.external.tables", true)) {
    throw Error(ErrorCode::kSemantic,
                "{} is external, and hive.insert.into.external.tables is false",
                table.QualifiedName())
        .At(target.name.position);
  }
  const Table partitioned = target.partition.empty() || !IsDeltaTable(table)
                                ? table
                                : WithDeltaPartitions(table, environment.settings);
  const PartitionTexts texts = ResolvePartitionSpec(target.partition, partitioned, environment);
  CheckDynamicPartitions(target, partitioned, texts, environment.settings);
  const std::vector<std::string> values = StaticValues(texts);
  if (target.if_not_exists && IsDeltaTable(table)) {
    throw Error(ErrorCode::kUnsupported, "IF NOT EXISTS is not supported for a Delta table");
  }
  if (target.if_not_exists && !texts.empty() && HasPartition(table, values, environment)) {
    return std::nullopt;
  }
  return Destination{
      .place =
          JoinPath(table.QualifiedName(), PartitionName(partitioned.partition_columns, values)),
      .position = clause.position,
      .kind = target.overwrite ? Kind::kOverwrite : Kind::kAppend,
      .dynamic = values.size() < texts.size(),
      .table = table,
      .feeds = {{clause.query.get(), target.columns, values, values.size() < texts.size()}}};
}

// Appending twice loses nothing, whereas an overwrite would discard the other clause's rows.
// Dynamic overwrites become one write, so a partition gets the rows of them all.
void AddDestination(Destination added, std::vector<Destination>& destinations) {
  const auto overwrites_dynamically = [](const Destination& destination) {
    return destination.Replaces() && destination.dynamic;
  };
  for (auto earlier = destinations.begin(); earlier != destinations.end();) {
    if (!earlier->Overlaps(added) || (!earlier->Replaces() && !added.Replaces())) {
      ++earlier;
    } else if (overwrites_dynamically(*earlier) && overwrites_dynamically(added)) {
      added.place = std::min(added.place, earlier->place);
      added.feeds.insert(added.feeds.begin(), earlier->feeds.begin(), earlier->feeds.end());
      earlier = destinations.erase(earlier);
    } else {
      throw Error(ErrorCode::kSemantic, "The statement writes to {} more than once", added.place)
          .At(added.position);
    }
  }
  destinations.push_back(std::move(added));
}

Branch IntoDirectory(const sql::Query& query, const sql::DirectoryTarget& target,
                     const Environment& environment) {
  const Settings& settings = environment.settings;
  AnalyzedQuery analyzed = AnalyzeQuery(query, environment);
  Table output{.storage = StorageOfFormat("textfile", settings)};
  ApplyStorageClauses(target.row_format, target.stored_as, settings, output.storage);
  output.storage.location = PathOf(target, environment);
  for (const OutputColumn& column : analyzed.columns) {
    const size_t position = output.storage.columns.size();
    const bool repeated = FindField(output.storage.columns, column.name).has_value();
    output.storage.columns.push_back(
        {.name = repeated ? fmt::format("_col{}", position) : column.name, .type = column.type});
  }
  // Other programs read these files, and scripts often build their lines with concat_ws.
  if (!settings.Find(kAllowAmbiguousText)) output.parameters.emplace(kAllowAmbiguousText, "true");
  RequireSafeToEmpty(output.storage.location, {}, environment.catalog);
  return {.plans = {std::move(analyzed.plan)},
          .write = std::make_unique<DirectoryWrite>(
              output.storage.location,
              FormatForWriting(output.storage.output_format, output.storage.serde),
              FormatOptionsFor(output, nullptr, settings), environment.catalog)};
}

void Fill(const Table& table, ChangeRequest::Kind kind, const sql::Query& query,
          const Environment& environment, Engine& engine) {
  const Branch branch = PlanInsert(table, {kind}, query, {}, environment);
  RunBranches({&branch, 1}, environment, engine);
}

// Whether all of its clauses make one commit, whatever the kind of table.
bool WritesOneTable(const sql::Insert& insert, const Environment& environment) {
  if (insert.branches.size() == 1) return true;
  std::set<std::string> names;
  for (const sql::InsertBranch& branch : insert.branches) {
    const auto* target = std::get_if<sql::TableTarget>(&branch.target);
    if (target == nullptr) return false;
    names.insert(ResolveTable(target->name, environment).QualifiedName());
  }
  return names.size() == 1;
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
  if (IsDeltaTable(table)) return table;
  if (!IsAcidTable(table)) RequireWritable(table);
  RequireUsableTable(table);
  return table;
}

Branch PlanInsert(const Table& table, const ChangeRequest& request, const sql::Query& query,
                  std::vector<sql::Identifier> columns, const Environment& environment) {
  const Feed feed{&query, std::move(columns)};
  return IntoTable(table, request, {&feed, 1}, environment);
}

WriteOutcome RunInsert(const sql::Insert& insert, const Environment& environment, Engine& engine) {
  std::vector<Destination> destinations;
  for (const sql::InsertBranch& clause : insert.branches) {
    if (std::optional<Destination> destination = DestinationOf(clause, environment)) {
      AddDestination(*std::move(destination), destinations);
    }
  }
  const RegisteredTables registered = WithSharedSource(insert, environment, engine);
  Environment sharing = environment;
  sharing.registered = &registered;
  const bool is_only_table = WritesOneTable(insert, environment);
  std::vector<Branch> branches;
  branches.reserve(destinations.size());
  for (const Destination& to : destinations) {
    branches.push_back(to.directory != nullptr
                           ? IntoDirectory(*to.feeds[0].query, *to.directory, sharing)
                           : IntoTable(to.table, {to.kind}, to.feeds, sharing, is_only_table));
    if (to.dynamic && environment.settings.GetBool("hive.error.on.empty.partition", false)) {
      branches.back().error_if_empty = fmt::format(
          "The query creates no partitions of {}, and hive.error.on.empty.partition is true",
          to.table.QualifiedName());
    }
  }
  return RunBranches(branches, environment, engine);
}

void CreateTableAs(const Table& table, const sql::Query& query, const Environment& environment,
                   Engine& engine) {
  std::optional<NewTableFolder> folder;
  if (!table.temporary) folder.emplace(table.storage.location, environment.catalog);
  Fill(table, ChangeRequest::Kind::kCreate, query, environment, engine);
}

void ReplaceRows(const Table& table, const sql::Query& query, const Environment& environment,
                 Engine& engine) {
  Fill(table, ChangeRequest::Kind::kReplaceAll, query, environment, engine);
}

}  // namespace skep
