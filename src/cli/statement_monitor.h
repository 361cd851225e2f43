#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/console.h"
#include "cli/interrupt.h"
#include "session/session.h"

namespace skep::cli {

// Watches one running statement from a thread of its own: cancels it on Ctrl-C, and draws a
// progress bar once it has run for a while.
class StatementMonitor {
 public:
  StatementMonitor(Session& session, Console& console, bool show_progress);
  ~StatementMonitor();
  StatementMonitor(const StatementMonitor&) = delete;
  StatementMonitor& operator=(const StatementMonitor&) = delete;

  // For when rows start to appear, which show progress well enough.
  void HideProgress() { show_progress_ = false; }
  bool Interrupted() const { return interrupts_.Interrupted(); }
  double Seconds() const;

 private:
  void Watch();

  Session& session_;
  Console& console_;
  std::atomic<bool> show_progress_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  InterruptScope interrupts_{InterruptScope::Reads::kResume};
  std::mutex mutex_;
  std::condition_variable wake_;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace skep::cli
