#pragma once

#include <cstdint>
#include <string_view>

#include "common/settings.h"

namespace skep {
class WireReader;
class WireWriter;
}  // namespace skep

namespace skep::cluster {

// What a coordinator's bytes start with: its version of Skep, and its session's settings, with the
// zone by name and without those that describe its own machine.
void PutSettings(const Settings& settings, WireWriter& out);

// The session's settings for a task, to which `local` adds those of the task's machine. The
// process takes over those for storage. Refuses the bytes of another version.
Settings GetSettings(WireReader& in, const Properties& local);

// The local settings of a task that has `threads` of its machine's processors.
Properties ShareOfMachine(int64_t threads);
// Those of a task in the session's own process.
Properties LocalSettings(const Settings& settings);

}  // namespace skep::cluster
