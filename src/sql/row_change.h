// The syntax tree of UPDATE, DELETE and MERGE.
#pragma once

#include <vector>

#include "sql/query.h"

namespace skep::sql {

struct WhenClause {
  enum class Match { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Action { kUpdate, kDelete, kInsert };

  SourcePosition position;
  Match match = Match::kMatched;
  Action action = Action::kUpdate;
  ExpressionPtr condition;  // AND .., or null.
  // SET column = value, or INSERT [(columns)] VALUES (values).
  std::vector<Identifier> columns;
  std::vector<ExpressionPtr> values;
  bool star = false;  // SET * and INSERT *, which take the source's columns by name.
};

// UPDATE and DELETE have no source, and one clause for the rows that WHERE matches.
struct RowChange {
  std::vector<WithQuery> with;
  TableName table;
  std::string alias;  // Empty if none.
  RelationPtr source;
  ExpressionPtr condition;  // WHERE or ON; null for all rows.
  std::vector<WhenClause> clauses;
};

}  // namespace skep::sql
