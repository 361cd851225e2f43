#pragma once

namespace skep::python {

// A Poll, for a thread that may or may not hold the GIL. On the main thread, it runs Python's
// signal handlers and throws what they raise, such as KeyboardInterrupt.
void CheckSignals();

}  // namespace skep::python
