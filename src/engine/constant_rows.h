#pragma once

#include <optional>
#include <vector>

#include "plan/node.h"

// Plans whose one row needs no DuckDB.
namespace skep {

// Whether it gives the same for the same children wherever and however often it runs.
bool IsPure(const plan::Expression& expression);

plan::NodePtr OneRow(std::vector<plan::Column> columns, Row values);

// The row of a plan such as SELECT 1, as columns of one value.
std::optional<std::vector<std::vector<Value>>> ConstantRow(const plan::Node& node);

}  // namespace skep
