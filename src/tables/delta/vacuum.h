#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/settings.h"
#include "tables/delta/table_version.h"

namespace skep::delta {

struct VacuumRequest {
  std::optional<int64_t> retention_millis;  // by default the table's
  bool dry_run = false;
  std::vector<std::string> spared;  // the locations of other tables
  std::function<void()> check;      // can throw to stop it
};

// Deletes the files below the table's root that no version within the retention has, and that are
// older than it. It leaves hidden names, links and other tables' folders alone. Refuses a retention
// below the table's. Returns their paths, sorted.
std::vector<std::string> Vacuum(const TableVersion& version, const VacuumRequest& request,
                                const Settings& settings);

}  // namespace skep::delta
