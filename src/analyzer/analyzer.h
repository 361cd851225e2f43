#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "common/settings.h"
#include "fs/access.h"
#include "plan/node.h"
#include "sql/query.h"
#include "sql/row_change.h"
#include "tables/row_rules.h"

// From syntax to a typed plan: names, Hive's typing and its coercions. Errors carry positions.
namespace skep {

struct Macro {
  Schema parameters;
  sql::ExpressionPtr body;
};

// Tables outside the catalog, which a name with no database finds first.
using RegisteredTables = std::map<std::string, std::shared_ptr<const Snapshot>, std::less<>>;

// What a statement can see of its session. The catalog must outlive the plan.
struct Environment {
  Catalog& catalog;  // with the session's temporary tables laid over it
  const Settings& settings;
  Transaction& transaction;
  std::string database;
  std::string user;
  const std::map<std::string, Macro, std::less<>>* macros = nullptr;
  std::vector<std::string> files;  // from ADD FILE
  Access access;
  UserFunctions* user_functions = nullptr;
  const RegisteredTables* registered = nullptr;
};

struct OutputColumn {
  std::string name;   // _cN for an expression with no alias
  std::string label;  // Hive's: table.column for the columns of a *
  Type type;
};

struct AnalyzedQuery {
  plan::NodePtr plan;
  std::vector<OutputColumn> columns;
  // The catalog's tables and views that it reads, as database.name, and registered ones.
  std::vector<std::string> tables;
  // Where its own text names one of them with no database: ascending offsets in the statement.
  std::vector<uint32_t> unqualified_tables;
};

AnalyzedQuery AnalyzeQuery(const sql::Query& query, const Environment& environment);

struct InsertTarget {
  const RowRules& rules;
  // INSERT INTO t (a, b); empty when there is no list.
  std::vector<sql::Identifier> columns;
  // One per partition column: its static value, or nothing if the query gives it.
  std::vector<std::optional<Value>> partition_values;
};

// The plan's rows have the columns of the rules, in their types, with defaults filled in and in the
// order of SORTED BY. It fails, while it runs, on a row
// that breaks an enabled NOT NULL or CHECK constraint.
AnalyzedQuery AnalyzeInsert(const sql::Query& query, const InsertTarget& target,
                            const Environment& environment);

// The plan's rows have the columns of the rules, which are NULL unless a row is written; a
// RowAction; and the three fields of ROW__ID and the partition values of a row of `target`.
AnalyzedQuery AnalyzeRowChange(const sql::RowChange& change, const RowRules& rules,
                               const std::shared_ptr<const Snapshot>& target,
                               const Environment& environment);

// The type of an expression over the given columns, such as a macro's body or a CHECK.
Type AnalyzeExpressionType(const sql::Expression& expression, const Schema& columns,
                           const Environment& environment);

// The value of an expression that refers to no column.
Argument EvaluateConstant(const sql::Expression& expression, const Environment& environment);

// The database that a name refers to: `hive.t` and `hive.db.t` name the catalog, unless a real
// database has that name.
std::string ResolveDatabase(const sql::TableName& name, const Environment& environment);

// Throws, with the nearest name, if there is no such table or view.
Table ResolveTable(const sql::TableName& name, const Environment& environment);

}  // namespace skep
