#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analyzer/analysis.h"

namespace skep {

// Holds the rows that a statement writes to the rules of their table: types, defaults, generated
// columns, constraints and sort order. Columns are given by their positions in the rules.
class RowShaper {
 public:
  RowShaper(Analysis& analysis, const RowRules& rules) : analysis_(analysis), rules_(rules) {}

  const Schema& columns() const { return rules_.columns; }
  // Refuses a name that is unknown or repeated.
  std::vector<size_t> Find(std::span<const sql::Identifier> names) const;
  Typed Convert(const Typed& value, size_t column) const;
  // NULL for a generated column, which Finish fills in.
  Typed DefaultOf(size_t column) const;
  bool IsGenerated(size_t column) const;

  // `rows` has the table's columns first, and keeps any others. `is_given` tells, for a generated
  // column, the rows in which the statement has given it a value, which must then be the right one.
  // Rows that fail `is_written` are not checked.
  plan::NodePtr Finish(plan::NodePtr rows, const std::function<Typed(size_t)>& is_given,
                       const Typed& is_written) const;

 private:
  struct Requirement {
    Typed condition;
    std::string failure;
  };

  Typed Stored(const std::string& what, const std::string& text, const TypedList& row) const;
  Typed Generate(size_t column, const TypedList& row) const;
  std::vector<Requirement> Constraints(const TypedList& row) const;
  plan::NodePtr Sort(plan::NodePtr rows) const;

  Analysis& analysis_;
  const RowRules& rules_;
};

}  // namespace skep
