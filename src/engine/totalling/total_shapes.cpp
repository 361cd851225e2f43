#include "engine/totalling/total_shapes.h"

#include <set>

#include "engine/constant_rows.h"
#include "engine/scan/scan_scope.h"

namespace skep {
namespace {

constexpr size_t kManyTotals = 16;
constexpr size_t kLeastTotalsPerShape = 4;

bool IsPureThroughout(const plan::ExpressionPtr& expression) {
  return IsPure(*expression) && std::ranges::all_of(expression->children, IsPureThroughout);
}

// DuckDB does better with any other, as it shares the work between those that have parts in common.
bool IsChainOnColumn(const plan::ExpressionPtr& input) {
  return input->kind == plan::ExpressionKind::kColumn ||
         (IsPure(*input) && input->children.size() == 1 && IsChainOnColumn(input->children[0]));
}

bool IsRunningTotal(const plan::Total& total) {
  const Accumulator kind = total.accumulator;
  return !total.distinct && !total.aggregator && kind != Accumulator::kList &&
         kind != Accumulator::kListOfValues && kind != Accumulator::kSetOfValues &&
         std::ranges::all_of(total.inputs, IsChainOnColumn);
}

// Appends what tells the chain from any other but for its column, and returns that.
plan::ColumnId Describe(const plan::Expression& chain, std::string& shape) {
  const bool is_column = chain.kind == plan::ExpressionKind::kColumn;
  fmt::format_to(std::back_inserter(shape), "|{} {} {} {}", static_cast<int>(chain.kind),
                 chain.type, chain.field, is_column ? "" : chain.name);
  return is_column ? chain.column : Describe(*chain.children[0], shape);
}

// The scan is likely to apply such a condition in full. Else the table would be listed twice.
bool SuitsScan(const plan::ExpressionPtr& condition) {
  const bool is_long_list = condition->kind == plan::ExpressionKind::kIn &&
                            condition->children.size() > 1 + ScanScope::kMostListedValues;
  return IsPure(*condition) && !condition->may_fail && !condition->type.IsNested() &&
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

bool IsPlainCount(const plan::Total& total) {
  return total.accumulator == Accumulator::kCount &&
         total.inputs[0]->kind == plan::ExpressionKind::kColumn;
}

bool IsBounded(const plan::Total& total) {
  if (!IsExtreme(total)) return false;
  const Type& type = total.inputs[0]->type;
  return !type.Is(TypeKind::kFloat) && !type.Is(TypeKind::kDouble);
}

std::optional<TotalShapes> TotalShapes::Of(const plan::Node& query) {
  // Below more than a SELECT list, some of the totals might not be needed.
  const auto* select = std::get_if<plan::Project>(&query.op);
  if (select == nullptr) return std::nullopt;
  const plan::Node& node = *query.inputs[0];
  const auto* aggregate = std::get_if<plan::Aggregate>(&node.op);
  if (aggregate == nullptr || !aggregate->keys.empty() || !aggregate->grouping_sets.empty() ||
      !std::ranges::all_of(select->expressions, IsPureThroughout)) {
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
    for (const plan::ExpressionPtr& input : total.inputs) columns.insert(Describe(*input, shape));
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
  const size_t count = aggregate->totals.size();
  const bool are_many = count >= kManyTotals && count >= kLeastTotalsPerShape * numbers.size();
  if (numbers.empty() || !(are_many || std::ranges::all_of(shapes.totals, IsBounded))) {
    return std::nullopt;
  }

  std::vector<plan::Column> stand_ins;
  for (const size_t column : inputs) stand_ins.push_back(scan->columns[column]);
  result.aggregate = plan::MakeNode(std::move(shapes), {OneRow(stand_ins, Row(stand_ins.size()))},
                                    std::move(outputs));
  return result;
}

}  // namespace skep
