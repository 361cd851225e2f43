#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "engine/engine.h"
#include "tables/acid/acid_table.h"
#include "tables/table_change.h"

namespace skep {

// A write, and the queries that give it rows.
struct Branch {
  std::vector<plan::NodePtr> plans;
  std::unique_ptr<StagedWrite> write;
  std::string error_if_empty;  // if set, the statement fails with it unless there are rows
};

struct WriteOutcome {
  int64_t rows = 0;
  std::vector<std::string> warnings;  // for the user
};

// All queries run before the first commit, so each sees the tables as they were.
WriteOutcome RunBranches(std::span<const Branch> branches, const Environment& environment,
                         Engine& engine);

// One INSERT of the query's rows into these columns.
Branch PlanInsert(const Table& table, const ChangeRequest& request, const sql::Query& query,
                  std::vector<sql::Identifier> columns, const Environment& environment);

// Null for a plain table.
std::unique_ptr<TableChange> BeginChange(const Table& table, const ChangeRequest& request,
                                         const Environment& environment);

}  // namespace skep
