#include <algorithm>

#include "analyzer/clauses.h"
#include "analyzer/expression_analyzer.h"
#include "functions/intrinsics.h"
#include "sql/parse.h"

namespace skep {
namespace {

using Build = ExpressionBuilder;

// Shapes a query's rows into the rows of a table.
class InsertAnalyzer {
 public:
  InsertAnalyzer(Analysis& analysis, const InsertTarget& target)
      : analysis_(analysis),
        target_(target),
        table_(target.rules.table),
        fields_(target.rules.columns) {}

  Block Analyze(const sql::Query& query) {
    const std::vector<size_t> filled = FilledColumns();
    InsertSlots slots{.default_of = [&](size_t slot) { return DefaultOf(filled[slot]); }};
    for (const size_t column : filled) slots.types.push_back(fields_[column].type);
    plan::NodePtr rows = AnalyzeQueryBlock(analysis_, query, nullptr, &slots).plan;
    if (rows->columns.size() != filled.size()) {
      throw Error(ErrorCode::kInsertMismatch,
                  "Cannot insert into {}: it takes {} columns here, but the query has {}",
                  table_.QualifiedName(), filled.size(), rows->columns.size())
          .At(query.position);
    }
    TypedList values(fields_.size());
    std::vector<std::string> names;
    for (size_t slot = 0; slot < filled.size(); ++slot) {
      values[filled[slot]] = Convert(plan::Reference(rows->columns[slot]), filled[slot]);
    }
    for (size_t column = 0; column < fields_.size(); ++column) {
      if (const Value* value = StaticValue(column)) {
        values[column] = plan::Constant(*value, fields_[column].type);
      } else if (!values[column]) {
        values[column] = DefaultOf(column);
      }
      names.push_back(fields_[column].name);
    }
    return {Sort(Enforce(analysis_.Project(rows, std::move(values), names))), names};
  }

 private:
  const Value* StaticValue(size_t column) const {
    const size_t data_columns = table_.storage.columns.size();
    if (column < data_columns || column - data_columns >= target_.partition_values.size())
      return nullptr;
    const std::optional<Value>& value = target_.partition_values[column - data_columns];
    return value ? &*value : nullptr;
  }

  // The table's columns that the query's outputs go to, in their order.
  std::vector<size_t> FilledColumns() const {
    std::vector<size_t> filled;
    const auto has = [&](size_t column) {
      return std::ranges::find(filled, column) != filled.end();
    };
    for (const sql::Identifier& name : target_.columns) {
      const std::optional<size_t> column = FindField(fields_, name.name);
      if (!column) {
        std::vector<std::string> names;
        for (const Field& field : fields_) names.push_back(field.name);
        throw Error(ErrorCode::kColumnNotFound, "There is no column '{}' in {}", name.name,
                    table_.QualifiedName())
            .At(name.position)
            .Remedy(SuggestName(name.name, names));
      }
      if (has(*column) || StaticValue(*column) != nullptr) {
        throw Error(ErrorCode::kDuplicateColumn, "The column '{}' is given twice", name.name)
            .At(name.position);
      }
      filled.push_back(*column);
    }
    for (size_t column = 0; column < fields_.size(); ++column) {
      if (target_.columns.empty() && StaticValue(column) == nullptr) filled.push_back(column);
    }
    return filled;
  }

  Typed Convert(const Typed& value, size_t column) const {
    try {
      return analysis_.build().Cast(value, fields_[column].type);
    } catch (const Error& error) {
      throw Error(ErrorCode::kInsertMismatch, "Cannot insert into {}.{}: {}",
                  table_.QualifiedName(), fields_[column].name, error.what());
    }
  }

  Typed Stored(const Constraint& constraint, const TypedList& row) const {
    const Expansion expansion(analysis_, "constraint " + constraint.name);
    try {
      return AnalyzeOver(analysis_, *sql::ParseExpression(constraint.expression), "a constraint",
                         std::span(fields_).first(row.size()), row);
    } catch (const Error& error) {
      throw expansion.Relocate(error);
    }
  }

  Typed DefaultOf(size_t column) const {
    for (const Constraint& constraint : table_.constraints) {
      if (constraint.kind == Constraint::Kind::kDefault && constraint.enabled &&
          constraint.columns == std::vector{fields_[column].name}) {
        return Convert(Stored(constraint, {}), column);
      }
    }
    return Build::Null(fields_[column].type);
  }

  plan::NodePtr Enforce(plan::NodePtr rows) const {
    if (!analysis_.settings().GetBool("hive.constraint.notnull.enforce", true)) return rows;
    const TypedList row = References(rows->columns);
    TypedList checks;
    const auto require = [&](const Typed& condition, const std::string& message) {
      checks.push_back(Build::Apply(
          message, BindAssertion({ErrorCode::kConstraintViolated, "{}", message}), {condition}));
    };
    for (const Constraint& constraint : table_.constraints) {
      if (!constraint.enabled) continue;
      if (constraint.kind == Constraint::Kind::kCheck) {
        // Only false breaks a CHECK; NULL does not.
        const ExpressionBuilder& build = analysis_.build();
        require(build.Coalesce({build.ToBoolean(Stored(constraint, row)), Build::Boolean(true)}),
                fmt::format("A row breaks the constraint CHECK ({}) of {}", constraint.expression,
                            table_.QualifiedName()));
      } else if (constraint.kind == Constraint::Kind::kNotNull) {
        for (const std::string& name : constraint.columns) {
          if (const std::optional<size_t> column = FindField(fields_, name)) {
            require(Build::Not(Build::IsNull(row[*column])),
                    fmt::format("A row has NULL in {}.{}, which is NOT NULL",
                                table_.QualifiedName(), name));
          }
        }
      }
    }
    return checks.empty() ? rows : analysis_.Filter(rows, Build::And(checks));
  }

  // Hive sorts a bucket with NULL lowest, whatever hive.default.nulls.last says.
  plan::NodePtr Sort(plan::NodePtr rows) const {
    plan::Sort sort;
    for (const SortColumn& key : table_.storage.sort_columns) {
      if (const std::optional<size_t> column = FindField(fields_, key.name)) {
        sort.keys.push_back(
            {plan::Reference(rows->columns[*column]), !key.ascending, key.ascending});
      }
    }
    return sort.keys.empty() ? rows : plan::MakeNode(std::move(sort), {rows}, rows->columns);
  }

  Analysis& analysis_;
  const InsertTarget& target_;
  const Table& table_;
  Schema fields_;  // the data columns, then the partition columns
};

}  // namespace

Block AnalyzeInsertBlock(Analysis& analysis, const sql::Query& query, const InsertTarget& target) {
  return InsertAnalyzer(analysis, target).Analyze(query);
}

}  // namespace skep
