// The actions of ALTER TABLE that go through the log of a Delta table that Skep may write.
#include "session/alteration.h"
#include "session/constraints.h"
#include "session/definitions.h"
#include "session/delta_tables.h"
#include "session/table_columns.h"
#include "sql/parse.h"
#include "tables/delta/action_json.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/delta/owed_entry.h"
#include "tables/delta/revision.h"
#include "tables/delta/schema_json.h"
#include "tables/delta/spark_expression.h"
#include "tables/delta/table_definition.h"
#include "tables/delta/table_features.h"

namespace skep {
namespace {

namespace alter = sql::alter;

class LogAlteration {
 public:
  LogAlteration(const sql::AlterTable& statement, const Table& table, const Context& context)
      : statement_(statement),
        context_(context),
        revision_(delta::LoadWritable(table, context.settings), context.settings),
        table_(delta::WithLogDefinition(revision_.base(), table)),
        metadata_(revision_.base().metadata) {}

  void Apply(const alter::SetProperties& set) {
    alter::SetProperties rest;
    std::vector<std::string> keys;
    Properties logged;
    for (const auto& [key, value] : set.properties) {
      if (key == "comment") metadata_.description = value;
      if (delta::IsCatalogParameter(key)) {
        rest.properties.emplace_back(key, value);
        keys.push_back(key);
      } else {
        delta::SetProperty(key, value, metadata_.configuration);
        logged[key] = value;
      }
    }
    revision_.Describe("SET TBLPROPERTIES", {{"properties", delta::PropertiesJson(logged)}});
    CommitWith(rest, keys);
  }

  void Apply(const alter::UnsetProperties& unset) {
    alter::UnsetProperties rest{.keys = unset.keys, .if_exists = true};
    for (const std::string& key : unset.keys) {
      if (key == "comment") metadata_.description.reset();
      if (!delta::UnsetProperty(key, metadata_.configuration) && !table_.parameters.contains(key) &&
          !unset.if_exists) {
        throw Error(ErrorCode::kSemantic, "{} has no property {}", table_.QualifiedName(), key);
      }
    }
    revision_.Describe("UNSET TBLPROPERTIES", {{"properties", delta::ListJson(unset.keys)}});
    CommitWith(rest, unset.keys);
  }

  void Apply(const alter::AddColumns& add) {
    if (add.replace) Refuse("have its columns replaced");
    const Schema columns = ToSchema(add.columns);
    for (const Field& column : columns) delta::AddColumn(column, /*nullable=*/true, metadata_);
    revision_.Describe("ADD COLUMNS", {{"columns", delta::ListJson(NamesOf(columns))}});
    Commit();
  }

  void Apply(const alter::ChangeColumn& change) {
    const Field old =
        table_.storage.columns[ResolveColumn(table_.storage.columns, change.old_name)];
    const std::string& name = change.column.name.name;
    if (change.column.type != old.type) Refuse("have a column's type changed");
    if (change.first || change.after) Refuse("have its columns reordered");
    if (name != old.name && !change.constraints.empty())
      Refuse("have a column renamed and constrained at once");
    if (change.has_comment) delta::SetComment(old.name, change.column.comment, metadata_);
    AddRules(change.constraints);
    revision_.Describe(name == old.name ? "CHANGE COLUMN" : "RENAME COLUMN",
                       {{"column", old.name}});
    if (name != old.name) {
      delta::RenameColumn(old.name, name, metadata_);
      RequireUnbound(old.name);
      for (Constraint& constraint : table_.constraints)
        std::ranges::replace(constraint.columns, old.name, name);
    }
    Commit();
  }

  void Apply(const alter::DropColumn& drop) {
    if (drop.if_exists && !FindField(table_.storage.columns, drop.name.name)) return;
    if (revision_.base().schema.IsPartitionColumn(
            ResolveColumn(table_.storage.columns, drop.name))) {
      Refuse("have a partition column dropped");
    }
    delta::DropColumn(drop.name.name, metadata_);
    RequireUnbound(drop.name.name);
    std::erase_if(table_.constraints, [&](const Constraint& constraint) {
      return std::ranges::count(constraint.columns, drop.name.name) > 0;
    });
    revision_.Describe("DROP COLUMNS", {{"columns", delta::ListJson({drop.name.name})}});
    Commit();
  }

  void Apply(const alter::AddConstraint& add) {
    AddRules({&add.constraint, 1});
    revision_.Describe("ADD CONSTRAINT",
                       {{"name", table_.constraints.back().name}, {"expr", add.constraint.text}});
    Commit();
  }

  void Apply(const alter::DropConstraint& drop) {
    const auto found = std::ranges::find(table_.constraints, drop.name.name, &Constraint::name);
    if (found == table_.constraints.end()) {
      throw Error(ErrorCode::kSemantic, "{} has no constraint {}", table_.QualifiedName(),
                  drop.name.name)
          .At(drop.name.position);
    }
    delta::DropConstraint(*found, metadata_);
    table_.constraints.erase(found);
    revision_.Describe("DROP CONSTRAINT", {{"name", drop.name.name}});
    Commit();
  }

 private:
  [[noreturn]] void Refuse(std::string_view change) const {
    throw Error(ErrorCode::kUnsupported, "The Delta table {} cannot {}", table_.QualifiedName(),
                change);
  }

  // Throws unless neither the files nor a rule depend on the column's name.
  void RequireUnbound(const std::string& column) const {
    if (!revision_.base().schema.is_mapped) {
      throw Error(ErrorCode::kUnsupported,
                  "A Delta column can be renamed or dropped only with column mapping")
          .Remedy(fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('{}'='name') switches that on.",
                              table_.QualifiedName(), delta::kMappingMode));
    }
    if (metadata_.configuration.contains("delta.dataSkippingStatsColumns")) {
      Refuse("have a column renamed or dropped while delta.dataSkippingStatsColumns is set");
    }
    try {
      delta::RulesOf(delta::Redefined(revision_.base(), metadata_), table_, /*adds_rows=*/true);
    } catch (Error& error) {
      error.In("the table without the column " + column);
      throw;
    }
  }

  // The table's rows must satisfy a new rule, and so must any that another writer adds meanwhile.
  void AddRules(std::span<const sql::ConstraintDefinition> definitions) {
    const size_t old_count = table_.constraints.size();
    const TableKind kind =
        std::exchange(table_.kind, TableKind::kManaged);  // so that it can be enforced
    AddConstraints(definitions, table_, context_);
    table_.kind = kind;
    for (const Constraint& constraint : std::span(table_.constraints).subspan(old_count)) {
      if (!delta::IsLogConstraint(constraint)) continue;
      delta::AddConstraint(constraint, metadata_);
      const std::string rule = constraint.kind == Constraint::Kind::kCheck
                                   ? constraint.expression
                                   : sql::QuoteIdentifier(constraint.columns[0]) + " IS NOT NULL";
      const std::string query =
          fmt::format("SELECT count(*) FROM version WHERE ({}) IS NOT TRUE",
                      delta::TranslateSparkSql(rule, TypeKind::kBoolean, table_.storage.columns,
                                               "the constraint " + constraint.name));
      const int64_t breaking =
          context_
              .Collect(AnalyzeOverVersion(query, table_, revision_.base().number, nullptr,
                                          context_))[0][0]
              .integer();
      if (breaking > 0) {
        throw Error(ErrorCode::kConstraintViolated, "{} of the rows of {} break the constraint {}",
                    breaking, table_.QualifiedName(), rule);
      }
      revision_.reads().scans.emplace_back();
    }
  }

  // The catalog's part comes first, as it may refuse the statement.
  void CommitWith(const alter::Action& catalog_action, std::span<const std::string> keys) {
    revision_.Redefine(metadata_);
    CommitDefinition(revision_, table_, keys, context_, [&] {
      AlterInCatalog({.name = statement_.name, .action = catalog_action}, context_);
      revision_.Commit();
    });
    WarnOf(revision_, context_);
  }

  void Commit() {
    revision_.Redefine(metadata_);
    CommitDefinition(revision_, table_, {}, context_, [&] {
      revision_.Commit();
      delta::StoreEntry(table_, context_.catalog, context_.settings);
    });
    WarnOf(revision_, context_);
  }

  const sql::AlterTable& statement_;
  const Context& context_;
  delta::Revision revision_;
  Table table_;
  delta::Metadata metadata_;
};

bool IsLogged(std::string_view key) { return key == "comment" || !delta::IsCatalogParameter(key); }

}  // namespace

bool AlterDeltaLog(const sql::AlterTable& statement, const Context& context) {
  std::optional<Table> table = FindTable(statement.name, context);
  if (!table || !IsDeltaTable(*table) || statement.kind != sql::ObjectKind::kTable ||
      !statement.partition.empty()) {
    return false;
  }
  std::vector<std::string> keys;
  if (const auto* set = std::get_if<alter::SetProperties>(&statement.action)) {
    if (set->statistics) return false;
    for (const auto& [key, value] : set->properties) {
      keys.push_back(key);
      if (key == kDeltaWriteSwitch) table->parameters[key] = value;
    }
  } else if (const auto* unset = std::get_if<alter::UnsetProperties>(&statement.action)) {
    keys = unset->keys;
  }
  if (!keys.empty() && std::ranges::none_of(keys, IsLogged)) return false;
  // In the catalog alone, one of Delta's own properties would seem to hold, and would not.
  const auto is_deltas = [](const std::string& key) { return ToLower(key).starts_with("delta."); };
  if (!IsWritableDeltaTable(*table) && std::ranges::none_of(keys, is_deltas)) return false;
  return std::visit(
      [&](const auto& action) {
        if constexpr (requires(LogAlteration log) { log.Apply(action); }) {
          LogAlteration(statement, *table, context).Apply(action);
          return true;
        } else {
          return false;
        }
      },
      statement.action);
}

}  // namespace skep
