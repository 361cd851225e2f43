#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "common/settings.h"
#include "engine/cache/data_cache.h"
#include "vector/physical.h"

namespace skep {

// The queries that one Engine is running. All Engines that ask for the same threads and memory
// share one DuckDB instance, and so those limits.
class Runtime {
  struct Instance;

 public:
  // A connection that Cancel reaches for as long as it lives.
  class Connection {
   public:
    Connection(Runtime& runtime, const Settings& settings);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    duckdb::Connection* operator->() { return &connection_; }
    // For one query. The instance's cache is emptied if the settings give it another size.
    CacheUse UseCache(const Settings& settings);

   private:
    Runtime& runtime_;
    std::shared_ptr<Instance> instance_;
    duckdb::Connection connection_;
  };

  Runtime() = default;
  ~Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  void Cancel();
  void Resume() {
    cancelled_ = false;
    unparsed_field_.reset();
  }
  void ThrowIfCancelled() const;
  std::optional<double> Progress() const;
  // For the statement's own thread.
  std::optional<std::string>& unparsed_field() { return unparsed_field_; }

 private:
  // Starts DuckDB, unless it is running with these settings.
  std::shared_ptr<Instance> InstanceFor(const Settings& settings);

  std::shared_ptr<Instance> instance_;  // kept for the next statement
  std::optional<std::string> unparsed_field_;

  std::atomic<bool> cancelled_ = false;
  mutable std::atomic<bool> progress_watched_ = false;
  mutable std::mutex mutex_;
  std::vector<duckdb::Connection*> running_;
};

}  // namespace skep
