// Shapes a query's rows into the rows of a table.
#include <algorithm>

#include "analyzer/clauses.h"
#include "analyzer/field_names.h"
#include "analyzer/row_shaper.h"

namespace skep {
namespace {

// By column: the value that the PARTITION clause gives it, or null.
TypedList StaticValues(const InsertTarget& target) {
  const RowRules& rules = target.rules;
  TypedList values(rules.columns.size());
  for (size_t i = 0; i < target.partition_values.size(); ++i) {
    const std::optional<Value>& value = target.partition_values[i];
    const std::optional<size_t> column =
        FindField(rules.columns, rules.table.partition_columns[i].name);
    if (value && column) values[*column] = plan::Constant(*value, rules.columns[*column].type);
  }
  return values;
}

// The table's columns that the query's outputs go to, in their order.
std::vector<size_t> FilledColumns(const RowShaper& shaper, const InsertTarget& target,
                                  const TypedList& static_values) {
  std::vector<size_t> filled = shaper.Find(target.columns);
  for (size_t i = 0; i < filled.size(); ++i) {
    if (static_values[filled[i]]) {
      throw Error(ErrorCode::kDuplicateColumn, "The column '{}' is given twice",
                  target.columns[i].name)
          .At(target.columns[i].position);
    }
  }
  for (size_t column = 0; target.columns.empty() && column < static_values.size(); ++column) {
    if (!static_values[column]) filled.push_back(column);
  }
  return filled;
}

}  // namespace

Block AnalyzeInsertBlock(Analysis& analysis, const sql::Query& query, const InsertTarget& target) {
  const RowShaper shaper(analysis, target.rules);
  TypedList values = StaticValues(target);
  const std::vector<size_t> filled = FilledColumns(shaper, target, values);
  InsertSlots slots{.default_of = [&](size_t slot) { return shaper.DefaultOf(filled[slot]); }};
  for (const size_t column : filled) slots.types.push_back(shaper.columns()[column].type);
  const plan::NodePtr rows = AnalyzeQueryBlock(analysis, query, nullptr, &slots).plan;
  if (rows->columns.size() != filled.size()) {
    throw Error(ErrorCode::kInsertMismatch,
                "Cannot insert into {}: it takes {} columns here, but the query has {}",
                target.rules.table.QualifiedName(), filled.size(), rows->columns.size())
        .At(query.position);
  }
  const bool checks_names = analysis.settings().GetBool(kCheckFieldNames, false);
  for (size_t slot = 0; slot < filled.size(); ++slot) {
    const Field& column = shaper.columns()[filled[slot]];
    if (checks_names) RequireSameFieldNames(rows->columns[slot].type, column.type, column.name);
    values[filled[slot]] = shaper.Convert(plan::Reference(rows->columns[slot]), filled[slot]);
  }
  const TypedList given = values;
  std::vector<std::string> names;
  for (size_t column = 0; column < values.size(); ++column) {
    if (!values[column]) values[column] = shaper.DefaultOf(column);
    names.push_back(shaper.columns()[column].name);
  }
  const auto is_given = [&](size_t column) {
    return ExpressionBuilder::Boolean(given[column] != nullptr);
  };
  return {shaper.Finish(analysis.Project(rows, std::move(values), names), is_given,
                        ExpressionBuilder::Boolean(true)),
          names};
}

}  // namespace skep
