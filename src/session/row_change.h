#pragma once

#include "session/staged_run.h"

namespace skep {

// Begins an UPDATE, DELETE or MERGE, and analyses it against the state that it will change.
Branch PlanRowChange(const sql::RowChange& change, const Environment& environment);

}  // namespace skep
