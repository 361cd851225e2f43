#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/error.h"
#include "plan/node.h"

namespace skep {

// A column of a FROM clause, and the names that reach it.
struct NamedColumn {
  enum class Visibility : uint8_t {
    kPlain,
    kVirtual,    // by name, but not in a *
    kQualified,  // only as t.c and in t.*: one side of a USING column
  };

  std::string table;     // its alias
  std::string database;  // set if `table` is the table's own name
  plan::Column column;
  Visibility visibility = Visibility::kPlain;
  // A partition column of a Hive table, which Hive leaves out of the * in a call such as hash(*).
  bool is_partition = false;
};

// Rows, and the names by which expressions over them find their columns.
struct Source {
  plan::NodePtr plan;
  std::vector<NamedColumn> columns;
};

class Grouping;

// Resolves names in one query block, and then in those around it.
class Scope {
 public:
  // `outer` may be null, and must outlive this scope.
  Scope(std::vector<NamedColumn> columns, Scope* outer);

  const std::vector<NamedColumn>& columns() const { return columns_; }
  Scope* outer() const { return outer_; }
  // Set during HAVING, whose subqueries can use this block's aggregates.
  Grouping* having = nullptr;
  // The columns that WHERE or a subquery fixes to a constant. Hive puts that in their place in a
  // call, where it may change the result's type.
  std::map<plan::ColumnId, plan::ExpressionPtr> pinned;

  // The table and the database may be empty. Null if there is no such column; throws if there are
  // several.
  const plan::Column* Find(std::string_view database, std::string_view table, std::string_view name,
                           SourcePosition position);
  bool HasTable(std::string_view table) const;
  [[noreturn]] void ThrowUnknown(std::string_view table, std::string_view name) const;

  // Where a column was last named, for errors that are found later.
  SourcePosition PositionOf(plan::ColumnId column) const;
  // The columns that subqueries have named since the last call.
  std::vector<plan::Column> TakeCorrelated();

 private:
  std::vector<NamedColumn> columns_;
  Scope* outer_;
  std::unordered_multimap<std::string_view, size_t> by_name_;
  std::map<plan::ColumnId, SourcePosition> positions_;
  std::vector<plan::Column> correlated_;
};

}  // namespace skep
