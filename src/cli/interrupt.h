#pragma once

#include <csignal>

namespace skep::cli {

// While one exists, Ctrl-C is recorded and does not end the process. They can be nested.
class InterruptScope {
 public:
  enum class Reads : bool { kResume, kFail };

  // `reads` says what becomes of a system call that Ctrl-C interrupts.
  explicit InterruptScope(Reads reads);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  // Whether Ctrl-C was pressed since this scope began. Safe on any thread.
  bool Interrupted() const;

 private:
  struct sigaction previous_{};
  int count_at_start_;
};

}  // namespace skep::cli
