#include "analyzer/row_shaper.h"

#include <algorithm>

#include "analyzer/expression_analyzer.h"
#include "functions/recipe.h"
#include "sql/parse.h"

namespace skep {

using Build = ExpressionBuilder;

std::vector<size_t> RowShaper::Find(std::span<const sql::Identifier> names) const {
  std::vector<size_t> found;
  for (const sql::Identifier& name : names) {
    const std::optional<size_t> column = FindField(columns(), name.name);
    if (!column) {
      std::vector<std::string> known;
      for (const Field& field : columns()) known.push_back(field.name);
      throw Error(ErrorCode::kColumnNotFound, "There is no column '{}' in {}", name.name,
                  rules_.table.QualifiedName())
          .At(name.position)
          .Remedy(SuggestName(name.name, known));
    }
    if (std::ranges::find(found, *column) != found.end()) {
      throw Error(ErrorCode::kDuplicateColumn, "The column '{}' is given twice", name.name)
          .At(name.position);
    }
    found.push_back(*column);
  }
  return found;
}

Typed RowShaper::Convert(const Typed& value, size_t column) const {
  try {
    return analysis_.build().Cast(value, columns()[column].type);
  } catch (const Error& error) {
    throw Error(ErrorCode::kInsertMismatch, "Cannot insert into {}.{}: {}",
                rules_.table.QualifiedName(), columns()[column].name, error.what());
  }
}

Typed RowShaper::Stored(const std::string& what, const std::string& text,
                        const TypedList& row) const {
  const Expansion expansion(analysis_, what);
  try {
    return AnalyzeOver(analysis_, *sql::ParseExpression(text), "a constraint",
                       std::span(columns()).first(std::min(row.size(), columns().size())), row);
  } catch (const Error& error) {
    throw expansion.Relocate(error);
  }
}

Typed RowShaper::DefaultOf(size_t column) const {
  for (const Constraint& constraint : rules_.table.constraints) {
    if (constraint.kind == Constraint::Kind::kDefault && constraint.enabled &&
        constraint.columns == std::vector{columns()[column].name}) {
      return Convert(Stored("constraint " + constraint.name, constraint.expression, {}), column);
    }
  }
  return Build::Null(columns()[column].type);
}

bool RowShaper::IsGenerated(size_t column) const {
  return rules_.generated.contains(columns()[column].name);
}

Typed RowShaper::Generate(size_t column, const TypedList& row) const {
  const std::string& name = columns()[column].name;
  return Convert(Stored("generated column " + name, rules_.generated.at(name), row), column);
}

std::vector<RowShaper::Requirement> RowShaper::Constraints(const TypedList& row) const {
  std::vector<Requirement> requirements;
  if (!rules_.always_enforced &&
      !analysis_.settings().GetBool("hive.constraint.notnull.enforce", true)) {
    return requirements;
  }
  const ExpressionBuilder& build = analysis_.build();
  const std::string table = rules_.table.QualifiedName();
  for (const Constraint& constraint : rules_.table.constraints) {
    if (!constraint.enabled) continue;
    if (constraint.kind == Constraint::Kind::kCheck) {
      // Only false breaks a CHECK; NULL does not.
      const Typed holds = Stored("constraint " + constraint.name, constraint.expression, row);
      requirements.push_back({build.Coalesce({build.ToBoolean(holds), Build::Boolean(true)}),
                              fmt::format("A row breaks the constraint CHECK ({}) of {}",
                                          constraint.expression, table)});
    } else if (constraint.kind == Constraint::Kind::kNotNull) {
      for (const std::string& name : constraint.columns) {
        if (const std::optional<size_t> column = FindField(columns(), name)) {
          requirements.push_back(
              {Build::Not(Build::IsNull(row[*column])),
               fmt::format("A row has NULL in {}.{}, which is NOT NULL", table, name)});
        }
      }
    }
  }
  return requirements;
}

plan::NodePtr RowShaper::Finish(plan::NodePtr rows, const std::function<Typed(size_t)>& is_given,
                                const Typed& is_written) const {
  const ExpressionBuilder& build = analysis_.build();
  const TypedList given = References(rows->columns);
  TypedList row = given;
  std::vector<Requirement> requirements;
  for (size_t column = 0; column < columns().size(); ++column) {
    if (!IsGenerated(column)) continue;
    row[column] = Generate(column, given);
    const std::string& name = columns()[column].name;
    requirements.push_back(
        {Build::Or({Build::Not(is_given(column)),
                    build.Compare(plan::Comparison::kNullSafeEqual, given[column], row[column])}),
         fmt::format(
             "A row's value of {}.{} is not that of the expression which generates that column",
             rules_.table.QualifiedName(), name)});
  }
  std::ranges::move(Constraints(row), std::back_inserter(requirements));

  TypedList checks;
  for (const auto& [condition, failure] : requirements) {
    Binding assertion = Bind(Recipe::OfAssertion({ErrorCode::kConstraintViolated, "{}", failure}));
    // Or else it could be run early, on rows that a join or a filter then drops.
    assertion.deterministic = false;
    checks.push_back(Build::Apply(failure, assertion,
                                  {build.Case({is_written, condition, Build::Boolean(true)})}));
  }
  if (!checks.empty()) rows = analysis_.Filter(rows, Build::And(checks));
  if (row != given) {
    std::vector<std::string> names;
    for (const plan::Column& column : rows->columns) names.push_back(column.name);
    rows = analysis_.Project(rows, std::move(row), names);
  }
  return Sort(std::move(rows));
}

// Hive sorts a bucket with NULL lowest, whatever hive.default.nulls.last says.
plan::NodePtr RowShaper::Sort(plan::NodePtr rows) const {
  plan::Sort sort;
  for (const SortColumn& key : rules_.table.storage.sort_columns) {
    if (const std::optional<size_t> column = FindField(columns(), key.name)) {
      sort.keys.push_back({plan::Reference(rows->columns[*column]), !key.ascending, key.ascending});
    }
  }
  return sort.keys.empty() ? rows : plan::MakeNode(std::move(sort), {rows}, rows->columns);
}

}  // namespace skep
