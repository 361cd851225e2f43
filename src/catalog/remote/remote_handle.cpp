#include "catalog/remote/remote_handle.h"

#include <algorithm>
#include <thread>

#include "catalog/remote/transaction_calls.h"
#include "catalog/transaction_rules.h"
#include "common/batches.h"
#include "common/identity.h"
#include "common/waiting.h"

// The argument of add_write_ids_to_min_history.
template <>
struct skep::hms::Codec<std::pair<std::string, int64_t>> {
  static constexpr TType kType = TType::T_MAP;
  static void Write(TProtocol& out, const std::pair<std::string, int64_t>& entry) {
    out.writeMapBegin(TType::T_STRING, TType::T_I64, 1);
    out.writeString(entry.first);
    out.writeI64(entry.second);
    out.writeMapEnd();
  }
};

namespace skep::remote {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;
using Operation = WriteComponent::Operation;

// The metastore finds no deadlocks, so whoever holds locks waits for more only this long.
constexpr milliseconds kLaterReadWait(30'000);
constexpr milliseconds kLaterWriteWait(5'000);
// Each question about a lock is a query and a write in the metastore's database.
constexpr milliseconds kLongestPause(500);
// An abort harms a reader only after a run of the cleaner, which takes longer than this.
constexpr milliseconds kFreshHeartbeat(250);

hms::LockComponent ComponentOf(const std::string& table, const std::string& partition,
                               hms::LockType::type type, hms::DataOperationType::type operation) {
  hms::LockComponent component;
  component.type = type;
  component.level = partition.empty() ? hms::LockLevel::TABLE : hms::LockLevel::PARTITION;
  component.dbname = DatabaseOf(table);
  component.__set_tablename(NameOf(table));
  if (!partition.empty()) component.__set_partitionname(partition);
  component.__set_operationType(operation);
  component.__set_isTransactional(true);
  return component;
}

// Hive's inserts take only a shared read lock, so an overwrite must keep readers out too.
LockMode ModeFor(Operation operation) {
  if (operation == Operation::kInsert) return LockMode::kSharedRead;
  return operation == Operation::kOverwrite ? LockMode::kExclusive : LockMode::kUpdate;
}

// Shared by a handle and the change that is to commit its transaction, which may outlive it.
struct Ending {
  explicit Ending(Client& client) : client(client) {}
  Ending(const Ending&) = delete;
  Ending& operator=(const Ending&) = delete;

  ~Ending() {
    if (id != 0 && !has_ended) TryAbort(client, id);
  }

  void Commit(bool is_alone) {
    if (compaction) client.Tell("mark_compacted", *compaction);
    compaction.reset();
    // From here on its files may be the table's, and must not be taken back.
    has_ended = true;
    try {
      CommitTransaction(client, id, is_alone);
    } catch (const Error&) {
      TryAbort(client, id);
      throw;
    }
  }

  Client& client;
  std::atomic<int64_t> id = 0;
  std::atomic<bool> has_ended = false;
  std::optional<hms::CompactionInfoStruct> compaction;
};

class Handle final : public TransactionHandle {
 public:
  Handle(Client& client, ChangeScope& scope, std::string user)
      : client_(client), scope_(scope), user_(std::move(user)) {}

  int64_t Open() override { return ending_->id = OpenTransaction(client_, user_); }

  int64_t OpenForCompaction() override {
    return ending_->id = OpenTransaction(client_, user_, hms::TxnType::COMPACTION);
  }

  void Heartbeat() override {
    const steady_clock::time_point sent = steady_clock::now();
    hms::HeartbeatRequest request;
    request.__set_txnid(id());
    client_.Ask("heartbeat", request);
    last_heartbeat_ = sent;
  }

  void RequireNotAborted() override {
    if (ending_->has_ended)
      throw Error(ErrorCode::kTransactionAborted, "Transaction {} has ended", id());
    if (id() != 0 && steady_clock::now() - last_heartbeat_.load() > kFreshHeartbeat) Heartbeat();
  }

  void RequestLocks(std::span<const LockRequest> requests) override {
    if (id() == 0) Open();
    const bool is_first = !std::exchange(has_requested_, true);
    if (is_first && !snapshot_) before_snapshot_.assign(requests.begin(), requests.end());
    Queue(requests, is_first ? std::nullopt : std::optional(kLaterReadWait));
  }

  bool CheckLocks() override {
    const steady_clock::time_point now = steady_clock::now();
    if (lock_.state == hms::LockState::WAITING && now >= next_check_) {
      lock_ = client_.Ask<hms::LockResponse>("check_lock", hms::Only<int64_t>{lock_.lockid});
      next_check_ = now + std::min<steady_clock::duration>((now - requested_) / 2, kLongestPause);
    }
    if (lock_.state == hms::LockState::ACQUIRED) return true;
    if (lock_.state == hms::LockState::WAITING && (!patience_ || now - requested_ < *patience_)) {
      return false;
    }
    throw Error(ErrorCode::kConflict, "Another transaction holds a lock on {}", awaited_);
  }

  void TakeSnapshot() override { Snapshot(); }

  Visibility View(std::string_view table) override {
    Visibility visibility{.writes = GetWriteIds(client_, table, Snapshot()),
                          .transactions = Snapshot()};
    // With metastore.txn.use.minhistorywriteid, the cleaner respects only those who say this.
    if (id() != 0 && viewed_.emplace(table).second) {
      client_.Either(
          "add_write_ids_to_min_history",
          [&](auto call) {
            client_.Ask(call, id(),
                        std::pair(std::string(table), visibility.writes.LastSettled() + 1));
          },
          [] {});
    }
    return visibility;
  }

  int64_t AllocateWriteId(std::string_view table) override {
    if (write_ids_.contains(table)) {
      throw Error(ErrorCode::kUnsupported,
                  "With a Hive metastore, a transaction that overwrites {} can write it only once, "
                  "and any other at most 4096 times",
                  table);
    }
    Snapshot();
    return write_ids_[std::string(table)] = remote::AllocateWriteId(client_, table, id());
  }

  void DeclareWrites(std::span<const WriteComponent> writes) override {
    LockFor(writes);
    // Hive lets two deletes of a partition both commit, so these are all updates to it.
    std::map<std::pair<std::string, bool>, std::vector<std::string>> partitions;
    for (const WriteComponent& write : writes) {
      if (write.operation == Operation::kMatch || !declared_.insert(write).second) continue;
      partitions[{write.table, write.operation == Operation::kInsert}].push_back(write.partition);
    }
    for (const auto& [key, names] : partitions) {
      Declare(key.first, names,
              key.second ? hms::DataOperationType::INSERT : hms::DataOperationType::UPDATE);
    }
  }

  // In a pool of its own, so that no other worker takes it, and it takes no other's.
  void StartCompaction(const CompactionInfo& compaction) override {
    std::optional<hms::CompactionInfoStruct>& taken = ending_->compaction;
    hms::FindNextCompactRequest request;
    request.__set_workerId(fmt::format("{}-{}", HostName(), id()));
    request.__set_poolName(fmt::format("skep-{}", id()));
    const hms::CompactionResponse queued = QueueCompaction(client_, compaction, request.poolName);
    if (queued.accepted) {
      taken = client_
                  .Tell<hms::Only<std::optional<hms::CompactionInfoStruct>>>("find_next_compact2",
                                                                             request)
                  .value;
    }
    if (!taken) {
      throw Error(ErrorCode::kTransactionState, "The compaction {} of {} is not finished yet",
                  queued.id, compaction.table)
          .Remedy("SHOW COMPACTIONS lists it.");
    }
    taken->__set_highestWriteId(compaction.highest_write);
    taken->__set_runas(user_);
    client_.Tell("update_compactor_state", *taken, id());
  }

  void Commit(std::span<const WriteComponent> writes,
              std::span<const StreamBatch> /*batches*/) override {
    DeclareWrites(writes);
    scope_.InChange([&](Change& change) {
      for (const auto& [table, write] : write_ids_) {
        change.stamps[table] = StampOf(client_, table, write, Snapshot());
      }
      change.transaction = id();
      change.commit = [ending = ending_, is_alone = locked_later_.empty()] {
        ending->Commit(is_alone);
      };
    });
  }

  void Abort(bool has_files, std::string_view reason) override {
    if (id() == 0 || ending_->has_ended) return;
    std::optional<hms::CompactionInfoStruct>& taken = ending_->compaction;
    if (taken) {
      taken->__set_errorMessage(std::string(reason));
      client_.Tell("mark_failed", *taken);
    }
    // The metastore would list it as aborted for minutes, and this is how every query ends.
    if (!has_files && declared_.empty() && !taken) {
      CommitTransaction(client_, id(), /*is_alone=*/true);
    } else {
      TryAbort(client_, id());
    }
    ending_->has_ended = true;
  }

 private:
  int64_t id() const { return ending_->id; }

  const ValidIds& Snapshot() {
    return snapshot_ ? *snapshot_ : snapshot_.emplace(GetTransactionIds(client_, id()));
  }

  // Hive 3 has no EXCL_WRITE, and its SHARED_WRITE is for one writer at a time.
  hms::LockType::type TypeOf(LockMode mode) {
    if (mode == LockMode::kExclusive) return hms::LockType::EXCLUSIVE;
    if (mode < LockMode::kSharedWrite) return hms::LockType::SHARED_READ;
    if (client_.Generation() < 4) {
      return mode == LockMode::kSharedWrite ? hms::LockType::SHARED_READ
                                            : hms::LockType::SHARED_WRITE;
    }
    return mode == LockMode::kSharedWrite ? hms::LockType::SHARED_WRITE : hms::LockType::EXCL_WRITE;
  }

  hms::LockResponse Lock(std::vector<hms::LockComponent> components) {
    hms::LockRequest request;
    request.component = std::move(components);
    request.__set_txnid(id());
    request.user = user_;
    request.hostname = HostName();
    request.__set_agentInfo("skep");
    // A second copy could queue behind someone who waits for the first.
    try {
      return client_.Tell<hms::LockResponse>("lock", request);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCommitUnknown) throw;
      throw Error(ErrorCode::kConnection, "The metastore's answer to a request for locks was lost");
    }
  }

  void Queue(std::span<const LockRequest> requests, std::optional<milliseconds> patience) {
    std::vector<hms::LockComponent> components;
    std::set<std::string> whole_tables;
    for (const LockRequest& request : requests) {
      const hms::LockType::type type = TypeOf(request.mode);
      components.push_back(ComponentOf(request.table, request.partition, type,
                                       type == hms::LockType::SHARED_READ
                                           ? hms::DataOperationType::SELECT
                                           : hms::DataOperationType::NO_TXN));
      if (!request.partition.empty()) whole_tables.insert(request.table);
    }
    for (const std::string& table : whole_tables) {
      components.push_back(
          ComponentOf(table, "", hms::LockType::SHARED_READ, hms::DataOperationType::SELECT));
    }
    lock_ = Lock(std::move(components));
    requested_ = steady_clock::now();
    next_check_ = requested_ + milliseconds(5);
    patience_ = patience;
    awaited_ = requests.front().table;
  }

  bool WasLockedFor(const WriteComponent& write) const {
    return std::ranges::any_of(before_snapshot_, [&](const LockRequest& held) {
      return held.table == write.table && held.mode >= ModeFor(write.operation) &&
             (held.partition.empty() || held.partition == write.partition);
    });
  }

  // Hive's writers rely on their locks, and look for no conflict when they commit. So a write that
  // had no lock from the start takes one now, and itself looks for those who came first.
  void LockFor(std::span<const WriteComponent> writes) {
    std::vector<LockRequest> requests;
    std::set<std::string> must_be_unchanged;
    for (const WriteComponent& write : writes) {
      if (write.operation == Operation::kInsert || WasLockedFor(write) ||
          !locked_later_.insert(write).second) {
        continue;
      }
      requests.push_back({write.table, write.partition, ModeFor(write.operation)});
      if (write.operation != Operation::kDelete) must_be_unchanged.insert(write.table);
    }
    if (requests.empty()) return;
    Queue(requests, kLaterWriteWait);
    if (!CheckLocks()) {
      WaitForOthers([&] {
        while (!CheckLocks()) std::this_thread::sleep_until(next_check_);
      });
    }
    for (const std::string& table : must_be_unchanged) {
      if (HasNewCommits(GetWriteIds(client_, table, Snapshot()),
                        GetWriteIds(client_, table, GetTransactionIds(client_, id())))) {
        throw Error(ErrorCode::kConflict, "Write conflict: another transaction changed {} first",
                    table);
      }
    }
  }

  void Declare(const std::string& table, std::span<const std::string> partitions,
               hms::DataOperationType::type operation) {
    if (partitions.front().empty()) {
      // The metastore takes note when it is asked, so there is no need to wait for this one.
      Lock({ComponentOf(table, "", hms::LockType::SHARED_READ, operation)});
      return;
    }
    hms::AddDynamicPartitions request;
    request.txnid = id();
    request.writeid = write_ids_.at(table);
    request.dbname = DatabaseOf(table);
    request.tablename = NameOf(table);
    request.__set_operationType(operation);
    for (const auto batch : Batches(partitions, client_.batch())) {
      request.partitionnames.assign(batch.begin(), batch.end());
      client_.Ask("add_dynamic_partitions", request);
    }
  }

  Client& client_;
  ChangeScope& scope_;
  const std::string user_;
  const std::shared_ptr<Ending> ending_ = std::make_shared<Ending>(client_);
  std::atomic<steady_clock::time_point> last_heartbeat_{};
  std::optional<ValidIds> snapshot_;
  std::set<std::string> viewed_;
  std::map<std::string, int64_t, std::less<>> write_ids_;
  std::set<WriteComponent> declared_;

  bool has_requested_ = false;
  std::vector<LockRequest> before_snapshot_;
  std::set<WriteComponent> locked_later_;
  // The last request.
  hms::LockResponse lock_;
  std::string awaited_;
  steady_clock::time_point requested_;
  steady_clock::time_point next_check_;
  std::optional<milliseconds> patience_;
};

}  // namespace

std::unique_ptr<TransactionHandle> NewHandle(Client& client, ChangeScope& scope, std::string user) {
  return std::make_unique<Handle>(client, scope, std::move(user));
}

}  // namespace skep::remote
