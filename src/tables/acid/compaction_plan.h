#pragma once

#include <optional>

#include "catalog/transaction_manager.h"
#include "common/settings.h"
#include "tables/acid/partition.h"

namespace skep::acid {

// What a compaction may read: the snapshot's folders that lie below every open write id.
Listing Compactable(Listing all, const Visibility& visibility);

struct CompactionPlan {
  Listing sources;
  // The base, or the range of the deltas, that replaces them.
  Folder output;
};

// Nothing if it would change nothing.
std::optional<CompactionPlan> PlanCompaction(Listing compactable, const ValidIds& writes,
                                             CompactionType type);

// What Hive's thresholds ask for (CompactorUtil.determineCompactionType).
std::optional<CompactionType> DueCompaction(const Listing& compactable, const Table& table,
                                            const Settings& settings);

}  // namespace skep::acid
