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

// Hive types an expression twice. The first time, only literals count as constants.
plan::ExpressionPtr AsComputed(plan::ExpressionPtr value, std::string name);
bool IsLiteral(const plan::Expression& value);
// It then folds constants, and prints the expression to parse it again (ASTBuilder). So a decimal
// constant inside it has only the digits that it shows, and a CHAR or VARCHAR becomes a STRING.
plan::ExpressionPtr AsReparsed(plan::ExpressionPtr value);

}  // namespace skep
