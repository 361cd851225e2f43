#include <algorithm>
#include <array>
#include <set>

#include "analyzer/clauses.h"
#include "analyzer/expression_analyzer.h"
#include "analyzer/match_path.h"
#include "analyzer/shared_source.h"

namespace skep {
namespace {

using JoinKind = plan::Join::Kind;
using Visibility = NamedColumn::Visibility;

void CheckAliasesDiffer(const Source& left, std::span<const NamedColumn> right) {
  std::set<std::pair<std::string_view, std::string_view>> aliases;
  for (const NamedColumn& named : left.columns) aliases.emplace(named.database, named.table);
  for (const NamedColumn& named : right) {
    if (!named.table.empty() && aliases.contains({named.database, named.table})) {
      throw Error(ErrorCode::kAmbiguousTable, "Ambiguous table alias '{}'", named.table)
          .Remedy("Give each use of the table its own alias.");
    }
  }
}

// Finds a USING column on one side, which then answers only to its qualified name.
Typed TakeUsingColumn(Source& side, const sql::Identifier& name) {
  Scope scope(side.columns, nullptr);
  const plan::Column* column = scope.Find("", "", name.name, name.position);
  if (column == nullptr) {
    throw Error(ErrorCode::kColumnNotFound,
                "The USING column '{}' is not on both sides of the join", name.name)
        .At(name.position);
  }
  for (NamedColumn& named : side.columns) {
    if (named.column.id == column->id) named.visibility = Visibility::kQualified;
  }
  return plan::Reference(*column);
}

Source AnalyzeJoin(Analysis& analysis, const sql::JoinRelation& join, Scope* outer) {
  constexpr std::array kKinds = {JoinKind::kInner, JoinKind::kInner, JoinKind::kLeft,
                                 JoinKind::kRight, JoinKind::kFull,  JoinKind::kSemi,
                                 JoinKind::kAnti};
  const JoinKind kind = kKinds.at(static_cast<size_t>(join.kind));
  const ExpressionBuilder& build = analysis.build();
  Source left = AnalyzeFrom(analysis, *join.left, outer);
  Source right = AnalyzeFrom(analysis, *join.right, outer);
  CheckAliasesDiffer(left, right.columns);
  const std::vector<NamedColumn> left_columns = left.columns;

  TypedList conditions;
  TypedList merged;
  std::vector<std::string> merged_names;
  for (const sql::Identifier& name : join.using_columns) {
    const Typed a = TakeUsingColumn(left, name);
    const Typed b = TakeUsingColumn(right, name);
    conditions.push_back(build.Compare(plan::Comparison::kEqual, a, b));
    merged.push_back(kind == JoinKind::kFull    ? build.Coalesce({a, b})
                     : kind == JoinKind::kRight ? b
                                                : a);
    merged_names.push_back(name.name);
  }
  Source result{.columns = std::move(left.columns)};
  result.columns.insert(result.columns.end(), right.columns.begin(), right.columns.end());
  if (join.condition) {
    Scope scope(result.columns, outer);
    conditions.push_back(
        ExpressionAnalyzer(analysis, scope, {.name = "ON"}).Condition(*join.condition));
  }

  const bool keeps_right = kind != JoinKind::kSemi && kind != JoinKind::kAnti;
  std::vector<plan::Column> columns = left.plan->columns;
  if (keeps_right)
    columns.insert(columns.end(), right.plan->columns.begin(), right.plan->columns.end());
  result.plan = plan::MakeNode(
      plan::Join{kind, conditions.empty() ? nullptr : ExpressionBuilder::And(conditions)},
      {left.plan, right.plan}, std::move(columns));
  if (!keeps_right) return {result.plan, left_columns};
  if (!merged.empty()) {
    result.plan = analysis.Extend(result.plan, merged, merged_names);
    auto at = result.columns.begin();
    for (const plan::Column& column : std::span(result.plan->columns).last(merged.size())) {
      at = result.columns.insert(at, {.column = column}) + 1;
    }
  }
  return result;
}

Source AnalyzeLateralView(Analysis& analysis, const sql::LateralViewRelation& view, Scope* outer) {
  Source source = view.input ? AnalyzeFrom(analysis, *view.input, outer) : OneRow();
  Scope scope(source.columns, outer);
  const Typed rows =
      ExpressionAnalyzer(analysis, scope, {.name = "LATERAL VIEW"}).Generator(*view.call);
  const size_t input_width = source.plan->columns.size();
  source.plan = Generate(analysis, source.plan, rows, view.outer, view.columns);
  std::vector<NamedColumn> added;
  for (const plan::Column& column : std::span(source.plan->columns).subspan(input_width)) {
    added.push_back({.table = view.alias, .column = column});
  }
  source.columns.insert(source.columns.end(), added.begin(), added.end());
  return source;
}

Source AnalyzeRelation(Analysis& analysis, const sql::Relation& relation, Scope* outer) {
  try {
    if (const auto* table = std::get_if<sql::TableRelation>(&relation.node)) {
      return AnalyzeTable(analysis, *table);
    }
    if (const auto* subquery = std::get_if<sql::SubqueryRelation>(&relation.node)) {
      return Name(AnalyzeQueryBlock(analysis, *subquery->query, outer).plan, subquery->alias,
                  subquery->columns);
    }
    if (const auto* join = std::get_if<sql::JoinRelation>(&relation.node)) {
      return AnalyzeJoin(analysis, *join, outer);
    }
    if (const auto* call = std::get_if<sql::FunctionRelation>(&relation.node)) {
      return AnalyzeTableFunction(analysis, *call);
    }
    return AnalyzeLateralView(analysis, std::get<sql::LateralViewRelation>(relation.node), outer);
  } catch (Error& error) {
    error.At(relation.position);
    throw;
  }
}

}  // namespace

Source OneRow() { return {plan::MakeNode(plan::Values{.rows = {{}}}, {}, {})}; }

Source AnalyzeFrom(Analysis& analysis, const sql::Relation& relation, Scope* outer) {
  const SharedSource* shared = SharedSource::Find(analysis.environment, relation);
  if (shared == nullptr) return AnalyzeRelation(analysis, relation, outer);
  return shared->Read(analysis, [&] { return AnalyzeRelation(analysis, relation, outer); });
}

}  // namespace skep
