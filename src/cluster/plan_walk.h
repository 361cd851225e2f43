#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "plan/node.h"

// Looking through typed plans, and making changed copies.
namespace skep::cluster {

using plan::ExpressionPtr;
using plan::NodePtr;
using Columns = std::vector<plan::Column>;
using ColumnSet = std::set<plan::ColumnId>;
using Expressions = std::vector<ExpressionPtr>;

// All that an operator has, without the absent ones.
std::vector<ExpressionPtr*> PlacesIn(plan::Node::Operator& op);
Expressions ExpressionsOf(const plan::Node::Operator& op);

// `replace` gives null for a part that is to stay, whose children it is then asked about. This and
// the next do not enter subqueries.
ExpressionPtr Rewrite(const ExpressionPtr& expression,
                      const std::function<ExpressionPtr(const ExpressionPtr&)>& replace);
bool AnyPart(const plan::Expression& expression,
             const std::function<bool(const plan::Expression&)>& test);
ExpressionPtr WithSubquery(const plan::Expression& expression, NodePtr subquery);
bool HasSubquery(const ExpressionPtr& expression);

// A node's inputs, its subqueries, and the query that it shares.
std::vector<NodePtr> ChildrenOf(const plan::Node& node);
NodePtr MapChildren(const plan::Node& node, const std::function<NodePtr(const NodePtr&)>& map);
// As Rewrite. A node that the plan has twice is replaced once.
NodePtr RewriteNodes(const NodePtr& root, const std::function<NodePtr(const NodePtr&)>& replace);
// Each node once.
void ForEachNode(const plan::Node& root, const std::function<void(const plan::Node&)>& visit);

ColumnSet IdsOf(std::span<const plan::Column> columns);
// With those that its subqueries take from outside.
ColumnSet ColumnsUsed(std::span<const ExpressionPtr> expressions);
// Those that it takes from enclosing queries.
ColumnSet OuterColumns(const plan::Node& node);
// Whether the expression has columns, and only of these.
bool IsOver(const ExpressionPtr& expression, const ColumnSet& columns);
// The column that the expression is, perhaps under another type.
std::optional<plan::ColumnId> BareColumn(const plan::Expression& expression);
Columns Among(const Columns& columns, const ColumnSet& wanted);
Columns Joined(Columns first, const Columns& second);
Schema SchemaOf(const Columns& columns);

// The terms of nested ANDs, or of nested ORs. Null and a condition that is just true have none.
Expressions Conjuncts(const ExpressionPtr& condition);
Expressions Disjuncts(const ExpressionPtr& condition);

// The node's rows with exactly these of its columns.
NodePtr Select(NodePtr node, const Columns& columns);
// The node itself if there are no conditions.
NodePtr Filtered(NodePtr node, const Expressions& conditions);

// Gives columns that a plan does not have yet.
class ColumnMaker {
 public:
  explicit ColumnMaker(const plan::Node& plan);
  plan::Column New(Type type, std::string name) {
    return {next_++, std::move(type), std::move(name)};
  }
  plan::Column For(const plan::Expression& value) { return New(value.type, plan::ToString(value)); }

 private:
  plan::ColumnId next_ = 0;
};

}  // namespace skep::cluster
