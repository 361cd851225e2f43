#include "common/stacks.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

namespace skep {

void ReserveStacks() {
  // Twice what has been measured. Only the pages in use take memory.
  constexpr size_t kBytes = size_t{8} << 20;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < kBytes) {
    limit.rlim_cur = std::min<rlim_t>(kBytes, limit.rlim_max);
    setrlimit(RLIMIT_STACK, &limit);
  }
  pthread_attr_t attributes;
  if (pthread_getattr_default_np(&attributes) != 0) return;
  size_t bytes = 0;
  pthread_attr_getstacksize(&attributes, &bytes);
  if (bytes < kBytes) {
    pthread_attr_setstacksize(&attributes, kBytes);
    pthread_setattr_default_np(&attributes);
  }
  pthread_attr_destroy(&attributes);
}

}  // namespace skep
