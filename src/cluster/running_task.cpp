#include "cluster/running_task.h"

namespace skep::cluster {
namespace {

constexpr size_t kMostWaitingBlocks = 16;

}  // namespace

RunningTask::RunningTask(Task& task, Engine& engine) : engine_(engine) {
  engine.Resume();
  thread_ = std::jthread([this, &task] { Run(task); });
}

RunningTask::~RunningTask() {
  const std::scoped_lock lock(mutex_);
  is_abandoned_ = true;
  if (!has_ended_) engine_.Cancel();
  changed_.notify_all();
}

void RunningTask::Run(Task& task) {
  std::exception_ptr failure;
  try {
    task.Run(engine_, [this](size_t partition, std::string block) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return is_abandoned_ || blocks_.size() < kMostWaitingBlocks; });
      if (!is_abandoned_) blocks_.emplace_back(partition, std::move(block));
      changed_.notify_all();
    });
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  failure_ = failure;
  has_ended_ = true;
  changed_.notify_all();
}

std::optional<std::pair<size_t, std::string>> RunningTask::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_ended_ || !blocks_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
  if (blocks_.empty()) return std::nullopt;
  auto block = std::move(blocks_.front());
  blocks_.pop_front();
  changed_.notify_all();
  return block;
}

}  // namespace skep::cluster
