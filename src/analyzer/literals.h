#pragma once

#include "plan/expression.h"
#include "sql/expression.h"
#include "types/time_zone.h"

namespace skep {

// With `negated`, the number that a minus sign before the literal makes: -128Y has no positive
// twin.
plan::ExpressionPtr AnalyzeLiteral(const sql::Expression& literal, bool negated,
                                   const TimeZone& zone);

bool IsNumberLiteral(const sql::Expression& expression);

// Marks a constant as the result of the named function. Hive has some rules for literals alone.
plan::ExpressionPtr AsComputed(plan::ExpressionPtr value, std::string name);
bool IsLiteral(const plan::Expression& value);

}  // namespace skep
