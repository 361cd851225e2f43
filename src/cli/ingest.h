#pragma once

#include "cli/script_runner.h"

namespace skep::cli {

// `skep ingest`: commits standard input in batches until it ends, or until Ctrl-C. A batch is
// numbered by its last line, so that a writer which sends its input again resumes where the table
// stands, however the batches fall. Throws for a batch that fails; the earlier ones stay.
Flow RunIngest(Session& session, Console& console, const Options& options);

}  // namespace skep::cli
