#pragma once

#include <memory>

#include "interchange/arrow_types.h"
#include "tables/snapshot.h"

namespace skep {

// Arrow batches as a table, which any number of scans can read in parallel and in place. Their
// columns have the types of `schema`, as ReadArray asks.
std::shared_ptr<const Snapshot> SnapshotOfBatches(Schema schema, ArrowBatches batches);

}  // namespace skep
