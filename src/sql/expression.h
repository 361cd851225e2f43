// The syntax tree of expressions. Nodes are immutable once parsed and may be shared.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "types/type.h"

namespace skep::sql {

struct Expression;
struct Parameter;
struct Query;
using ExpressionPtr = std::shared_ptr<const Expression>;
using QueryPtr = std::shared_ptr<const Query>;

// A name, folded to lower case, and where it was written.
struct Identifier {
  std::string name;
  SourcePosition position;
};

struct SortKey {
  ExpressionPtr expression;
  bool descending = false;
  std::optional<bool> nulls_first;  // Empty unless NULLS FIRST or NULLS LAST was written.
};

struct FrameBound {
  enum class Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
  Kind kind = Kind::kCurrentRow;
  int64_t amount = 0;  // For kPreceding and kFollowing.
};

struct WindowFrame {
  enum class Unit { kRows, kRange };
  Unit unit = Unit::kRows;
  FrameBound start;
  FrameBound end;  // CURRENT ROW when only a start was written.
};

// DISTRIBUTE BY and SORT BY are other spellings of the two lists; CLUSTER BY fills both.
struct Window {
  SourcePosition position;
  std::string base;  // The named window that this one refines (OVER w), or empty.
  std::vector<ExpressionPtr> partition_by;
  std::vector<SortKey> order_by;
  std::optional<WindowFrame> frame;
};

// What Expression::text holds for each kind of literal. A number has no sign (-1 is a call of
// "negative") and no suffix.
enum class LiteralKind {
  kNull,
  kBoolean,           // "true" or "false"
  kInteger,           // digits only: INT, else BIGINT, else DECIMAL
  kFractional,        // digits and a point: DECIMAL
  kTinyInt,           // 1Y
  kSmallInt,          // 1S
  kBigInt,            // 1L
  kFloat,             // 1F
  kDouble,            // 1D, or any number with an exponent
  kDecimal,           // 1BD; may have an exponent
  kString,            // unescaped, adjacent literals joined
  kDate,              // DATE '...'
  kTimestamp,         // TIMESTAMP '...'
  kTimestampLocalTz,  // TIMESTAMPLOCALTZ '...'
};

enum class ExpressionKind {
  kLiteral,  // `literal`, `text`; or `parameter`, for a ?
  kName,     // `name`; `text` is its spelling, `quoted` if in back quotes (a column regex, maybe)
  kField,    // children[0].name, with `text` and `quoted` too; t.c is kField over kName
  kStar,     // `*`, or `name`.* (for db.t.*, `text` is the database)
  kCall,     // name(children...); see below
  kCast,     // CAST(children[0] AS `type`)
  // INTERVAL children[0] `name`, where `name` is one of year, month, day, hour, minute,
  // second, "year to month" and "day to second". The child is any expression, often a literal.
  kInterval,
  kScalarSubquery,  // (`subquery`)
  kExists,          // EXISTS (`subquery`)
  kInSubquery,      // (children...) IN (`subquery`); NOT IN is a call of "not" over this
  kAnySubquery,     // children[0] `name` ANY|SOME (`subquery`), `name` being a comparison
  kAllSubquery,     // children[0] `name` ALL (`subquery`)
  kDefault,         // DEFAULT, in a row of VALUES or a select list
};

// Operators and special syntax are calls, under Hive's function names:
//
//   + - * / % div & | ^ ~ = <> < <= > >= <=>    == is "=", != is "<>"
//   negative, positive, not                     -x, +x, NOT x and !x
//   and, or                                     flat, with two or more children
//   concat                                      a || b || c, flat
//   like, rlike                                 REGEXP is "rlike"; NOT LIKE is not(like(..)), and
//                                               so for NOT IN and NOT BETWEEN
//   likeany, likeall (x, pattern...)            x LIKE ANY (...)
//   isnull, isnotnull, istrue, isnottrue, isfalse, isnotfalse     IS UNKNOWN is "isnull"
//   <=>, not(<=>)                               IS NOT DISTINCT FROM, IS DISTINCT FROM
//   between (x, low, high)
//   in (x, value...)
//   struct (a, b...)                            the row (a, b...), as in (a, b) IN ((1, 2));
//                                               (a AS x, b AS y) is named_struct('x', a, 'y', b)
//   index (x, i)                                x[i]
//   when (condition, result, ... [, else])      CASE WHEN
//   case (x, value, result, ... [, else])       CASE x WHEN
//   year, quarter, month, weekofyear, day, dayofweek, hour, minute, second     EXTRACT
//   floor_year ... floor_second                 FLOOR(x TO unit)
//   trim, ltrim, rtrim (x [, characters])       TRIM([BOTH|LEADING|TRAILING] [characters] FROM x)
//   substring (x, start [, length])             SUBSTRING(x FROM start FOR length)
//   cast_format (x, pattern), with `type`       CAST(x AS type FORMAT pattern)
//   current_date, current_timestamp             with or without parentheses
//
// A qualified function is named "db.f".
struct Expression {
  ExpressionKind kind = ExpressionKind::kLiteral;
  SourcePosition position;
  std::string name;
  std::string text;
  std::vector<ExpressionPtr> children;

  LiteralKind literal = LiteralKind::kNull;
  bool quoted = false;
  std::optional<Type> type;
  QueryPtr subquery;
  std::shared_ptr<const Parameter> parameter;

  // For calls only.
  bool distinct = false;                 // f(DISTINCT ...)
  bool star = false;                     // f(*), which has no children
  std::optional<bool> ignore_nulls;      // IGNORE NULLS or RESPECT NULLS, if written
  std::vector<SortKey> within_group;     // WITHIN GROUP (ORDER BY ...)
  std::shared_ptr<const Window> window;  // OVER ...

  // The longest path to a leaf, through subqueries too. The parser keeps the tree shallow enough
  // for a recursive walk.
  int height = 1;
};

}  // namespace skep::sql
