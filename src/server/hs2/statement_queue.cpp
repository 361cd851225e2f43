#include "server/hs2/statement_queue.h"

#include <chrono>
#include <map>
#include <string_view>
#include <utility>

namespace skep::server {

void StatementQueue::Admit() {
  std::map<std::string_view, size_t> running_by_user;
  size_t running = 0;
  bool reserved = false;
  for (const Entry& entry : entries_) {
    if (!entry.running) continue;
    ++running_by_user[entry.user];
    ++running;
    reserved |= entry.alone;
  }
  const auto rank = [&](const Entry& entry) {
    return std::pair(!entry.returning, running_by_user[entry.user]);
  };
  while (!reserved && running < most_running_) {
    Entry* next = nullptr;
    for (Entry& entry : entries_) {
      if (entry.running || entry.lent) continue;
      if (next == nullptr || rank(entry) < rank(*next)) next = &entry;
    }
    if (next == nullptr || (next->alone && running > 0)) break;
    next->running = true;
    reserved = next->alone;
    ++running_by_user[next->user];
    ++running;
    changed_.notify_all();
  }
  for (Entry& entry : entries_) entry.had_company |= entry.running && running > 1;
  metrics_.statements_running = static_cast<int64_t>(running);
  metrics_.statements_waiting = static_cast<int64_t>(entries_.size() - running);
}

StatementQueue::Turn::Turn(StatementQueue& queue, std::string user, bool alone,
                           std::function<void()> check)
    : queue_(queue), check_(std::move(check)) {
  {
    const std::scoped_lock lock(queue.mutex_);
    entry_ = queue.entries_.insert(queue.entries_.end(), {std::move(user), alone});
  }
  try {
    Await(std::chrono::steady_clock::time_point::max());
  } catch (...) {
    Leave();
    throw;
  }
}

void StatementQueue::Turn::Await(std::chrono::steady_clock::time_point deadline) {
  constexpr std::chrono::milliseconds kCheckEvery(50);
  std::unique_lock lock(queue_.mutex_);
  entry_->returning = std::exchange(entry_->lent, false);
  queue_.Admit();
  while (!queue_.changed_.wait_for(lock, kCheckEvery, [this] { return entry_->running; })) {
    if (std::chrono::steady_clock::now() >= deadline) {
      entry_->running = true;
      return queue_.Admit();
    }
    lock.unlock();
    check_();
    lock.lock();
  }
}

void StatementQueue::Turn::LendDuring(const std::function<void()>& wait) {
  constexpr std::chrono::seconds kLongestReturn(10);
  {
    const std::scoped_lock lock(queue_.mutex_);
    entry_->running = false;
    entry_->lent = true;
    queue_.Admit();
  }
  const auto take_back = [&] { Await(std::chrono::steady_clock::now() + kLongestReturn); };
  try {
    wait();
  } catch (...) {
    // The statement may begin again.
    take_back();
    throw;
  }
  take_back();
}

StatementQueue::Turn::~Turn() { Leave(); }

void StatementQueue::Turn::Leave() {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.entries_.erase(entry_);
  queue_.Admit();
}

bool StatementQueue::Turn::HadCompany() const {
  const std::scoped_lock lock(queue_.mutex_);
  return entry_->had_company;
}

}  // namespace skep::server
