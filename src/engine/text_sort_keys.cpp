#include "engine/text_sort_keys.h"

#include <algorithm>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "engine/redirected_columns.h"
#include "functions/nested/vectors.h"

namespace skep {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ColumnBinding;
using duckdb::LogicalType;
using Bound = duckdb::unique_ptr<duckdb::Expression>;
using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;

// A sort key cannot hold a VARCHAR's byte FF. So FE and FF, which UTF-8 never has, become FE 00 and
// FE 01, and the order stays the same.
constexpr unsigned char kEscape = 0xFE;

bool NeedsEscapes(const Texts& texts, idx_t count) {
  unsigned char highest = 0;
  for (idx_t row = 0; row < count; ++row) {
    const std::string_view text = texts[row].value_or("");
    for (const unsigned char byte : text) highest = std::max(highest, byte);
  }
  return highest >= kEscape;
}

template <bool kToKey>
void Convert(DataChunk& arguments, duckdb::ExpressionState& /*state*/, Vector& result) {
  const Texts texts(arguments.data[0]);
  if (!NeedsEscapes(texts, arguments.size())) return result.Reinterpret(arguments.data[0]);
  TextColumn converted;
  std::string bytes;
  for (idx_t row = 0; row < arguments.size(); ++row) {
    const std::string_view text = texts[row].value_or("");
    bytes.clear();
    for (size_t at = 0; at < text.size(); ++at) {
      const auto byte = static_cast<unsigned char>(text[at]);
      if (byte < kEscape) {
        bytes += text[at];
      } else if constexpr (kToKey) {
        bytes += {static_cast<char>(kEscape), static_cast<char>(byte - kEscape)};
      } else {
        bytes += static_cast<char>(kEscape + text[++at]);
      }
    }
    converted.AddOrNull(texts[row] ? std::optional<std::string_view>(bytes) : std::nullopt);
  }
  result.Reinterpret(converted.Finish());
}

bool IsText(const duckdb::Expression& value) { return value.GetReturnType() == LogicalType::BLOB; }

// From a BLOB to a VARCHAR, or back.
Bound Converted(duckdb::ClientContext& context, Bound value) {
  const duckdb::ScalarFunction function =
      IsText(*value) ? duckdb::ScalarFunction("as_key", {LogicalType::BLOB}, LogicalType::VARCHAR,
                                              Convert<true>)
                     : duckdb::ScalarFunction("as_text", {LogicalType::VARCHAR}, LogicalType::BLOB,
                                              Convert<false>);
  duckdb::vector<Bound> arguments;
  arguments.push_back(std::move(value));
  return duckdb::FunctionBinder(context).BindScalarFunction(function, std::move(arguments));
}

// Drops the statistics of the keys, which are those of BLOBs.
std::vector<Bound*> TakeTextKeys(duckdb::LogicalOperator& node) {
  std::vector<Bound*> keys;
  const auto take = [&](duckdb::vector<duckdb::BoundOrderByNode>& orders) {
    for (duckdb::BoundOrderByNode& order : orders) {
      if (!IsText(*order.expression)) continue;
      keys.push_back(&order.expression);
      order.stats.reset();
    }
  };
  if (node.type == duckdb::LogicalOperatorType::LOGICAL_ORDER_BY) {
    take(node.Cast<duckdb::LogicalOrder>().orders);
  } else if (node.type == duckdb::LogicalOperatorType::LOGICAL_WINDOW) {
    for (const Bound& expression : node.expressions) {
      auto& window = expression->Cast<duckdb::BoundWindowExpression>();
      take(window.OrderByMutable());
      for (Bound& partition : window.PartitionsMutable()) {
        if (!IsText(*partition)) continue;
        keys.push_back(&partition);
        window.PartitionsStatsMutable().clear();
      }
    }
  }
  return keys;
}

// Puts a projection above `node` that passes all its columns, and converts the chosen ones.
void Project(duckdb::OptimizerExtensionInput& input, Plan& node,
             const std::vector<ColumnBinding>& chosen) {
  node->ResolveOperatorTypes();
  duckdb::vector<Bound> columns;
  for (const ColumnBinding& binding : node->GetColumnBindings()) {
    Bound column =
        duckdb::make_uniq<BoundColumnRefExpression>(node->types[columns.size()], binding);
    columns.push_back(std::ranges::count(chosen, binding) > 0
                          ? Converted(input.context, std::move(column))
                          : std::move(column));
  }
  Plan projection = duckdb::make_uniq<duckdb::LogicalProjection>(
      input.optimizer.binder.GenerateTableIndex(), std::move(columns));
  projection->SetEstimatedCardinality(node->EstimateCardinality(input.context));
  projection->children.push_back(std::move(node));
  node = std::move(projection);
}

void Rewrite(duckdb::OptimizerExtensionInput& input, Plan& root, Plan& node) {
  for (Plan& child : node->children) Rewrite(input, root, child);
  const std::vector<Bound*> keys = TakeTextKeys(*node);
  if (keys.empty()) return;
  std::vector<ColumnBinding> texts;
  for (const Bound* key : keys) {
    if ((*key)->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF) {
      texts.push_back((*key)->Cast<BoundColumnRefExpression>().Binding());
    }
  }

  const duckdb::vector<ColumnBinding> outputs = node->GetColumnBindings();
  const duckdb::vector<ColumnBinding> inputs = node->children[0]->GetColumnBindings();
  Project(input, node->children[0], texts);
  const duckdb::LogicalOperator& below = *node->children[0];
  const duckdb::vector<ColumnBinding> passed = node->children[0]->GetColumnBindings();
  // A key wants a VARCHAR, and all else the type that it had.
  const std::function<void(Bound&)> rebind = [&](Bound& value) {
    const bool was_text = IsText(*value);
    if (value->GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF) {
      const auto at = std::ranges::find(inputs, value->Cast<BoundColumnRefExpression>().Binding()) -
                      inputs.begin();
      value = duckdb::make_uniq<BoundColumnRefExpression>(below.expressions[at]->GetReturnType(),
                                                          passed[at]);
    } else {
      duckdb::ExpressionIterator::EnumerateChildren(*value, rebind);
    }
    if (IsText(*value) != (was_text && std::ranges::count(keys, &value) == 0)) {
      value = Converted(input.context, std::move(value));
    }
  };
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(*node,
                                                       [&](Bound* value) { rebind(*value); });

  std::vector<ColumnBinding> converted;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (std::ranges::count(texts, inputs[i]) > 0) converted.push_back(passed[i]);
  }
  Project(input, node, converted);
  RedirectColumns(*root, outputs, *node);
}

}  // namespace

duckdb::OptimizerExtension TextSortKeyRule() {
  duckdb::OptimizerExtension rule;
  rule.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    Rewrite(input, plan, plan);
  };
  return rule;
}

}  // namespace skep
