#include "analyzer/analyzer.h"

#include "analyzer/clauses.h"
#include "analyzer/expression_analyzer.h"
#include "analyzer/open_ahead.h"
#include "analyzer/row_change.h"
#include "analyzer/strict_checks.h"
#include "common/key_source.h"
#include "tables/delta/delta_snapshot.h"

namespace skep {
namespace {

AnalyzedQuery Publish(const Analysis& analysis, Block block) {
  AnalyzedQuery query{.plan = std::move(block.plan),
                      .tables = {analysis.tables.begin(), analysis.tables.end()}};
  std::ranges::copy(analysis.unqualified_tables, std::back_inserter(query.unqualified_tables));
  const bool qualify = analysis.settings().GetBool("hive.resultset.use.unique.column.names", true);
  for (const plan::Column& column : query.plan->columns) {
    query.columns.push_back(
        {column.name, qualify ? block.labels[query.columns.size()] : column.name, column.type});
  }
  return query;
}

bool IsFetch(const sql::Query& query, const Settings& settings) {
  const auto* select = std::get_if<sql::Select>(&query.body);
  return select != nullptr && select->from &&
         std::holds_alternative<sql::TableRelation>(select->from->node) && !select->distinct &&
         !select->group_by && query.order_by.empty() && query.sort_by.empty() &&
         query.cluster_by.empty() && query.distribute_by.empty() &&
         settings.GetString("hive.fetch.task.conversion", "more") != "none";
}

// Hive gives a write to a table that is not transactional the id 0.
std::shared_ptr<KeySource> KeysOf(const RowRules& rules) {
  return rules.keys || IsDeltaTable(rules.table) ? rules.keys : std::make_shared<KeySource>(0);
}

}  // namespace

AnalyzedQuery AnalyzeQuery(const sql::Query& query, const Environment& environment) {
  Analysis analysis(environment);
  analysis.is_fetch = IsFetch(query, environment.settings);
  OpenRemoteTables(analysis, query);
  Block block = AnalyzeQueryBlock(analysis, query, nullptr);
  RunStrictChecks(query, *block.plan, environment.settings);
  return Publish(analysis, std::move(block));
}

AnalyzedQuery AnalyzeInsert(const sql::Query& query, const InsertTarget& target,
                            const Environment& environment) {
  Analysis analysis(environment, KeysOf(target.rules));
  OpenRemoteTables(analysis, query);
  Block block = AnalyzeInsertBlock(analysis, query, target);
  RunStrictChecks(query, *block.plan, environment.settings);
  return Publish(analysis, std::move(block));
}

AnalyzedQuery AnalyzeRowChange(const sql::RowChange& change, const RowRules& rules,
                               const std::shared_ptr<const Snapshot>& target,
                               const Environment& environment) {
  Analysis analysis(environment, rules.keys);
  return {.plan = PlanRowChange(analysis, change, rules, target)};
}

Type AnalyzeExpressionType(const sql::Expression& expression, const Schema& columns,
                           const Environment& environment) {
  Analysis analysis(environment);
  TypedList values;
  for (const Field& column : columns) {
    values.push_back(plan::Reference(analysis.NewColumn(column.type, column.name)));
  }
  return AnalyzeOver(analysis, expression, "this expression", columns, values)->type;
}

Argument EvaluateConstant(const sql::Expression& expression, const Environment& environment) {
  Analysis analysis(environment);
  const Typed value = AnalyzeOver(analysis, expression, "a constant", {}, {});
  if (!value->IsConstant()) {
    throw Error(ErrorCode::kSemantic, "This expression is not a constant").At(expression.position);
  }
  return {value->type, value->value};
}

}  // namespace skep
