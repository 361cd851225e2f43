#pragma once

#include <functional>
#include <map>
#include <vector>

#include "tables/acid/compaction_plan.h"
#include "tables/acid/new_folders.h"

namespace skep::acid {

// Of one partition of a full ACID table.
struct Compaction {
  Table table;
  Partition partition;
  CompactionPlan plan;
  ValidIds writes;
};

struct CompactedFiles {
  std::vector<StagedFile> rows;
  std::vector<StagedFile> deletes;
};

// The bytes of the rows that it reads, for each bucket that has any files.
std::map<int32_t, int64_t> BytesByBucket(const Compaction& compaction);

// Stages the output of all buckets, one on each thread, or of only one, for the folder `home`. Live
// rows keep their identities; deleted and aborted ones go. A minor compaction keeps the deletes of
// older rows.
CompactedFiles CompactBuckets(const Compaction& compaction, std::optional<int32_t> only,
                              const Settings& settings, Staging& staging, const std::string& home,
                              const std::function<void()>& check);

std::vector<NewFolder> FoldersOf(const Compaction& compaction, CompactedFiles files,
                                 Staging& staging);

}  // namespace skep::acid
