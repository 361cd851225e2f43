// A subquery stays one, for DuckDB to decorrelate in each task. What changes is the rows it reads.
#include <algorithm>

#include "cluster/cutter.h"
#include "cluster/plan_traits.h"

namespace skep::cluster {
namespace {

size_t CountSubqueries(const plan::Node::Operator& op) { return ChildrenOf({op}).size(); }

}  // namespace

// Each but the last is made a column, since the next may move the rows.
void Cutter::PlaceSubqueries(plan::Node::Operator& op, Part& input) {
  size_t left = CountSubqueries(op);
  if (left == 0) return;
  const auto* project = std::get_if<plan::Project>(&op);
  const bool keeps_rows_in_place =
      CanTravel(op) &&
      (project != nullptr ? !project->distributed : std::holds_alternative<plan::Filter>(op));
  const std::function<ExpressionPtr(const ExpressionPtr&)> replace =
      [&](const ExpressionPtr& part) -> ExpressionPtr {
    if (!part->subquery) return nullptr;
    plan::Expression copy = *part;
    for (ExpressionPtr& child : copy.children) child = Rewrite(child, replace);
    const ExpressionPtr placed = PlaceSubquery(copy, input);
    return --left == 0 && keeps_rows_in_place ? placed : plan::Reference(Extend(input, placed));
  };
  for (ExpressionPtr* place : PlacesIn(op)) *place = Rewrite(*place, replace);
}

ExpressionPtr Cutter::PlaceSubquery(const plan::Expression& expression, Part& input) {
  const bool travels = CanTravel(std::make_shared<plan::Expression>(expression));
  if (!travels) input = Gathered(input);
  const NodePtr correlated = travels ? PlaceByCorrelation(expression.subquery, input) : nullptr;
  return WithSubquery(expression,
                      correlated ? correlated : PlaceWholly(expression.subquery, input));
}

// If all of the subquery's rows pass a filter `inner = outer`, an outer row needs only the inner
// rows that have its key. Null if the subquery is not of that kind.
NodePtr Cutter::PlaceByCorrelation(const NodePtr& subquery, Part& input) {
  NodePtr filter;
  NodePtr rows = subquery;
  while (!OuterColumns(*rows).empty()) {
    if (rows->inputs.size() != 1 || CountSubqueries(rows->op) > 0) return nullptr;
    filter = std::exchange(rows, rows->inputs[0]);
  }
  if (!filter || !std::holds_alternative<plan::Filter>(filter->op)) return nullptr;
  const JoinKeys keys = KeysAmong(Conjuncts(std::get<plan::Filter>(filter->op).condition),
                                  IdsOf(input.columns), IdsOf(rows->columns));
  if (keys.empty()) return nullptr;
  Part inner = Place(rows);
  BringTogether(input, inner, keys, /*left_is_optional=*/false, /*right_is_optional=*/true);
  input.read_bytes += inner.read_bytes;
  return RewriteNodes(subquery, [&](const NodePtr& node) {
    return node == rows ? Select(inner.node, rows->columns) : nullptr;
  });
}

// Gives the place that has `input` the whole of each part of the query that is not correlated.
NodePtr Cutter::PlaceWholly(const NodePtr& query, Part& input) {
  std::vector<std::pair<NodePtr, Part>> parts;
  RewriteNodes(query, [&](const NodePtr& node) -> NodePtr {
    if (!OuterColumns(*node).empty()) return nullptr;
    parts.emplace_back(node, Place(node));
    return node;
  });
  if (!std::ranges::all_of(parts, [&](const auto& entry) { return MayCopy(entry.second, input); }))
    input = Gathered(input);
  std::map<NodePtr, NodePtr> placed;
  for (auto& [node, part] : parts) {
    part = input.is_divided ? Copied(part) : Gathered(part);
    input.read_bytes += part.read_bytes;
    placed[node] = Select(part.node, node->columns);
  }
  return RewriteNodes(query, [&](const NodePtr& node) { return placed[node]; });
}

}  // namespace skep::cluster
