#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "cluster/task.h"

namespace skep::cluster {

// Runs a task on a thread, for a caller that pulls its blocks. Destroying it cancels the task.
class RunningTask {
 public:
  // The task and the engine must outlive it.
  RunningTask(Task& task, Engine& engine);
  ~RunningTask();
  RunningTask(const RunningTask&) = delete;
  RunningTask& operator=(const RunningTask&) = delete;

  // A partition and a block for it, or nothing at the end. Throws what the task has thrown.
  std::optional<std::pair<size_t, std::string>> Next();

 private:
  void Run(Task& task);

  Engine& engine_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<size_t, std::string>> blocks_;
  std::exception_ptr failure_;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  std::jthread thread_;
};

}  // namespace skep::cluster
