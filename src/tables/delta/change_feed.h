#pragma once

#include <memory>
#include <string>

#include "tables/snapshot.h"

namespace skep::delta {

// The rows that the commits from `first` to `last` changed, with the columns _change_type,
// _commit_version and _commit_timestamp after the table's. An empty `last` is the latest commit.
// Refuses a range in which the table had no change feed, or had other columns.
std::shared_ptr<const Snapshot> OpenChangeFeed(const std::string& root, const Settings& settings,
                                               const TimeTravel& first, const TimeTravel& last);

}  // namespace skep::delta
