#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "session/session.h"

namespace skep {

class HeldTransaction;

// A query that only filters and projects one table, as tasks for cluster::ReadShare that all read
// one snapshot. While it lives, no cleaner removes their files; a task that finds one gone fails.
// The session must outlive it, and must not be between BEGIN and COMMIT.
class PinnedQuery {
 public:
  PinnedQuery(Session& session, std::string_view query, size_t most_tasks,
              const sql::Parameters& parameters = {});
  ~PinnedQuery();
  PinnedQuery(const PinnedQuery&) = delete;
  PinnedQuery& operator=(const PinnedQuery&) = delete;

  const Schema& columns() const { return columns_; }
  // In the order of the table's files. There are none if no file can have a wanted row.
  const std::vector<std::string>& tasks() const { return tasks_; }

 private:
  std::unique_ptr<HeldTransaction> held_;
  Schema columns_;
  std::vector<std::string> tasks_;
};

}  // namespace skep
