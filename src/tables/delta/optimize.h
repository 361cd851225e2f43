#pragma once

#include <functional>

#include "tables/delta/new_files.h"

// OPTIMIZE moves rows to other files, and changes none.
namespace skep::delta {

// Joins the small files of each partition that passes the test, and rewrites those that have
// deletion vectors. An empty test passes all.
void JoinSmallFiles(std::function<bool(const Row&)> test, Revision& revision,
                    const std::function<void()>& check);

// Completes `files`, and removes all others of their partitions. Throws unless they have as many
// rows as those.
void ReplacePartitions(NewFiles& files, Revision& revision, const std::function<void()>& check);

}  // namespace skep::delta
