#pragma once

#include <functional>

// Lets whoever runs a statement put its share of the machine to other use while it only waits.
namespace skep {

using Wait = std::function<void()>;

// Runs `wait`, which may take as long as another user likes, through this thread's handler if any.
void WaitForOthers(const Wait& wait);

// This thread's handler, for as long as it lives. `around` must call the wait that it is given.
class WaitHandler {
 public:
  using Around = std::function<void(const Wait&)>;

  explicit WaitHandler(Around around);
  ~WaitHandler();
  WaitHandler(const WaitHandler&) = delete;
  WaitHandler& operator=(const WaitHandler&) = delete;

 private:
  const Around around_;
  const Around* const outer_;
};

}  // namespace skep
