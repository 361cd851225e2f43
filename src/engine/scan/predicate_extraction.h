#pragma once

#include "filter/predicate.h"
#include "vector/physical.h"

namespace skep {

// The values that may pass a condition on one column of the given type. Whatever it does not
// understand allows everything.
Predicate ExtractPredicate(const duckdb::Expression& condition, const Type& type);

}  // namespace skep
