// OPTIMIZE, VACUUM and RESTORE.
#include <fmt/ranges.h>

#include <set>

#include "session/definitions.h"
#include "session/delta_tables.h"
#include "session/statements.h"
#include "session/write_target.h"
#include "sql/parse.h"
#include "tables/delta/action_json.h"
#include "tables/delta/optimize.h"
#include "tables/delta/owed_entry.h"
#include "tables/delta/restore.h"
#include "tables/delta/table_definition.h"
#include "tables/delta/vacuum.h"
#include "tables/hive/protected_folders.h"
#include "types/cast.h"

namespace skep {
namespace {

constexpr size_t kMostZOrderColumns = 8;
constexpr size_t kRankBits = 7;

Table ResolveWritable(const sql::TableName& name, std::string_view verb, const Context& context) {
  if (!name.path.empty()) ResolveWriteTarget(name, context.environment);  // refuses it
  return ResolveDeltaTable(name, verb, context);
}

std::vector<std::string> QuotedNames(std::span<const Field> columns) {
  std::vector<std::string> names = NamesOf(columns);
  for (std::string& name : names) name = sql::QuoteIdentifier(name);
  return names;
}

void RequirePartitionCondition(const sql::Expression& condition, const Table& table,
                               const Context& context) {
  try {
    AnalyzeExpressionType(condition, table.partition_columns, context.environment);
  } catch (Error& error) {
    if (error.code() == ErrorCode::kColumnNotFound)
      error.Remedy("The WHERE of OPTIMIZE takes only partition columns.");
    throw;
  }
}

std::function<bool(const Row&)> PartitionTest(const sql::Optimize& optimize, const Table& table,
                                              int64_t version, const Context& context) {
  if (!optimize.where) return nullptr;
  const std::string columns =
      fmt::format("{}", fmt::join(QuotedNames(table.partition_columns), ", "));
  const std::vector<Row> rows = context.Collect(AnalyzeOverVersion(
      fmt::format("SELECT DISTINCT {} FROM version", columns.empty() ? "1" : columns), table,
      version, optimize.where, context));
  if (columns.empty()) return [any = !rows.empty()](const Row& /*values*/) { return any; };
  return [wanted = std::set(rows.begin(), rows.end())](const Row& values) {
    return wanted.contains(values);
  };
}

// Sorts each partition by the interleaved bits of its rows' ranks in the columns.
std::string ZOrderQuery(const sql::Optimize& optimize, const Table& table, const Schema& columns) {
  const size_t count = optimize.zorder_by.size();
  if (count > kMostZOrderColumns) {
    throw Error(ErrorCode::kLimitExceeded, "ZORDER BY takes at most {} columns",
                kMostZOrderColumns);
  }
  std::vector<std::string> keys = QuotedNames(table.partition_columns);
  const std::string partition_by =
      keys.empty() ? "" : fmt::format("PARTITION BY {}", fmt::join(keys, ", "));
  std::vector<std::string> values = QuotedNames(columns);
  std::vector<std::string> ranked = values;
  std::vector<std::string> bits;
  for (size_t i = 0; i < count; ++i) {
    const sql::Identifier& name = optimize.zorder_by[i];
    const size_t column = ResolveColumn(columns, name);
    if (FindField(table.partition_columns, name.name) || columns[column].type.IsNested()) {
      throw Error(ErrorCode::kSemantic,
                  "ZORDER BY takes data columns of primitive types, and {} is not one", name.name)
          .At(name.position);
    }
    ranked.push_back(
        fmt::format("CAST(percent_rank() OVER ({} ORDER BY {}) * {} AS BIGINT) AS `z rank {}`",
                    partition_by, values[column], (1 << kRankBits) - 1, i));
    for (size_t bit = 0; bit < kRankBits; ++bit) {
      bits.push_back(
          fmt::format("shiftleft(`z rank {}` & {}, {})", i, 1 << bit, bit * (count - 1) + i));
    }
  }
  if (count > 1) keys.push_back(fmt::format("{}", fmt::join(bits, " + ")));
  keys.push_back(sql::QuoteIdentifier(optimize.zorder_by[0].name));
  return fmt::format("SELECT {} FROM (SELECT {} FROM version) ranked ORDER BY {}",
                     fmt::join(values, ", "), fmt::join(count > 1 ? ranked : values, ", "),
                     fmt::join(keys, ", "));
}

TimeTravel TargetOf(const sql::TableRelation& table, const Context& context) {
  const sql::Expression& expression =
      table.version_as_of ? *table.version_as_of : *table.timestamp_as_of;
  const Type type = table.version_as_of ? TypeKind::kBigInt : TypeKind::kInstant;
  const Argument given = EvaluateConstant(expression, context.environment);
  const Value value =
      given.constant && CanCast(given.type, type)
          ? CastValue(*given.constant, given.type, type, TimeZone::OfSession(context.settings))
          : Value();
  if (value.IsNull()) {
    throw Error(ErrorCode::kSemantic, "AS OF needs a constant {}", type).At(expression.position);
  }
  return table.version_as_of ? TimeTravel{.version = value.integer()}
                             : TimeTravel{.instant = value.wide()};
}

}  // namespace

void Run(const sql::Optimize& optimize, Context& context) {
  const Table declared = ResolveWritable(optimize.table, "OPTIMIZE", context);
  RequireReadableFiles(declared, context.environment);
  delta::Revision revision(delta::LoadWritable(declared, context.settings), context.settings);
  const delta::TableVersion& base = revision.base();
  const Table table = delta::WithColumnsOf(base.schema, declared);
  if (optimize.where) RequirePartitionCondition(*optimize.where, table, context);
  Engine& engine = context.session.engine;
  const auto check = [&] { engine.ThrowIfCancelled(); };
  if (optimize.zorder_by.empty()) {
    delta::JoinSmallFiles(PartitionTest(optimize, table, base.number, context), revision, check);
  } else {
    delta::NewFiles files(revision, delta::NewFiles::Kind::kRearranged);
    const AnalyzedQuery sorted =
        AnalyzeOverVersion(ZOrderQuery(optimize, table, base.schema.columns), table, base.number,
                           optimize.where, context);
    engine.Write(*sorted.plan, context.settings, [&] { return files.NewWriter(); });
    delta::ReplacePartitions(files, revision, check);
  }
  revision.Describe("OPTIMIZE", {{"zOrderBy", delta::ListJson(NamesOf(optimize.zorder_by))}});
  revision.Commit(check);
  WarnOf(revision, context);
}

void Run(const sql::Vacuum& vacuum, Context& context) {
  const Table table = ResolveWritable(vacuum.table, "VACUUM", context);
  const auto version = delta::LoadWritable(table, context.settings);
  delta::VacuumRequest request{.dry_run = vacuum.dry_run,
                               .check = [&] { context.session.engine.ThrowIfCancelled(); }};
  if (vacuum.retain_hours) {
    constexpr double kMillisPerHour = 3'600'000;
    constexpr double kForever = 1e18;
    const double hours = EvaluateConstant(*vacuum.retain_hours, context.environment)
                             .constant.value_or(Value())
                             .real();
    request.retention_millis = static_cast<int64_t>(std::min(hours * kMillisPerHour, kForever));
  }
  for (LocationUse& use : UsesOf(version->root, context.catalog))
    request.spared.push_back(std::move(use.location));
  const std::vector<std::string> paths = delta::Vacuum(*version, request, context.settings);
  if (vacuum.dry_run) context.ReturnLines("path", paths);
}

void Run(const sql::Restore& restore, Context& context) {
  const Table table = ResolveWritable(restore.table.name, "RESTORE", context);
  delta::Revision revision(delta::LoadWritable(table, context.settings), context.settings);
  const auto earlier =
      delta::LoadVersion(revision.base().root, context.settings, TargetOf(restore.table, context));
  const std::function<void()> check = delta::PrepareRestore(*earlier, revision);
  CommitDefinition(revision, table, {}, context, [&] {
    revision.Commit(check);
    if (revision.actions().metadata) delta::StoreEntry(table, context.catalog, context.settings);
  });
  WarnOf(revision, context);
}

}  // namespace skep
