#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "session/session.h"

namespace skep {

class HeldTransaction;

struct SharedQuery {
  Schema columns;
  // For cluster::ReadShare, in the order of the table's files. There are none if no file can have
  // a wanted row.
  std::vector<std::string> tasks;
};

// One state of the ACID tables, for tasks to read. While it lives, no cleaner removes their files;
// a task that finds one gone fails. The session must outlive it, and must not be between BEGIN and
// COMMIT.
class PinnedSnapshot {
 public:
  explicit PinnedSnapshot(Session& session);
  ~PinnedSnapshot();
  PinnedSnapshot(const PinnedSnapshot&) = delete;
  PinnedSnapshot& operator=(const PinnedSnapshot&) = delete;

  const Settings& settings() const;
  // The query must only filter and project one table. The counts are as in cluster::PlanShares.
  SharedQuery Share(std::string_view query, size_t most_tasks,
                    const sql::Parameters& parameters = {}, int64_t least_bytes = 0);

 private:
  std::unique_ptr<HeldTransaction> held_;
};

}  // namespace skep
