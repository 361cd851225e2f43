#include <map>

#include "analyzer/analysis.h"
#include "cluster/plan_traits.h"
#include "cluster/rewrites.h"

namespace skep::cluster {
namespace {

constexpr size_t kMostCopiedNodes = 2000;

// The same plan with new columns. It must take none from outside.
NodePtr Renumbered(const NodePtr& plan, ColumnMaker& maker) {
  std::map<plan::ColumnId, plan::ColumnId> ids;
  const auto renumber = [&](plan::ColumnId& id) {
    const auto [entry, is_new] = ids.try_emplace(id);
    if (is_new) entry->second = maker.New({}, {}).id;
    id = entry->second;
  };
  const auto replace = [&](const ExpressionPtr& part) -> ExpressionPtr {
    if (part->kind != plan::ExpressionKind::kColumn) return nullptr;
    auto copy = std::make_shared<plan::Expression>(*part);
    renumber(copy->column);
    return copy;
  };
  const std::function<NodePtr(const NodePtr&)> visit = [&](const NodePtr& node) {
    plan::Node copy =
        std::holds_alternative<plan::SharedQuery>(node->op) ? *node : *MapChildren(*node, visit);
    for (plan::Column& column : copy.columns) renumber(column.id);
    for (ExpressionPtr* place : PlacesIn(copy.op)) *place = Rewrite(*place, replace);
    return std::make_shared<const plan::Node>(std::move(copy));
  };
  return visit(plan);
}

}  // namespace

NodePtr InlineSharedQueries(const NodePtr& plan, ColumnMaker& columns) {
  std::map<const plan::Node*, size_t> uses;
  ForEachNode(*plan, [&](const plan::Node& node) {
    if (const auto* shared = std::get_if<plan::SharedQuery>(&node.op)) ++uses[shared->query.get()];
  });
  struct Definition {
    NodePtr query;
    bool is_copied = false;
  };
  std::map<const plan::Node*, Definition> definitions;
  size_t copied = 0;
  const std::function<NodePtr(const NodePtr&)> replace = [&](const NodePtr& node) -> NodePtr {
    const auto* shared = std::get_if<plan::SharedQuery>(&node->op);
    if (shared == nullptr) return nullptr;
    const size_t count = uses[shared->query.get()];
    Definition& definition = definitions[shared->query.get()];
    if (!definition.query) {
      definition.query = RewriteNodes(shared->query, replace);
      size_t size = 0;
      ForEachNode(*definition.query, [&](const plan::Node&) { size += count - 1; });
      definition.is_copied =
          count == 1 || (copied + size <= kMostCopiedNodes && IsRepeatable(*definition.query) &&
                         CanTravel(*definition.query));
      if (definition.is_copied) copied += size;
    }
    if (!definition.is_copied) {
      return plan::MakeNode(plan::SharedQuery{shared->name, definition.query}, {}, node->columns);
    }
    const NodePtr rows = count == 1 ? definition.query : Renumbered(definition.query, columns);
    return plan::MakeNode(plan::Project{References(rows->columns)}, {rows}, node->columns);
  };
  return RewriteNodes(plan, replace);
}

}  // namespace skep::cluster
