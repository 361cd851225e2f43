#include <algorithm>
#include <array>
#include <set>

#include "analyzer/clauses.h"
#include "analyzer/expression_analyzer.h"
#include "types/coercion.h"

namespace skep {
namespace {

void CheckWidth(size_t width, size_t first_width, std::string_view what, SourcePosition position) {
  if (width != first_width) {
    throw Error(ErrorCode::kSemantic, "This {} has {} columns, but the first has {}", what, width,
                first_width)
        .At(position);
  }
}

void Widen(Type& type, const Type& other, std::optional<Type> (*common)(const Type&, const Type&),
           size_t column, SourcePosition position) {
  const std::optional<Type> widened = common(type, other);
  if (!widened) {
    throw Error(ErrorCode::kSemantic, "Column {} has the types {} and {}, which do not combine",
                column + 1, type, other)
        .At(position)
        .Remedy("Cast one of them.");
  }
  type = *widened;
}

plan::NodePtr AnalyzeSetOperation(Analysis& analysis, const sql::SetOperation& operation,
                                  Scope* outer) {
  std::vector<plan::NodePtr> inputs;
  std::vector<Type> types;
  for (const sql::QueryPtr& query : operation.inputs) {
    inputs.push_back(AnalyzeQueryBlock(analysis, *query, outer).plan);
    const std::vector<plan::Column>& columns = inputs.back()->columns;
    types.resize(inputs[0]->columns.size());
    CheckWidth(columns.size(), types.size(), "query", query->position);
    for (size_t i = 0; i < types.size(); ++i) {
      Widen(types[i], columns[i].type, CommonTypeForUnion, i, query->position);
    }
  }
  std::vector<plan::Column> columns;
  for (size_t i = 0; i < types.size(); ++i) {
    columns.push_back(analysis.NewColumn(types[i], inputs[0]->columns[i].name));
  }
  for (plan::NodePtr& input : inputs) input = analysis.CastColumns(input, types);
  using Kind = plan::SetOperation::Kind;
  constexpr std::array kKinds = {Kind::kUnion, Kind::kIntersect, Kind::kExcept};
  return plan::MakeNode(
      plan::SetOperation{kKinds.at(static_cast<size_t>(operation.kind)), operation.all},
      std::move(inputs), std::move(columns));
}

// How many rows the statement's text has. AsOneInsert repeats them for each set of parameters.
size_t WrittenRows(const sql::Values& values) {
  const uint32_t first = values.rows[0][0]->position.offset;
  size_t count = 1;
  while (count < values.rows.size() && values.rows[count][0]->position.offset != first) ++count;
  return count;
}

// Hive combines the types of an INSERT's rows before it casts them to the column's. Where they do
// not combine it refuses the statement, and this gives nothing.
std::optional<Type> CombinedType(const sql::Values& values, const plan::Values& typed,
                                 size_t column, size_t first_row, size_t count) {
  std::optional<Type> type = Type();
  const size_t end = std::min(first_row + count, typed.rows.size());
  for (size_t row = first_row; type && row < end; ++row) {
    if (values.rows[row][column]->kind == sql::ExpressionKind::kDefault) continue;
    const Type& own = typed.rows[row][column]->type;
    type = own.IsNested() ? std::nullopt : CommonType(*type, own);
  }
  return type;
}

plan::NodePtr AnalyzeValues(Analysis& analysis, const sql::Values& values, Scope* outer,
                            const InsertSlots* slots) {
  Scope scope({}, outer);
  ExpressionAnalyzer analyzer(analysis, scope, {.name = "VALUES"});
  std::vector<Type> types(values.rows[0].size());
  const bool inserts = slots != nullptr && slots->types.size() == types.size();
  if (inserts) types = slots->types;
  plan::Values typed;
  for (const auto& row : values.rows) {
    CheckWidth(row.size(), types.size(), "row", row[0]->position);
    TypedList& cells = typed.rows.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      if (slots != nullptr && row[i]->kind == sql::ExpressionKind::kDefault) {
        cells.push_back(inserts ? slots->default_of(i) : ExpressionBuilder::Null(Type()));
      } else {
        cells.push_back(analyzer.Analyze(*row[i]));
      }
      if (!inserts) Widen(types[i], cells[i]->type, CommonType, i, row[i]->position);
    }
  }
  const size_t written = WrittenRows(values);
  for (size_t i = 0; i < types.size(); ++i) {
    std::optional<Type> combined;
    for (size_t row = 0; row < typed.rows.size(); ++row) {
      if (inserts && row % written == 0) combined = CombinedType(values, typed, i, row, written);
      Typed& cell = typed.rows[row][i];
      try {
        if (combined && values.rows[row][i]->kind != sql::ExpressionKind::kDefault &&
            !cell->type.Is(TypeKind::kVoid)) {
          cell = analysis.build().Cast(cell, *combined);
        }
        cell = analysis.build().Cast(cell, types[i]);
      } catch (Error& error) {
        error.At(values.rows[row][i]->position);
        throw;
      }
    }
  }
  std::vector<plan::Column> columns;
  for (size_t i = 0; i < types.size(); ++i) {
    columns.push_back(analysis.NewColumn(
        types[i], i < values.names.size() ? values.names[i].name : fmt::format("col{}", i + 1)));
  }
  return plan::MakeNode(std::move(typed), {}, std::move(columns));
}

}  // namespace

Block AnalyzeQueryBlock(Analysis& analysis, const sql::Query& query, Scope* outer,
                        const InsertSlots* slots) {
  std::set<std::string_view> names;
  for (const sql::WithQuery& with : query.with) {
    if (!names.insert(with.name.name).second) {
      throw Error(ErrorCode::kAmbiguousTable, "WITH defines '{}' twice", with.name.name)
          .At(with.name.position);
    }
  }
  WithScope with{&query.with, analysis.with};
  const Override in_scope(analysis.with, &with);
  if (const auto* select = std::get_if<sql::Select>(&query.body)) {
    return AnalyzeSelect(analysis, query, *select,
                         select->from ? AnalyzeFrom(analysis, *select->from, outer) : OneRow(),
                         outer, slots);
  }
  if (const auto* operation = std::get_if<sql::SetOperation>(&query.body)) {
    return OrderOutputs(analysis, query, AnalyzeSetOperation(analysis, *operation, outer));
  }
  return OrderOutputs(analysis, query,
                      AnalyzeValues(analysis, std::get<sql::Values>(query.body), outer, slots));
}

}  // namespace skep
