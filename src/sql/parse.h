// The parser's entry points. Each takes the whole of its text or throws an Error with a position:
// a syntax error, or kUnsupported for HiveQL that Skep knows and cannot run.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/statement.h"

namespace skep::sql {

// How deep expressions, subqueries, joins and types may nest.
inline constexpr int kMaxNesting = 1000;

// What text in double quotes is. Text that the tree keeps, such as a view's, always reads back with
// kString.
enum class DoubleQuotes : uint8_t { kString, kName };

// One statement, whose variables have been substituted, and a parameter for each ? in it.
Statement ParseStatement(std::string_view text, DoubleQuotes quotes = DoubleQuotes::kString,
                         std::span<const Parameter> parameters = {});

QueryPtr ParseQuery(std::string_view text);
TableName ParseTableName(std::string_view text);
ExpressionPtr ParseExpression(std::string_view text);

// A type as DDL spells it: DECIMAL(10, 2), MAP<STRING, ARRAY<INT>>.
Type ParseType(std::string_view text);

// The inverses of the lexer: text that reads back as exactly this name or this string.
std::string QuoteIdentifier(std::string_view name);
std::string QuoteString(std::string_view text);

}  // namespace skep::sql
