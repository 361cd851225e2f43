#pragma once

namespace skep {

// Gives the main thread, and those that start from now on, the stack that the deepest statement
// needs, unless they have more. Under `ulimit -s unlimited`, glibc gives a thread only 2 MiB.
void ReserveStacks();

}  // namespace skep
