#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "tables/staged_write.h"

namespace skep {

// Commits the prepared writes of one statement, and returns their warnings. Those of one table make
// one commit, and one transaction of the catalog, which `also` joins, decides them all.
std::vector<std::string> CommitWrites(std::span<StagedWrite* const> writes,
                                      const Environment& environment,
                                      const std::function<void()>& also = {});

}  // namespace skep
