#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "catalog/catalog.h"
#include "catalog/transaction_manager.h"
#include "common/settings.h"
#include "server/caller.h"
#include "server/metastore/connection.h"

namespace skep::server::metastore {

// The open transactions of the service's clients, which belong to no connection. Each is one of the
// catalog's own, with a snapshot from the moment it opened, which keeps the cleaner from whatever
// its client may read. Safe on any thread, but not inside another catalog's Atomically.
//
// Calls throw hms::Failure for a transaction that is unknown, or is another user's.
class ClientTransactions {
 public:
  ClientTransactions(std::unique_ptr<Catalog> catalog, const Settings& settings);

  // A lock outside any transaction has a hidden one, with the lock's id, that Unlock ends.
  enum class Purpose : uint8_t { kTransaction, kLock };
  std::vector<int64_t> Open(const std::string& user, int count, Purpose purpose);
  void Heartbeat(int64_t id, const Caller& caller);
  // These two can be repeated.
  void Commit(int64_t id, const Caller& caller);
  void Abort(int64_t id, const Caller& caller);
  void AbortAbandoned();

  // These two return whether it has all the locks that it has asked for.
  bool Lock(int64_t id, std::span<const LockRequest> requests, const LockHolder& holder,
            const Caller& caller);
  bool CheckLocks(int64_t id, const Caller& caller);
  void Unlock(int64_t id, const Caller& caller);

  // The same id for each call, unless `anew`.
  int64_t WriteId(int64_t id, const std::string& table, bool anew, const Caller& caller);
  // What it says that it writes, by which its commit may clash with another's.
  void AddWrites(int64_t id, std::span<const WriteComponent> writes, const Caller& caller);
  // Empties the partitions as a write of the transaction that has this write id.
  void Truncate(const Table& table, std::span<const std::vector<std::string>> partitions,
                int64_t write_id, const Caller& caller);
  // Whether another has committed to a table that it may change rows of, since it opened.
  bool IsOutdated(int64_t id, const Caller& caller);

  // The strongest lock that the client has on a table, or if so asked on any part of it.
  std::optional<LockMode> LockOf(const LockHolder& holder, const std::string& table,
                                 bool on_any_part);
  bool HasWriteId(const std::string& table);

 private:
  using Clock = std::chrono::steady_clock;

  struct State {
    std::unique_ptr<TransactionHandle> handle;
    std::string user;
    Purpose purpose = Purpose::kTransaction;
    Clock::time_point last_heartbeat;
    ValidIds at_opening;
    std::vector<LockRequest> waiting;
    std::vector<LockRequest> held;
    LockHolder holder;  // who last asked for a lock
    std::map<std::string, int64_t> write_ids;
    std::set<WriteComponent> writes;
  };

  // Runs `work` under the mutex, and ends the transaction if it turns out to be aborted.
  void With(int64_t id, const Caller& caller, const std::function<void(State&)>& work);
  void End(int64_t id, std::string_view reason);
  void Remember(int64_t id, bool committed);
  static bool Grant(State& state);
  std::vector<WriteComponent> SettleWrites(const State& state);

  const std::unique_ptr<Catalog> catalog_;
  const std::chrono::milliseconds timeout_;
  std::mutex mutex_;
  std::map<int64_t, State> open_;
  std::map<int64_t, bool> ended_;  // the latest, and whether each committed
};

}  // namespace skep::server::metastore
