#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/runner.h"
#include "tables/acid/compactor.h"

// A full ACID partition's compaction, with a task for each bucket.
namespace skep::cluster {

// As acid::CompactBuckets for all the buckets, whose files it leaves in a folder of `staging`.
acid::CompactedFiles CompactInTasks(const acid::Compaction& compaction,
                                    const std::vector<int32_t>& buckets, const Settings& settings,
                                    Staging& staging, Runner& runner, const Runner::Check& check);

// What a task does with StageOrder::compaction. Returns its Ending::compacted.
std::string CompactInTask(std::string_view order, size_t task, const Settings& settings,
                          const Runner::Check& check);

}  // namespace skep::cluster
