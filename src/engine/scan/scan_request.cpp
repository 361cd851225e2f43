#include "engine/scan/scan_request.h"

#include <duckdb/common/column_index.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/table_filter_functions.hpp>
#include <duckdb/planner/table_filter_set.hpp>

#include "engine/scan/predicate_extraction.h"

namespace skep {
namespace {

using duckdb::BoundComparisonExpression;
using duckdb::BoundConjunctionExpression;
using duckdb::Expression;
using duckdb::ExpressionType;
using Owned = duckdb::unique_ptr<Expression>;

std::vector<FieldUse> FieldUses(const duckdb::ColumnIndex& index, const Type& type) {
  std::vector<FieldUse> uses;
  if (!type.Is(TypeKind::kStruct)) return uses;
  for (const duckdb::ColumnIndex& child : index.GetChildIndexes()) {
    const size_t field = child.GetPrimaryIndex();
    uses.push_back({field, FieldUses(child, type.child(field))});
  }
  return uses;
}

// Leaves out the parts that are only for skipping by statistics.
void AddConjuncts(const Expression& condition, std::vector<Owned>& parts) {
  if (condition.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
    for (const Owned& child : condition.Cast<BoundConjunctionExpression>().GetChildren()) {
      AddConjuncts(*child, parts);
    }
    return;
  }
  if (condition.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
    using Between = duckdb::BoundBetweenExpression;
    const auto& call = condition.Cast<duckdb::BoundFunctionExpression>();
    if (call.Function().GetName() == duckdb::OptionalFilterScalarFun::NAME) return;
    if (call.GetExpressionType() == ExpressionType::COMPARE_BETWEEN &&
        Between::Input(call).GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF) {
      parts.push_back(BoundComparisonExpression::Create(Between::LowerComparisonType(call),
                                                        Between::Input(call).Copy(),
                                                        Between::LowerBound(call).Copy()));
      parts.push_back(BoundComparisonExpression::Create(Between::UpperComparisonType(call),
                                                        Between::Input(call).Copy(),
                                                        Between::UpperBound(call).Copy()));
      return;
    }
  }
  parts.push_back(condition.Copy());
}

// Makes the tests. The bounds on one column become one test, and all else a test of its own.
class Tests {
 public:
  // `place` gives the scan's column for a reference.
  void Add(const Expression& condition, const std::function<size_t(size_t)>& place) {
    std::vector<Owned> parts;
    AddConjuncts(condition, parts);
    for (Owned& part : parts) {
      std::vector<size_t> columns;
      duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundReferenceExpression>(
          part, [&](const auto& reference, Owned& slot) {
            const size_t column = place(reference.Index());
            const size_t position = std::ranges::find(columns, column) - columns.begin();
            if (position == columns.size()) columns.push_back(column);
            slot = duckdb::make_uniq<duckdb::BoundReferenceExpression>(reference.GetReturnType(),
                                                                       position);
          });
      if (columns.size() == 1 && IsBound(*part)) {
        Owned& bounds = bounds_[columns[0]];
        bounds = bounds ? duckdb::make_uniq<BoundConjunctionExpression>(
                              ExpressionType::CONJUNCTION_AND, std::move(bounds), std::move(part))
                        : std::move(part);
      } else {
        others_.push_back({std::move(columns), ScanScope::Condition(part.release())});
      }
    }
  }

  std::vector<RowTest> Finish() && {
    std::vector<RowTest> tests;
    for (auto& [column, bounds] : bounds_) {
      tests.push_back({{column}, ScanScope::Condition(bounds.release())});
    }
    std::ranges::move(others_, std::back_inserter(tests));
    return tests;
  }

 private:
  static bool IsBound(const Expression& part) {
    return BoundComparisonExpression::IsComparison(part) &&
           std::ranges::none_of(part.Cast<duckdb::BoundFunctionExpression>().GetChildren(),
                                [](const Owned& side) {
                                  const auto kind = side->GetExpressionClass();
                                  return kind != duckdb::ExpressionClass::BOUND_REF &&
                                         kind != duckdb::ExpressionClass::BOUND_CONSTANT;
                                });
  }

  std::map<size_t, Owned> bounds_;
  std::vector<RowTest> others_;
};

}  // namespace

ScanRequest::ScanRequest(const ScanScope& scope, std::span<const duckdb::ColumnIndex> indexes,
                         const duckdb::TableFilterSet* filters, std::span<const RowTest> sieves,
                         std::span<const size_t> to_take) {
  const TableSource& table = *scope.table();
  for (const duckdb::ColumnIndex& index : indexes) {
    // count(*) asks for a column that stands for none; the file's name costs as little.
    const size_t column = index.IsVirtualColumn() ? table.PositionOf(plan::VirtualColumn::kFileName)
                                                  : index.GetPrimaryIndex();
    columns.push_back({column, FieldUses(index, table.columns()[column].type)});
  }
  constexpr size_t kNowhere = SIZE_MAX;
  std::vector<size_t> places(table.columns().size(), kNowhere);
  for (size_t i = columns.size(); i-- > 0;) places[columns[i].column] = i;
  const auto place = [&](size_t column) {
    if (places[column] == kNowhere) {
      places[column] = columns.size();
      columns.push_back({column});
    }
    return places[column];
  };
  std::ranges::transform(to_take, std::back_inserter(taken), place);
  const auto restrict = [&](ScanColumn& column, const Expression& condition) {
    column.predicate =
        column.predicate.And(ExtractPredicate(condition, table.columns()[column.column].type));
  };
  Tests made;
  for (const ScanScope::Condition& condition : scope.conditions()) {
    if (!scope.TestsRowsBy(*condition)) continue;
    made.Add(*condition, place);
    if (const std::set<size_t> used = ColumnsOf(*condition); used.size() == 1) {
      restrict(columns[place(*used.begin())], *condition);
    }
  }
  if (filters != nullptr) {
    for (const auto& entry : *filters) {
      const Expression& condition = *entry.Filter().Cast<duckdb::ExpressionFilter>().expr;
      made.Add(condition, [&](size_t /*reference*/) { return entry.GetIndex(); });
      restrict(columns[entry.GetIndex()], condition);
    }
  }
  tests = std::move(made).Finish();
  for (const RowTest& sieve : sieves) {
    std::vector<size_t>& keys = tests.emplace_back(sieve).columns;
    std::ranges::transform(keys, keys.begin(), place);
  }
}

}  // namespace skep
