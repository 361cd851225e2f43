#pragma once

#include <span>
#include <vector>

#include "engine/scan/table_source.h"

namespace skep {

// Whether the split can be relied on to hold rows of Split::bucket only. Unless Skep wrote the
// file, this reads its first and last keys.
bool KeepsToItsBucket(TableSource& table, const Split& split);

// These remove the files whose bucket can have no wanted row. There is a predicate per column.
void PruneBuckets(TableSource& table, std::span<const Predicate> predicates,
                  std::vector<Split>& splits);
void PruneBuckets(TableSource& table, const plan::BucketSample& sample, std::vector<Split>& splits);

}  // namespace skep
