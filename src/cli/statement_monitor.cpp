#include "cli/statement_monitor.h"

#include <algorithm>

namespace skep::cli {
namespace {

constexpr std::chrono::milliseconds kTick{50};
constexpr double kQuietSeconds = 1;
constexpr size_t kBarWidth = 40;

std::string ProgressLine(std::optional<double> fraction, double seconds) {
  if (!fraction) return fmt::format("Running... {:.1f} s", seconds);
  const double done = std::clamp(*fraction, 0.0, 1.0);
  const std::string bar(static_cast<size_t>(done * kBarWidth), '=');
  return fmt::format("[{:<{}}] {:3.0f}% {:.1f} s", bar, kBarWidth, done * 100, seconds);
}

}  // namespace

StatementMonitor::StatementMonitor(Session& session, Console& console, bool show_progress)
    : session_(session),
      console_(console),
      show_progress_(show_progress),
      thread_(&StatementMonitor::Watch, this) {
  // Progress has a cost, so the engine tracks it only once it has been asked for it.
  if (show_progress) session_.Progress();
}

StatementMonitor::~StatementMonitor() {
  {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
  }
  wake_.notify_one();
  thread_.join();
  console_.ShowProgress("");
}

double StatementMonitor::Seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void StatementMonitor::Watch() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kTick, [this] { return finished_; })) {
    // Repeated, because a statement may run several queries in turn.
    if (Interrupted()) session_.Cancel();
    if (show_progress_ && Seconds() >= kQuietSeconds) {
      console_.ShowProgress(ProgressLine(session_.Progress(), Seconds()));
    }
  }
}

}  // namespace skep::cli
