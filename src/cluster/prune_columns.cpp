#include <map>

#include "analyzer/expression_builder.h"
#include "cluster/plan_traits.h"
#include "cluster/rewrites.h"
#include "common/variants.h"

namespace skep::cluster {
namespace {

// Drops the items whose columns are not wanted. Item 0 has the column at `first`.
template <typename Item>
void KeepWanted(std::vector<Item>& items, Columns& columns, size_t first, const ColumnSet& wanted) {
  for (size_t i = items.size(); i-- > 0;) {
    if (wanted.contains(columns[first + i].id)) continue;
    items.erase(items.begin() + static_cast<ptrdiff_t>(i));
    columns.erase(columns.begin() + static_cast<ptrdiff_t>(first + i));
  }
}

class Pruner {
 public:
  NodePtr Exactly(const NodePtr& node, const Columns& columns) {
    return Select(Prune(node, IdsOf(columns)), columns);
  }

 private:
  // The result may have further columns.
  NodePtr Prune(const NodePtr& original, const ColumnSet& wanted) {
    plan::Node node = *original;
    if (std::holds_alternative<plan::Scan>(node.op)) {
      return plan::MakeNode(plan::Filter{ExpressionBuilder::Boolean(true)}, {original},
                            Among(node.columns, wanted));
    }
    if (auto* shared = std::get_if<plan::SharedQuery>(&node.op)) {
      NodePtr& query = shared_[shared->query];
      if (!query) query = Exactly(shared->query, shared->query->columns);
      shared->query = query;
    } else if (IsAnyOf<plan::SetOperation, plan::Script, plan::Generate>(node.op)) {
      PruneByPosition(node, wanted);
    } else {
      DropUnwanted(node, wanted);
      PruneInputs(node, wanted);
    }
    const auto* filter = std::get_if<plan::Filter>(&node.op);
    if (filter != nullptr && std::holds_alternative<plan::Scan>(original->inputs[0]->op) &&
        IsPlain(filter->condition) && IsOver(filter->condition, IdsOf(original->columns))) {
      node.inputs = original->inputs;
    }
    const auto* window = std::get_if<plan::Window>(&node.op);
    if (window != nullptr && window->calls.empty()) return node.inputs[0];
    return std::make_shared<plan::Node>(std::move(node));
  }

  void PruneByPosition(plan::Node& node, const ColumnSet& wanted) {
    const auto* operation = std::get_if<plan::SetOperation>(&node.op);
    const bool only_appends = operation != nullptr && operation->all &&
                              operation->kind == plan::SetOperation::Kind::kUnion;
    for (NodePtr& input : node.inputs) {
      Columns columns = input->columns;
      if (Columns own = node.columns; only_appends) KeepWanted(columns, own, 0, wanted);
      input = Exactly(input, columns);
    }
    if (only_appends) node.columns = Among(node.columns, wanted);
  }

  static void DropUnwanted(plan::Node& node, const ColumnSet& wanted) {
    if (auto* project = std::get_if<plan::Project>(&node.op)) {
      KeepWanted(project->expressions, node.columns, 0, wanted);
    } else if (auto* aggregate = std::get_if<plan::Aggregate>(&node.op)) {
      // With no keys, only a total makes it an aggregate.
      if (!aggregate->keys.empty() || !Among(node.columns, wanted).empty()) {
        KeepWanted(aggregate->totals, node.columns, aggregate->keys.size(), wanted);
      }
    } else if (auto* window = std::get_if<plan::Window>(&node.op)) {
      KeepWanted(window->calls, node.columns, node.inputs[0]->columns.size(), wanted);
    } else if (IsAnyOf<plan::Filter, plan::Join, plan::Sort>(node.op)) {
      node.columns = Among(node.columns, wanted);
    }
  }

  void PruneInputs(plan::Node& node, const ColumnSet& wanted) {
    for (ExpressionPtr* place : PlacesIn(node.op)) *place = InSubqueries(*place);
    ColumnSet used = ColumnsUsed(ExpressionsOf(node.op));
    if (!IsAnyOf<plan::Project, plan::Aggregate>(node.op))
      used.insert(wanted.begin(), wanted.end());
    const bool extends = IsAnyOf<plan::Window, plan::Unnest>(node.op);
    if (extends) {
      node.columns.erase(node.columns.begin(),
                         node.columns.begin() + std::ssize(node.inputs[0]->columns));
    }
    for (NodePtr& input : node.inputs) input = Prune(input, used);
    if (extends) node.columns = Joined(node.inputs[0]->columns, node.columns);
  }

  ExpressionPtr InSubqueries(const ExpressionPtr& expression) {
    return Rewrite(expression, [&](const ExpressionPtr& part) -> ExpressionPtr {
      if (!part->subquery) return nullptr;
      plan::Expression copy = *part;
      const bool only_counts = part->kind == plan::ExpressionKind::kExists;
      copy.subquery = Exactly(part->subquery, only_counts ? Columns() : part->subquery->columns);
      for (ExpressionPtr& child : copy.children) child = InSubqueries(child);
      return MakeExpression(std::move(copy));
    });
  }

  std::map<NodePtr, NodePtr> shared_;
};

}  // namespace

NodePtr PruneColumns(const NodePtr& plan) { return Pruner().Exactly(plan, plan->columns); }

}  // namespace skep::cluster
