#pragma once

#include <functional>
#include <vector>

#include "tables/acid/compaction_plan.h"
#include "tables/acid/new_folders.h"

namespace skep::acid {

// Stages the output of a full ACID table's compaction, a bucket on each thread. Live rows keep
// their identities; deleted and aborted ones go. A minor compaction keeps the deletes of older
// rows.
std::vector<NewFolder> CompactEvents(const Table& table, const Partition& partition,
                                     const CompactionPlan& plan, const ValidIds& writes,
                                     const Settings& settings, Staging& staging,
                                     const std::function<void()>& check);

}  // namespace skep::acid
