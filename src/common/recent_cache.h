#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace skep {

// Keeps the values that were used last, up to a total weight. Safe on any thread.
template <typename T>
class RecentCache {
 public:
  explicit RecentCache(size_t most_weight) : most_weight_(most_weight) {}

  std::shared_ptr<const T> Find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void Put(std::string key, std::shared_ptr<const T> value, size_t weight) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) Erase(found->second);
    if (weight > most_weight_) return;
    while (weight_ + weight > most_weight_) Erase(std::prev(entries_.end()));
    entries_.push_front({std::move(key), std::move(value), weight});
    index_.emplace(entries_.front().key, entries_.begin());
    weight_ += weight;
  }

  // As Put for a new key, unless it would displace a value that `is_in_use`.
  template <typename Test>
  bool Offer(std::string key, std::shared_ptr<const T> value, size_t weight, Test is_in_use) {
    std::unique_lock lock(mutex_);
    while (weight_ + weight > most_weight_) {
      if (weight > most_weight_ || is_in_use(*entries_.back().value)) return false;
      Erase(std::prev(entries_.end()));
    }
    lock.unlock();
    Put(std::move(key), std::move(value), weight);
    return true;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const T> value;
    size_t weight = 0;
  };
  using Entries = std::list<Entry>;

  void Erase(Entries::iterator entry) {
    weight_ -= entry->weight;
    index_.erase(entry->key);
    entries_.erase(entry);
  }

  size_t most_weight_;
  std::mutex mutex_;
  Entries entries_;  // the latest first
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
  size_t weight_ = 0;
};

}  // namespace skep
