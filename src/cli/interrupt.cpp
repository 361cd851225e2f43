#include "cli/interrupt.h"

#include <atomic>

namespace skep::cli {
namespace {

std::atomic<int> interrupt_count;

}  // namespace

InterruptScope::InterruptScope(Reads reads) : count_at_start_(interrupt_count) {
  sigaction(SIGINT, nullptr, &previous_);
  // A shell starts its background jobs with the signal ignored.
  if (previous_.sa_handler == SIG_IGN) return;
  struct sigaction action{};
  action.sa_handler = [](int) { ++interrupt_count; };
  action.sa_flags = reads == Reads::kResume ? SA_RESTART : 0;
  sigaction(SIGINT, &action, nullptr);
}

InterruptScope::~InterruptScope() { sigaction(SIGINT, &previous_, nullptr); }

bool InterruptScope::Interrupted() const { return interrupt_count != count_at_start_; }

}  // namespace skep::cli
