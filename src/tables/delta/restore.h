#pragma once

#include "tables/delta/revision.h"

namespace skep::delta {

// Gives it the files and the definition of an earlier version. The protocol is never lowered.
// Returns the check for its commit, which throws if VACUUM has deleted a file of that version.
std::function<void()> PrepareRestore(const TableVersion& earlier, Revision& revision);

}  // namespace skep::delta
