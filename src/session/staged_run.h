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
};

// All queries run before the first commit, so each sees the tables as they were. Returns warnings
// for the user.
std::vector<std::string> RunBranches(std::span<const Branch> branches, const Settings& settings,
                                     Engine& engine);

// Null for a plain table.
std::unique_ptr<TableChange> BeginChange(const Table& table, const ChangeRequest& request,
                                         const Environment& environment);

}  // namespace skep
