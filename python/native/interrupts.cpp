#include "interrupts.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "bindings.h"

namespace skep::python {

void CheckSignals() {
  // Another library's thread must not wait for the GIL, whose holder may be waiting for that
  // thread.
  if (syscall(SYS_gettid) != getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (gil && PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace skep::python
