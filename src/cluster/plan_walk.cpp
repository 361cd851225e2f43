#include "cluster/plan_walk.h"

#include <algorithm>
#include <map>

#include "analyzer/analysis.h"

namespace skep::cluster {
namespace {

using plan::ExpressionKind;

struct PlaceFinder {
  std::vector<ExpressionPtr*> places;

  void Add(ExpressionPtr& expression) {
    if (expression) places.push_back(&expression);
  }
  void Add(plan::Total& total) { Add(total.inputs); }
  void Add(plan::SortKey& key) { Add(key.expression); }
  void Add(plan::WindowCall& call) {
    Add(call.total, call.partition_by, call.order_by, call.start.offset, call.end.offset);
  }
  template <typename T>
  void Add(std::vector<T>& items) {
    for (T& item : items) Add(item);
  }
  void Add(auto& first, auto& second, auto&... rest) {
    Add(first);
    Add(second, rest...);
  }

  void operator()(plan::Values& values) { Add(values.rows); }
  void operator()(plan::Filter& filter) { Add(filter.condition); }
  void operator()(plan::Project& project) { Add(project.expressions); }
  void operator()(plan::Join& join) { Add(join.condition); }
  void operator()(plan::Aggregate& aggregate) { Add(aggregate.keys, aggregate.totals); }
  void operator()(plan::Window& window) { Add(window.calls); }
  void operator()(plan::Sort& sort) { Add(sort.keys); }
  void operator()(plan::Unnest& unnest) { Add(unnest.array); }
  void operator()(plan::Scan&) {}
  void operator()(plan::SharedQuery&) {}
  void operator()(plan::SetOperation&) {}
  void operator()(plan::Generate&) {}
  void operator()(plan::Script&) {}
};

void AddTerms(const ExpressionPtr& condition, ExpressionKind kind, Expressions& terms) {
  if (condition->kind != kind) return terms.push_back(condition);
  for (const ExpressionPtr& child : condition->children) AddTerms(child, kind, terms);
}

}  // namespace

std::vector<ExpressionPtr*> PlacesIn(plan::Node::Operator& op) {
  PlaceFinder finder;
  std::visit(finder, op);
  return std::move(finder.places);
}

Expressions ExpressionsOf(const plan::Node::Operator& op) {
  Expressions expressions;
  for (const ExpressionPtr* place : PlacesIn(const_cast<plan::Node::Operator&>(op))) {
    expressions.push_back(*place);
  }
  return expressions;
}

ExpressionPtr Rewrite(const ExpressionPtr& expression,
                      const std::function<ExpressionPtr(const ExpressionPtr&)>& replace) {
  if (ExpressionPtr replacement = replace(expression)) return replacement;
  Expressions children = expression->children;
  for (ExpressionPtr& child : children) child = Rewrite(child, replace);
  if (children == expression->children) return expression;
  plan::Expression copy = *expression;
  copy.children = std::move(children);
  return MakeExpression(std::move(copy));
}

bool AnyPart(const plan::Expression& expression,
             const std::function<bool(const plan::Expression&)>& test) {
  return test(expression) || std::ranges::any_of(expression.children, [&](auto& child) {
           return AnyPart(*child, test);
         });
}

ExpressionPtr WithSubquery(const plan::Expression& expression, NodePtr subquery) {
  auto copy = std::make_shared<plan::Expression>(expression);
  copy->subquery = std::move(subquery);
  return copy;
}

bool HasSubquery(const ExpressionPtr& expression) {
  return AnyPart(*expression,
                 [](const plan::Expression& part) { return part.subquery != nullptr; });
}

std::vector<NodePtr> ChildrenOf(const plan::Node& node) {
  std::vector<NodePtr> children = node.inputs;
  if (const auto* shared = std::get_if<plan::SharedQuery>(&node.op))
    children.push_back(shared->query);
  for (const ExpressionPtr& expression : ExpressionsOf(node.op)) {
    AnyPart(*expression, [&](const plan::Expression& part) {
      if (part.subquery) children.push_back(part.subquery);
      return false;
    });
  }
  return children;
}

NodePtr MapChildren(const plan::Node& node, const std::function<NodePtr(const NodePtr&)>& map) {
  auto copy = std::make_shared<plan::Node>(node);
  for (NodePtr& input : copy->inputs) input = map(input);
  if (auto* shared = std::get_if<plan::SharedQuery>(&copy->op)) shared->query = map(shared->query);
  const std::function<ExpressionPtr(const ExpressionPtr&)> replace =
      [&](const ExpressionPtr& part) -> ExpressionPtr {
    if (!part->subquery) return nullptr;
    plan::Expression changed = *part;
    changed.subquery = map(part->subquery);
    for (ExpressionPtr& child : changed.children) child = Rewrite(child, replace);
    return MakeExpression(std::move(changed));
  };
  for (ExpressionPtr* place : PlacesIn(copy->op)) *place = Rewrite(*place, replace);
  return copy;
}

NodePtr RewriteNodes(const NodePtr& root, const std::function<NodePtr(const NodePtr&)>& replace) {
  std::map<const plan::Node*, NodePtr> done;
  const std::function<NodePtr(const NodePtr&)> visit = [&](const NodePtr& node) {
    NodePtr& result = done[node.get()];
    if (!result) result = replace(node);
    if (!result) result = MapChildren(*node, visit);
    return result;
  };
  return visit(root);
}

void ForEachNode(const plan::Node& root, const std::function<void(const plan::Node&)>& visit) {
  std::set<const plan::Node*> seen;
  for (std::vector<const plan::Node*> waiting = {&root}; !waiting.empty();) {
    const plan::Node& node = *waiting.back();
    waiting.pop_back();
    visit(node);
    for (const NodePtr& child : ChildrenOf(node)) {
      if (seen.insert(child.get()).second) waiting.push_back(child.get());
    }
  }
}

ColumnSet IdsOf(std::span<const plan::Column> columns) {
  ColumnSet ids;
  for (const plan::Column& column : columns) ids.insert(column.id);
  return ids;
}

ColumnSet ColumnsUsed(std::span<const ExpressionPtr> expressions) {
  ColumnSet used;
  for (const ExpressionPtr& expression : expressions) {
    AnyPart(*expression, [&](const plan::Expression& part) {
      if (part.kind == ExpressionKind::kColumn) used.insert(part.column);
      if (part.subquery) used.merge(OuterColumns(*part.subquery));
      return false;
    });
  }
  return used;
}

ColumnSet OuterColumns(const plan::Node& node) {
  ColumnSet outer = ColumnsUsed(ExpressionsOf(node.op));
  for (const NodePtr& input : node.inputs) {
    for (const plan::Column& column : input->columns) outer.erase(column.id);
  }
  for (const NodePtr& input : node.inputs) outer.merge(OuterColumns(*input));
  return outer;
}

bool IsOver(const ExpressionPtr& expression, const ColumnSet& columns) {
  const ColumnSet used = ColumnsUsed({&expression, 1});
  return !used.empty() && std::ranges::all_of(used, [&](auto id) { return columns.contains(id); });
}

std::optional<plan::ColumnId> BareColumn(const plan::Expression& expression) {
  if (expression.kind == ExpressionKind::kRetype) return BareColumn(*expression.children[0]);
  return expression.kind == ExpressionKind::kColumn ? std::optional(expression.column)
                                                    : std::nullopt;
}

Columns Among(const Columns& columns, const ColumnSet& wanted) {
  Columns kept;
  std::ranges::copy_if(columns, std::back_inserter(kept),
                       [&](const plan::Column& column) { return wanted.contains(column.id); });
  return kept;
}

Columns Joined(Columns first, const Columns& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Schema SchemaOf(const Columns& columns) {
  Schema schema;
  for (const plan::Column& column : columns) schema.push_back({column.name, column.type});
  return schema;
}

Expressions Conjuncts(const ExpressionPtr& condition) {
  Expressions terms;
  if (condition) AddTerms(condition, ExpressionKind::kAnd, terms);
  std::erase_if(terms, [](const ExpressionPtr& term) {
    return term->IsConstant() && term->value == Value::Boolean(true);
  });
  return terms;
}

Expressions Disjuncts(const ExpressionPtr& condition) {
  Expressions terms;
  AddTerms(condition, ExpressionKind::kOr, terms);
  return terms;
}

NodePtr Select(NodePtr node, const Columns& columns) {
  if (std::ranges::equal(node->columns, columns, {}, &plan::Column::id, &plan::Column::id))
    return node;
  return plan::MakeNode(plan::Project{References(columns)}, {std::move(node)}, columns);
}

NodePtr Filtered(NodePtr node, const Expressions& conditions) {
  if (conditions.empty()) return node;
  Columns columns = node->columns;
  return plan::MakeNode(plan::Filter{ExpressionBuilder::And(conditions)}, {std::move(node)},
                        std::move(columns));
}

ColumnMaker::ColumnMaker(const plan::Node& plan) {
  ForEachNode(plan, [this](const plan::Node& node) {
    for (const plan::Column& column : node.columns) next_ = std::max(next_, column.id + 1);
  });
}

}  // namespace skep::cluster
