// A name in FROM: a WITH query, a view, a table or a path.
#include <algorithm>
#include <limits>

#include "analyzer/clauses.h"
#include "analyzer/expression_analyzer.h"
#include "sql/parse.h"
#include "types/cast.h"

namespace skep {
namespace {

using Build = ExpressionBuilder;

std::optional<Source> FindWithQuery(Analysis& analysis, const std::string& name,
                                    const std::string& alias) {
  for (WithScope* scope = analysis.with; scope != nullptr; scope = scope->outer) {
    const auto query = std::ranges::find(
        *scope->queries, name, [](const sql::WithQuery& with) -> auto& { return with.name.name; });
    if (query == scope->queries->end()) continue;
    const auto [entry, first_use] = scope->plans.try_emplace(&*query);
    if (first_use) {
      const Override own_scope(analysis.with, scope);
      const Override depth(analysis.with_depth, analysis.with_depth + 1);
      if (analysis.with_depth > sql::kMaxNesting) {
        throw Error(ErrorCode::kLimitExceeded, "WITH queries build on each other more than {} deep",
                    sql::kMaxNesting);
      }
      entry->second = AnalyzeQueryBlock(analysis, *query->query, nullptr).plan;
    }
    // Inside its own definition, the name means whatever it meant before.
    if (!entry->second) continue;
    std::vector<plan::Column> columns;
    for (const plan::Column& column : entry->second->columns) {
      columns.push_back(analysis.NewColumn(column.type, column.name));
    }
    return Name(plan::MakeNode(plan::SharedQuery{name, entry->second}, {}, std::move(columns)),
                alias, query->columns);
  }
  return std::nullopt;
}

Source ExpandView(Analysis& analysis, const Table& view, const std::string& alias) {
  const Expansion expansion(analysis, "view " + view.QualifiedName());
  const Override database(analysis.environment.database, view.view_database);
  const Override with(analysis.with, nullptr);
  Schema declared = view.storage.columns;
  declared.insert(declared.end(), view.partition_columns.begin(), view.partition_columns.end());
  try {
    const plan::NodePtr rows =
        AnalyzeQueryBlock(analysis, *sql::ParseQuery(view.view_text), nullptr).plan;
    TypedList values;
    std::vector<std::string> names;
    // A * in the view has other columns if its table has changed.
    const std::vector<std::string>& original = view.view_column_names;
    const bool changed = !std::ranges::equal(rows->columns, original, {}, &plan::Column::name);
    for (size_t i = 0; i < declared.size(); ++i) {
      const auto column =
          changed ? std::ranges::find(rows->columns, original.at(i), &plan::Column::name)
                  : rows->columns.begin() + static_cast<ptrdiff_t>(i);
      if (column == rows->columns.end()) {
        throw Error(ErrorCode::kSchemaMismatch, "Its query does not have the column '{}'",
                    original[i]);
      }
      values.push_back(plan::Reference(*column));
      names.push_back(declared[i].name);
    }
    return Name(analysis.Project(rows, std::move(values), names), alias, {});
  } catch (const Error& error) {
    throw expansion.Relocate(error);
  }
}

Value ConstantAs(Analysis& analysis, const sql::Expression& expression, const Type& type) {
  const Typed value =
      analysis.build().Cast(AnalyzeOver(analysis, expression, "AS OF", {}, {}), type);
  if (!value->IsConstant() || value->value.IsNull()) {
    throw Error(ErrorCode::kSemantic, "AS OF needs a constant {}", type).At(expression.position);
  }
  return value->value;
}

Source Scan(Analysis& analysis, const sql::TableRelation& relation, const std::string& name,
            const std::string& alias,
            const std::function<std::shared_ptr<const Snapshot>(const TimeTravel&)>& open) {
  TimeTravel as_of;
  std::string key = name;
  if (relation.version_as_of) {
    as_of.version = ConstantAs(analysis, *relation.version_as_of, TypeKind::kBigInt).integer();
    key += fmt::format("\nversion {}", *as_of.version);
  }
  if (relation.timestamp_as_of) {
    as_of.instant = ConstantAs(analysis, *relation.timestamp_as_of, TypeKind::kInstant).wide();
    key += fmt::format("\ninstant {}", *as_of.instant);
  }
  for (const auto& [property, value] : relation.properties)
    key += fmt::format("\n{}={}", property, value);
  std::shared_ptr<const Snapshot>& snapshot = analysis.snapshots[key];
  if (!snapshot) snapshot = open(as_of);
  return ScanSnapshot(analysis, snapshot, name, alias);
}

plan::NodePtr Sample(Analysis& analysis, const Source& source, const sql::TableSample& sample,
                     const Table& table) {
  if (sample.kind == sql::TableSample::Kind::kRows) {
    return plan::MakeNode(plan::Sort{.limit = sample.amount}, {source.plan}, source.plan->columns);
  }
  if (sample.kind != sql::TableSample::Kind::kBucket) {
    throw Error(ErrorCode::kUnsupported, "TABLESAMPLE by percent or size is not supported");
  }
  if (sample.bucket < 1 || sample.bucket > sample.buckets ||
      !std::in_range<int32_t>(sample.buckets)) {
    throw Error(ErrorCode::kSemantic, "There is no bucket {} out of {}", sample.bucket,
                sample.buckets);
  }
  Scope scope(source.columns, nullptr);
  TypedList keys = ExpressionAnalyzer(analysis, scope, {.name = "TABLESAMPLE"}).Analyze(sample.on);
  if (keys.empty()) {
    for (const std::string& name : table.storage.bucket_columns) {
      if (const auto* column = scope.Find("", "", name, {}))
        keys.push_back(plan::Reference(*column));
    }
  }
  if (keys.empty()) {
    throw Error(ErrorCode::kSemantic, "TABLESAMPLE needs ON, because the table is not bucketed");
  }
  const ExpressionBuilder& build = analysis.build();
  const auto integer = [](int64_t value) { return Build::Integer(value, TypeKind::kInt); };
  const Typed hash = build.CallFunction(
      Lookup(table.parameters, "bucketing_version") == "2" ? "murmur_hash" : "hash",
      std::move(keys));
  const Typed bucket = build.CallFunction(
      "%", {build.CallFunction("&", {hash, integer(std::numeric_limits<int32_t>::max())}),
            integer(sample.buckets)});
  return analysis.Filter(
      source.plan, build.Compare(plan::Comparison::kEqual, bucket, integer(sample.bucket - 1)));
}

}  // namespace

Source ScanSnapshot(Analysis& analysis, std::shared_ptr<const Snapshot> snapshot,
                    const std::string& name, const std::string& alias) {
  std::vector<plan::Column> columns;
  for (const Field& field : snapshot->schema()) {
    columns.push_back(analysis.NewColumn(field.type, ToLower(field.name)));
  }
  columns.push_back(analysis.NewColumn(TypeKind::kString, "input__file__name"));
  Source source = Name(
      plan::MakeNode(plan::Scan{name, std::move(snapshot)}, {}, std::move(columns)), alias, {});
  source.columns.back().visibility = NamedColumn::Visibility::kVirtual;
  return source;
}

std::string ResolveDatabase(const sql::TableName& name, const Environment& environment) {
  if (!name.catalog.empty() && name.catalog != "hive") {
    throw Error(ErrorCode::kDatabaseNotFound, "Unknown catalog '{}': the only one is 'hive'",
                name.catalog)
        .At(name.position);
  }
  if (name.database.empty()) return environment.database;
  const bool is_catalog =
      name.catalog.empty() && name.database == "hive" && !environment.catalog.FindDatabase("hive");
  return is_catalog ? "default" : name.database;
}

Table ResolveTable(const sql::TableName& name, const Environment& environment) {
  const std::string database = ResolveDatabase(name, environment);
  if (std::optional<Table> table = environment.catalog.FindTable(database, name.name)) {
    return std::move(*table);
  }
  Error error(ErrorCode::kTableNotFound, "Table not found '{}.{}'", database, name.name);
  if (environment.catalog.FindDatabase(database)) {
    error.Remedy(SuggestName(name.name, environment.catalog.ListTables(database)));
  } else {
    error.Remedy(fmt::format("There is no database '{}'. {}", database,
                             SuggestName(database, environment.catalog.ListDatabases())));
  }
  throw error.At(name.position);
}

Source AnalyzeTable(Analysis& analysis, const sql::TableRelation& relation) {
  const sql::TableName& name = relation.name;
  const bool by_path = !name.path.empty() && !name.database.empty();
  std::string alias = relation.alias;
  if (alias.empty()) alias = by_path ? ToLower(BaseName(name.path)) : name.name;
  const bool travels = relation.version_as_of || relation.timestamp_as_of;
  Table table;
  Source source;
  if (by_path) {
    source = Scan(analysis, relation, fmt::format("{}.`{}`", name.database, name.path), alias,
                  [&](const TimeTravel& as_of) {
                    return OpenPath(name.database, name.path, analysis.settings(), as_of);
                  });
  } else if (auto shared = name.database.empty() && !travels
                               ? FindWithQuery(analysis, name.name, alias)
                               : std::nullopt) {
    source = std::move(*shared);
  } else {
    table = ResolveTable(name, analysis.environment);
    analysis.tables.insert(table.QualifiedName());
    for (const auto& [key, value] : relation.properties) table.parameters[key] = value;
    if (table.kind == TableKind::kView && travels) {
      throw Error(ErrorCode::kSemantic, "AS OF cannot be used on the view {}",
                  table.QualifiedName());
    }
    source =
        table.kind == TableKind::kView
            ? ExpandView(analysis, table, alias)
            : Scan(analysis, relation, table.QualifiedName(), alias, [&](const TimeTravel& as_of) {
                return OpenTable(table, analysis.environment.catalog,
                                 analysis.environment.transaction, analysis.settings(), as_of);
              });
    for (NamedColumn& named : source.columns) {
      if (relation.alias.empty()) named.database = table.database;
      named.is_partition =
          table.kind != TableKind::kView && FindField(table.partition_columns, named.column.name);
    }
  }
  if (relation.sample) source.plan = Sample(analysis, source, *relation.sample, table);
  return source;
}

}  // namespace skep
