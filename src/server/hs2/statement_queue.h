#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>

#include "server/metrics.h"

namespace skep::server {

// Limits how many statements run at once. The next turn goes to the user who has the fewest
// running, and among those to the statement that has waited longest. Safe on any thread.
class StatementQueue {
  struct Entry {
    std::string user;
    bool alone = false;
    bool running = false;
    bool lent = false;
    bool returning = false;
    bool had_company = false;
  };

 public:
  // A statement's right to run, for as long as it lives.
  class Turn {
   public:
    // Waits for it. With `alone`, no other runs meanwhile. `check` is called often, and may throw.
    Turn(StatementQueue& queue, std::string user, bool alone, std::function<void()> check);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    // Lets another run during `wait`, and then takes the next turn that is free. As it may hold
    // locks by then, it goes on without one after a few seconds.
    void LendDuring(const std::function<void()>& wait);
    // Whether another statement has run at the same time.
    bool HadCompany() const;

   private:
    void Await(std::chrono::steady_clock::time_point deadline);
    void Leave();

    StatementQueue& queue_;
    std::function<void()> check_;
    std::list<Entry>::iterator entry_;
  };

  StatementQueue(size_t most_running, Metrics& metrics)
      : most_running_(most_running), metrics_(metrics) {}

 private:
  void Admit();

  size_t most_running_;
  Metrics& metrics_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Entry> entries_;  // in order of arrival
};

}  // namespace skep::server
