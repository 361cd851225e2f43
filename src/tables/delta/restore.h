#pragma once

#include "tables/delta/revision.h"

namespace skep::delta {

// Commits the files and the definition of an earlier version. The protocol is never lowered. Throws
// if VACUUM has deleted a file of that version.
void Restore(const TableVersion& earlier, Revision& revision);

}  // namespace skep::delta
