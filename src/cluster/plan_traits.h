#pragma once

#include "cluster/plan_walk.h"

namespace skep::cluster {

// Whether another process could compute it, given its tables.
bool CanTravel(const ExpressionPtr& expression);
bool CanTravel(const plan::Node& plan);
// The same for just the operator, with its subqueries.
bool CanTravel(const plan::Node::Operator& op);

// Whether it may be computed anywhere and any number of times: it travels, is deterministic, and
// has no subquery.
bool IsPlain(const ExpressionPtr& expression);

// Whether each run gives the same rows, in whatever order its inputs' rows come.
bool IsRepeatable(const plan::Node& plan);

}  // namespace skep::cluster
