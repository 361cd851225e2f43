#include "catalog/remote/remote_transactions.h"

#include <algorithm>

#include "catalog/remote/remote_handle.h"
#include "catalog/remote/transaction_calls.h"

namespace skep::remote {
namespace {

using hms::Only;

LockMode ModeOf(hms::LockType::type type) {
  if (type == hms::LockType::SHARED_READ) return LockMode::kSharedRead;
  if (type == hms::LockType::SHARED_WRITE) return LockMode::kSharedWrite;
  return type == hms::LockType::EXCL_WRITE ? LockMode::kExclusiveWrite : LockMode::kExclusive;
}

CompactionInfo::State StateOf(std::string_view text) {
  using enum CompactionInfo::State;
  if (text == "initiated") return kInitiated;
  if (text == "working") return kWorking;
  if (text == "ready for cleaning") return kReadyForCleaning;
  if (text == "succeeded") return kSucceeded;
  return text == "failed" ? kFailed : kRefused;
}

}  // namespace

std::unique_ptr<TransactionHandle> RemoteTransactions::NewTransaction(
    std::string user, std::chrono::milliseconds /*timeout*/) {
  return NewHandle(client_, scope_, std::move(user));
}

std::vector<TransactionInfo> RemoteTransactions::ListTransactions() {
  std::vector<TransactionInfo> transactions;
  for (const hms::TxnInfo& info :
       client_.Ask<hms::GetOpenTxnsInfoResponse>("get_open_txns_info").open_txns) {
    if (info.state == hms::TxnState::COMMITTED) continue;
    transactions.push_back({.id = info.id,
                            .aborted = info.state == hms::TxnState::ABORTED,
                            .started = info.startedTime,
                            .last_heartbeat = info.lastHeartbeatTime,
                            .user = info.user,
                            .host = info.hostname});
  }
  std::ranges::sort(transactions, {}, &TransactionInfo::id);
  return transactions;
}

std::vector<LockInfo> RemoteTransactions::ListLocks() {
  using Reply = Only<std::vector<hms::ShowLocksResponseElement>>;
  std::vector<LockInfo> locks;
  for (const auto& lock : client_.Ask<Reply>("show_locks", hms::ShowLocksRequest()).value) {
    const bool waits = lock.state != hms::LockState::ACQUIRED;
    locks.push_back(
        {.id = lock.lockid,
         .request = {lock.dbname + "." + lock.tablename, lock.partname, ModeOf(lock.type)},
         .blocked_by = waits ? std::optional(lock.blockedByExtId) : std::nullopt,
         .requested = lock.acquiredat,
         .transaction = {.id = lock.txnid,
                         .last_heartbeat = lock.lastheartbeat,
                         .user = lock.user,
                         .host = lock.hostname}});
  }
  std::ranges::stable_sort(locks, {}, &LockInfo::id);
  return locks;
}

std::vector<CompactionInfo> RemoteTransactions::ListCompactions(
    std::optional<std::string_view> table) {
  using Reply = Only<std::vector<hms::ShowCompactResponseElement>>;
  hms::ShowCompactRequest request;
  if (table) {
    request.__set_dbName(DatabaseOf(*table));
    request.__set_tbName(NameOf(*table));
  }
  std::vector<CompactionInfo> compactions;
  for (const auto& row : client_.Ask<Reply>("show_compact", request).value) {
    const std::string name = row.dbname + "." + row.tablename;
    if (table && name != *table) continue;  // Hive 3 lists them all.
    compactions.push_back(
        {.id = row.id,
         .table = name,
         .partition = row.partitionname,
         .type = row.type == hms::CompactionType::MINOR ? CompactionType::kMinor
                                                        : CompactionType::kMajor,
         .state = StateOf(row.state),
         .automatic = !row.initiatorId.empty() && !row.initiatorId.ends_with("-manual"),
         .transaction = row.txnId,
         .highest_write = row.hightestWriteId,
         .started = row.start > 0 ? row.start : row.enqueueTime,
         .ended = std::max<int64_t>(row.endTime > 0 ? row.endTime : row.commitTime, 0),
         .host = row.workerid.substr(0, row.workerid.rfind('-')),
         .error = row.errorMessage});
  }
  std::ranges::sort(compactions, {}, &CompactionInfo::id);
  return compactions;
}

void RemoteTransactions::AbortTransactions(std::span<const int64_t> ids) {
  // The metastore would pass over such a one in silence.
  const std::vector<TransactionInfo> known = ListTransactions();
  for (const int64_t id : ids) {
    if (std::ranges::count(known, id, &TransactionInfo::id) > 0) continue;
    throw Error(ErrorCode::kTransactionState, "Transaction {} is not open", id)
        .Remedy("SHOW TRANSACTIONS lists those that are.");
  }
  client_.Ask("abort_txns", Only<std::vector<int64_t>>{{ids.begin(), ids.end()}});
}

void RemoteTransactions::SeedIds(std::string_view table, int64_t write, int64_t transaction) {
  const ValidIds transactions = GetTransactionIds(client_, 0);
  const int64_t last = GetWriteIds(client_, table, transactions).high_water_mark;
  const bool can_seed = last == 0 && client_.Generation() >= 4;
  if (transaction > transactions.high_water_mark || (!can_seed && write - last > kMostSkippedIds)) {
    throw Error(ErrorCode::kUnsupported,
                "The folders of {} have ids that the metastore is far from giving out", table)
        .Remedy("INSERT ... SELECT * FROM orc.`/their/path` copies their rows.");
  }
  if (write <= last) return;
  scope_.InChange([&](Change& change) {
    int64_t& seed = change.seeds[std::string(table)];
    seed = std::max(seed, write);
  });
}

std::optional<int64_t> RemoteTransactions::LastBatch(std::string_view table,
                                                     std::string_view /*writer*/) {
  throw Error(ErrorCode::kUnsupported,
              "A Hive metastore cannot record which batches of a writer the ACID table {} has",
              table)
      .Remedy("Leave out the writer's id, or use a Delta table.");
}

std::optional<int64_t> RemoteTransactions::DelegateCompaction(const CompactionInfo& compaction) {
  if (TakesWorkers(client_)) return std::nullopt;
  return QueueCompaction(client_, compaction, "").id;
}

}  // namespace skep::remote
