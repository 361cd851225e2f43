#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "common/settings.h"
#include "engine/spill_folder.h"
#include "vector/physical.h"

namespace skep {

// The DuckDB instance behind an Engine, and the queries that are running on it.
class Runtime {
 public:
  // A connection that Cancel reaches for as long as it lives.
  class Connection {
   public:
    Connection(Runtime& runtime, const Settings& settings);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    duckdb::Connection* operator->() { return &connection_; }

   private:
    Runtime& runtime_;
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
  struct Limits {
    int64_t threads = 0;
    int64_t memory = 0;  // 0 leaves DuckDB's share of the machine
    std::string spill_parent;

    bool operator==(const Limits&) const = default;
  };

  // Starts DuckDB, or starts it again if the settings have changed.
  duckdb::DuckDB& Database(const Settings& settings);

  Limits limits_;
  std::optional<SpillFolder> spill_folder_;  // outlives the database
  std::unique_ptr<duckdb::DuckDB> database_;
  std::optional<std::string> unparsed_field_;

  std::atomic<bool> cancelled_ = false;
  mutable std::atomic<bool> progress_watched_ = false;
  mutable std::mutex mutex_;
  std::vector<duckdb::Connection*> running_;
};

}  // namespace skep
