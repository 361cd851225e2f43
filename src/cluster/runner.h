#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/settings.h"

namespace skep::cluster {

// Stages that are joined by shuffles, and of which the last gives its blocks to the coordinator.
struct Job {
  struct Stage {
    std::string order;
    std::vector<std::string> shares;     // one for each task
    std::vector<std::string> broadcast;  // blocks for every task
    std::vector<size_t> inputs;          // positions of the stages that shuffle to it
  };

  std::vector<Stage> stages;  // each comes after its inputs
};

// What places tasks, moves their blocks and retries them. While a call waits it runs `check`, which
// can throw to end it.
class Runner {
 public:
  using Check = std::function<void()>;

  virtual ~Runner() = default;
  // How many tasks can run at once.
  virtual size_t Slots(const Check& check) = 0;
  // Calls `take` on this thread, with each block of one attempt of each task of the last stage.
  virtual void Run(const Job& job, const std::function<void(std::string block)>& take,
                   const Check& check) = 0;
};

// Runs the tasks here, one after the other, and holds their blocks in memory.
std::shared_ptr<Runner> InProcessRunner(const Settings& settings);

// The process's Spark application for these settings, which it starts if need be. Safe on any
// thread.
std::shared_ptr<Runner> SparkRunner(const Settings& settings);

}  // namespace skep::cluster
