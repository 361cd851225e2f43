#include "engine/constant_rows.h"

#include <unordered_map>

#include "common/error.h"
#include "functions/user/user_code.h"
#include "vector/kernel.h"

namespace skep {
namespace {

using Known = std::unordered_map<plan::ColumnId, const Value*>;

// Nothing for the operators that only DuckDB has, and for a failure, which it may not come to.
std::optional<Value> Fold(const plan::Expression& expression, const Known& known) {
  using Kind = plan::ExpressionKind;
  if (expression.kind == Kind::kConstant) return expression.value;
  if (expression.kind == Kind::kColumn) return *known.at(expression.column);
  if (expression.kind == Kind::kRetype) return Fold(*expression.children[0], known);
  if (expression.kind != Kind::kCall || !IsPure(expression)) return std::nullopt;
  std::vector<Argument> arguments;
  for (const plan::ExpressionPtr& child : expression.children) {
    if (!arguments.emplace_back(child->type, Fold(*child, known)).constant) return std::nullopt;
  }
  try {
    return Evaluate(*expression.kernel, arguments, expression.type);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

bool IsPure(const plan::Expression& expression) {
  return expression.deterministic && !expression.subquery &&
         dynamic_cast<const UserCode*>(expression.kernel.get()) == nullptr;
}

plan::NodePtr OneRow(std::vector<plan::Column> columns, Row values) {
  plan::Values row{.rows = {{}}};
  for (size_t i = 0; i < columns.size(); ++i) {
    row.rows[0].push_back(plan::Constant(std::move(values[i]), columns[i].type));
  }
  return plan::MakeNode(std::move(row), {}, std::move(columns));
}

std::optional<std::vector<std::vector<Value>>> ConstantRow(const plan::Node& node) {
  const auto* project = std::get_if<plan::Project>(&node.op);
  if (project == nullptr) return std::nullopt;
  const plan::Node& input = *node.inputs[0];
  const auto* values = std::get_if<plan::Values>(&input.op);
  if (values == nullptr || (!input.columns.empty() && values->rows.size() != 1))
    return std::nullopt;
  Known known;
  for (size_t i = 0; i < input.columns.size(); ++i) {
    if (!values->rows[0][i]->IsConstant()) return std::nullopt;
    known.emplace(input.columns[i].id, &values->rows[0][i]->value);
  }
  std::vector<std::vector<Value>> columns;
  for (const plan::ExpressionPtr& expression : project->expressions) {
    std::optional<Value> value = Fold(*expression, known);
    if (!value) return std::nullopt;
    columns.emplace_back().push_back(std::move(*value));
  }
  return columns;
}

}  // namespace skep
