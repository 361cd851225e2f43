#pragma once

#include "analyzer/expression_builder.h"

namespace skep {

// Hive's elt and field evaluate an argument only if they need it. This makes a call of one of them
// pass NULL for an argument that it does not need and that might fail.
Typed SkipUnneededArguments(const ExpressionBuilder& build, const Typed& call);

}  // namespace skep
