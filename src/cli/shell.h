#pragma once

#include "cli/console.h"
#include "cli/script_runner.h"
#include "session/session.h"

namespace skep::cli {

// Reads statements from the terminal and runs them, until the user leaves.
void RunShell(Session& session, ScriptRunner& runner, Console& console);

}  // namespace skep::cli
