#include "engine/totalling/total_shapes.h"

#include <set>

#include "engine/constant_rows.h"
#include "engine/scan/scan_scope.h"

namespace skep {
namespace {

constexpr size_t kManyTotals = 16;
// Each shape has its own vectors, which should all stay in the processor's cache.
constexpr size_t kMostShapes = 256;

bool IsPlainThroughout(const plan::ExpressionPtr& expression) {
  return IsPlain(*expression) && std::ranges::all_of(expression->children, IsPlainThroughout);
}

bool IsRunningTotal(const plan::Total& total) {
  const Accumulator kind = total.accumulator;
  return !total.distinct && !total.aggregator && kind != Accumulator::kList &&
         kind != Accumulator::kListOfValues && kind != Accumulator::kSetOfValues &&
         std::ranges::all_of(total.inputs, IsPlainThroughout);
}

// Appends what tells the expression from any other but for its columns, and gathers those.
void Describe(const plan::Expression& expression, std::string& shape,
              std::set<plan::ColumnId>& columns) {
  std::string detail;
  if (expression.kind == plan::ExpressionKind::kColumn) {
    columns.insert(expression.column);
  } else {
    detail = expression.IsConstant() ? plan::ConstantKey(expression) : expression.name;
  }
  fmt::format_to(std::back_inserter(shape), "({} {} {} {} {}:{}", static_cast<int>(expression.kind),
                 expression.type, expression.field, static_cast<int>(expression.comparison),
                 detail.size(), detail);
  for (const plan::ExpressionPtr& child : expression.children) Describe(*child, shape, columns);
  shape += ')';
}

// The scan is likely to apply such a condition in full. Else the table would be listed twice.
bool SuitsScan(const plan::ExpressionPtr& condition) {
  const bool is_long_list = condition->kind == plan::ExpressionKind::kIn &&
                            condition->children.size() > 1 + ScanScope::kMostListedValues;
  return IsPlain(*condition) && !condition->may_fail && !condition->type.IsNested() &&
         !is_long_list && std::ranges::all_of(condition->children, SuitsScan);
}

const plan::Node* ScanBelow(const plan::Node& aggregate) {
  const plan::Node* rows = aggregate.inputs[0].get();
  if (const auto* filter = std::get_if<plan::Filter>(&rows->op)) {
    if (!SuitsScan(filter->condition)) return nullptr;
    rows = rows->inputs[0].get();
  }
  return std::holds_alternative<plan::Scan>(rows->op) ? rows : nullptr;
}

}  // namespace

bool IsExtreme(const plan::Total& total) {
  return (total.accumulator == Accumulator::kMin || total.accumulator == Accumulator::kMax) &&
         total.inputs[0]->kind == plan::ExpressionKind::kColumn;
}

bool IsBounded(const plan::Total& total) {
  if (!IsExtreme(total)) return false;
  const Type& type = total.inputs[0]->type;
  return !type.Is(TypeKind::kFloat) && !type.Is(TypeKind::kDouble);
}

std::optional<TotalShapes> TotalShapes::Of(const plan::Node& node) {
  const auto* aggregate = std::get_if<plan::Aggregate>(&node.op);
  if (aggregate == nullptr || !aggregate->keys.empty() || !aggregate->grouping_sets.empty() ||
      (aggregate->totals.size() < kManyTotals &&
       std::ranges::none_of(aggregate->totals, IsBounded))) {
    return std::nullopt;
  }
  const plan::Node* const scan = ScanBelow(node);
  if (scan == nullptr) return std::nullopt;
  std::map<plan::ColumnId, size_t> positions;
  for (const plan::Column& column : scan->columns) positions.emplace(column.id, positions.size());

  TotalShapes result;
  std::map<std::string, size_t> numbers;
  plan::Aggregate shapes;
  std::vector<plan::Column> outputs;
  std::set<size_t> inputs;
  for (size_t i = 0; i < aggregate->totals.size(); ++i) {
    const plan::Total& total = aggregate->totals[i];
    if (!IsRunningTotal(total)) return std::nullopt;
    if (total.accumulator == Accumulator::kCountRows) continue;
    std::string shape = fmt::format("{} {}", static_cast<int>(total.accumulator), total.name);
    std::set<plan::ColumnId> columns;
    for (const plan::ExpressionPtr& input : total.inputs) Describe(*input, shape, columns);
    if (columns.size() != 1) return std::nullopt;
    const size_t column = positions.at(*columns.begin());
    // Only DuckDB knows which of its fields are needed.
    if (scan->columns[column].type.IsNested()) return std::nullopt;
    const auto [entry, added] = numbers.try_emplace(std::move(shape), numbers.size());
    if (added) {
      shapes.totals.push_back(total);
      outputs.push_back(node.columns[i]);
      inputs.insert(column);
    }
    result.uses[column].push_back({i, entry->second});
  }
  if (numbers.empty() || numbers.size() > kMostShapes) return std::nullopt;

  std::vector<plan::Column> stand_ins;
  for (const size_t column : inputs) stand_ins.push_back(scan->columns[column]);
  result.aggregate = plan::MakeNode(std::move(shapes), {OneRow(stand_ins, Row(stand_ins.size()))},
                                    std::move(outputs));
  return result;
}

}  // namespace skep
