#include "catalog/embedded_handle.h"

#include <algorithm>
#include <atomic>

#include "catalog/transaction_rules.h"
#include "common/error.h"

namespace skep::transaction_store {
namespace {

// Its state changes only inside the calls of `access_`, which exclude each other.
class Handle final : public TransactionHandle {
 public:
  Handle(const Access& access, std::string user, std::chrono::milliseconds timeout)
      : access_(access), user_(std::move(user)), timeout_(timeout) {}

  int64_t Open() override {
    access_.write([&](Sqlite& sqlite) {
      Tidy(sqlite, access_);
      int64_t id = FindNumber(sqlite, "SELECT last_transaction + 1 FROM counters").value_or(1);
      // A handle whose opening was undone still has its id, and must not end another's with it.
      while (!bytes().TryExclusive(TransactionByte(id))) ++id;
      sqlite.Execute("UPDATE counters SET last_transaction = ?", {id});
      sqlite.Execute("INSERT INTO transactions VALUES (?1, NULL, NULL, ?2, ?2, ?3, ?4, ?5)",
                     {id, NowMillis(), timeout_.count(), user_, HostName()});
      id_ = id;
    });
    return id_;
  }

  void Heartbeat() override {
    access_.write([&](Sqlite& sqlite) {
      RequireOpen(sqlite);
      sqlite.Execute("UPDATE transactions SET heartbeat = ? WHERE id = ?", {NowMillis(), id()});
    });
  }

  void RequireNotAborted() override {
    if (id_ != 0) access_.read([&](Sqlite& sqlite) { RequireOpen(sqlite); });
  }

  void RequestLocks(std::span<const LockRequest> requests) override {
    requests_.assign(requests.begin(), requests.end());
    is_first_request_ = !std::exchange(has_requested_, true);
    if (id_ == 0) return;
    access_.write([&](Sqlite& sqlite) {
      RequireOpen(sqlite);
      for (const LockRequest& request : requests) {
        sqlite.Execute("INSERT INTO locks VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                       {id(), request.table, request.partition, Number(request.mode),
                        Number(is_first_request_), NowMillis()});
        // In the commit that gives it its id, or a snapshot could take that id for committed.
        if (request.mode == LockMode::kCompact) {
          sqlite.Execute("INSERT INTO write_ids SELECT ?, name, 0 FROM acid_tables WHERE name = ?",
                         {id(), request.table});
        }
      }
    });
  }

  bool CheckLocks() override {
    bool granted = false;
    bool has_stalled = false;
    access_.read([&](Sqlite& sqlite) {
      const std::vector<TransactionRow> transactions = ReadTransactions(sqlite, access_);
      if (HasTurn(sqlite, transactions)) {
        granted = IsExclusive() || ShareTables();
      } else {
        has_stalled = std::ranges::any_of(
            transactions, [](const TransactionRow& row) { return row.is_open && row.timed_out; });
      }
    });
    if (has_stalled) access_.write([&](Sqlite& sqlite) { Tidy(sqlite, access_); });
    // As a writer, so that no request is halfway between its row and its look at the bytes.
    if (granted && IsExclusive()) {
      access_.write([&](Sqlite& sqlite) {
        granted = HasTurn(sqlite, ReadTransactions(sqlite, access_)) && ExcludeReaders();
      });
    }
    return granted;
  }

  void TakeSnapshot() override {
    access_.read([&](Sqlite& sqlite) { Snapshot(sqlite); });
  }

  Visibility View(std::string_view table) override {
    Visibility visibility;
    access_.read([&](Sqlite& sqlite) {
      const int64_t snapshot = Snapshot(sqlite);
      RequireUnaltered(sqlite, table);
      visibility = ReadVisibility(sqlite, table, snapshot, id_).value_or(Visibility());
    });
    return visibility;
  }

  int64_t AllocateWriteId(std::string_view table) override {
    int64_t write = 0;
    access_.write([&](Sqlite& sqlite) {
      RequireUnaltered(sqlite, table);
      sqlite.Execute("UPDATE acid_tables SET last_write = last_write + 1 WHERE name = ?", {table});
      write = FindNumber(sqlite, "SELECT last_write FROM acid_tables WHERE name = ?", {table})
                  .value_or(0);
      sqlite.Execute("INSERT INTO write_ids VALUES (?, ?, ?)", {id(), table, write});
    });
    return write;
  }

  void StartCompaction(const CompactionInfo& compaction) override {
    access_.write([&](Sqlite& sqlite) {
      RequireUnaltered(sqlite, compaction.table);
      if (!FindNumber(sqlite, "SELECT 1 FROM write_ids WHERE transaction_id = ? AND name = ?",
                      {id(), compaction.table})) {
        throw Error(ErrorCode::kConflict, "{} was made anew as its compaction began",
                    compaction.table);
      }
      CompactionInfo own = compaction;
      own.transaction = id_;
      InsertCompaction(sqlite, own);
      compaction_ = std::move(own);
    });
  }

  void Commit(std::span<const WriteComponent> writes,
              std::span<const StreamBatch> batches) override {
    access_.write([&](Sqlite& sqlite) {
      RequireOpen(sqlite);
      RequireFirstCommitter(sqlite, writes);
      for (const StreamBatch& batch : batches) AddBatch(sqlite, batch);
      const int64_t number = NextCommit(sqlite);
      auto record = sqlite.Query("INSERT INTO write_sets VALUES (?, ?, ?, ?)");
      auto clean = sqlite.Query("INSERT INTO cleanups VALUES (?, ?, ?)");
      for (const WriteComponent& write : writes) {
        record.Bind({number, write.table, write.partition, Number(write.operation)}).Step();
        if (write.operation == WriteComponent::Operation::kOverwrite) {
          clean.Bind({write.table, write.partition, number}).Step();
        }
      }
      if (compaction_) {
        clean.Bind({compaction_->table, compaction_->partition, number}).Step();
        sqlite.Execute(
            "UPDATE compactions SET state = ?, ended = ?, committed = ? WHERE transaction_id = ?",
            {Number(CompactionInfo::State::kReadyForCleaning), NowMillis(), number, id()});
      }
      sqlite.Execute("UPDATE transactions SET committed = ? WHERE id = ?", {number, id()});
      sqlite.Execute("DELETE FROM locks WHERE transaction_id = ?", {id()});
    });
  }

  void Abort(bool has_files, std::string_view reason) override {
    access_.write([&](Sqlite& sqlite) {
      MarkAborted(sqlite, id_, reason);
      if (has_files) return;
      sqlite.Execute("DELETE FROM transactions WHERE id = ? AND committed IS NULL", {id()});
    });
  }

 private:
  int64_t id() const { return id_; }

  ByteLocks& bytes() { return bytes_ ? *bytes_ : bytes_.emplace(access_.lock_file); }

  void RequireOpen(Sqlite& sqlite) {
    if (id_ == 0) return;
    auto row = sqlite.Query(
        "SELECT abort_reason IS NULL, abort_reason FROM transactions "
        "WHERE id = ? AND committed IS NULL",
        {id()});
    const bool found = row.Step();
    if (found && row.Integer(0) != 0) return;
    bytes().Release(0, kSnapshotBytes);
    throw Error(ErrorCode::kTransactionAborted, "Transaction {} was aborted{}{}", id(),
                found ? ": " : "", found ? row.Text(1) : "");
  }

  int64_t Snapshot(Sqlite& sqlite) {
    if (snapshot_) return *snapshot_;
    bytes().TryShared(0, kSnapshotBytes);
    const int64_t number = snapshot_.emplace(LastCommit(sqlite));
    bytes().Release(0, number);
    return number;
  }

  void RequireUnaltered(Sqlite& sqlite, std::string_view table) {
    const int64_t snapshot = Snapshot(sqlite);
    RequireOpen(sqlite);
    if (FindNumber(sqlite, "SELECT 1 FROM acid_tables WHERE name = ? AND altered <= ?",
                   {table, snapshot})) {
      return;
    }
    throw Error(ErrorCode::kConflict, "{} was created or altered after the transaction began",
                table);
  }

  bool IsExclusive() const { return requests_.front().mode == LockMode::kExclusive; }

  bool HasTurn(Sqlite& sqlite, const std::vector<TransactionRow>& transactions) {
    RequireOpen(sqlite);
    if (!is_first_request_ || transactions.empty()) return true;
    return std::ranges::none_of(ReadLocks(sqlite, transactions), [&](const LockInfo& lock) {
      if (id_ != 0) return lock.transaction.id == id_ && lock.blocked_by.has_value();
      return std::ranges::any_of(
          requests_, [&](const LockRequest& request) { return Excludes(request, lock.request); });
    });
  }

  // One that has rows takes no bytes, so that aborting it frees the table whatever its process
  // does.
  bool ShareTables() {
    return std::ranges::all_of(requests_, [&](const LockRequest& request) {
      const int64_t byte = TableByte(request.table);
      return id_ != 0 ? !bytes().IsHeldExclusively(byte) : bytes().TryShared(byte, byte + 1);
    });
  }

  bool ExcludeReaders() {
    if (std::ranges::all_of(requests_, [&](const LockRequest& request) {
          return bytes().TryExclusive(TableByte(request.table));
        })) {
      return true;
    }
    for (const LockRequest& request : requests_) {
      bytes().Release(TableByte(request.table), TableByte(request.table) + 1);
    }
    return false;
  }

  void RequireFirstCommitter(Sqlite& sqlite, std::span<const WriteComponent> writes) {
    auto rows =
        sqlite.Query("SELECT DISTINCT name, part, operation FROM write_sets WHERE committed > ?",
                     {Snapshot(sqlite)});
    while (rows.Step()) {
      const WriteComponent other{std::string(rows.Text(0)), std::string(rows.Text(1)),
                                 static_cast<WriteComponent::Operation>(rows.Integer(2))};
      if (std::ranges::any_of(writes, [&](const auto& own) { return LosesTo(own, other); })) {
        throw Error(ErrorCode::kConflict,
                    "Write conflict: another transaction changed {}{}{} first", other.table,
                    other.partition.empty() ? "" : "/", other.partition);
      }
    }
  }

  static void AddBatch(Sqlite& sqlite, const StreamBatch& batch) {
    if (FindNumber(sqlite, "SELECT number FROM batches WHERE name = ? AND writer = ?",
                   {batch.table, batch.writer}) != batch.previous) {
      throw Error(ErrorCode::kConflict, "Another transaction added a batch of '{}' to {} first",
                  batch.writer, batch.table);
    }
    sqlite.Execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?)",
                   {batch.table, batch.writer, batch.number});
  }

  const Access& access_;
  const std::string user_;
  const std::chrono::milliseconds timeout_;
  std::optional<ByteLocks> bytes_;
  std::atomic<int64_t> id_ = 0;
  std::optional<int64_t> snapshot_;
  std::optional<CompactionInfo> compaction_;
  std::vector<LockRequest> requests_;
  bool has_requested_ = false;
  bool is_first_request_ = false;
};

}  // namespace

std::unique_ptr<TransactionHandle> NewHandle(const Access& access, std::string user,
                                             std::chrono::milliseconds timeout) {
  return std::make_unique<Handle>(access, std::move(user), timeout);
}

}  // namespace skep::transaction_store
