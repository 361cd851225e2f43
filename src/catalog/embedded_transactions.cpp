#include "catalog/embedded_transactions.h"

#include "catalog/embedded_handle.h"
#include "common/error.h"

namespace skep {

using transaction_store::FindNumber;
using transaction_store::NextCommit;
using transaction_store::Number;
using transaction_store::OldestSnapshot;
using transaction_store::ReadTransactions;

void EmbeddedTransactions::AddTable(std::string_view table) {
  access_.write([&](Sqlite& sqlite) {
    if (sqlite.Execute("INSERT OR IGNORE INTO acid_tables VALUES (?, 0, 0)", {table}) == 0) return;
    MarkAltered(table);
    const ByteLocks created(access_.lock_file);  // for readers that cannot create it
  });
}

void EmbeddedTransactions::RenameTable(std::string_view from, std::string_view to) {
  access_.write([&](Sqlite& sqlite) {
    sqlite.Execute("UPDATE acid_tables SET name = ? WHERE name = ?", {to, from});
    MarkAltered(to);
  });
}

void EmbeddedTransactions::DropTable(std::string_view table) {
  access_.write(
      [&](Sqlite& sqlite) { sqlite.Execute("DELETE FROM acid_tables WHERE name = ?", {table}); });
}

std::unique_ptr<TransactionHandle> EmbeddedTransactions::NewTransaction(
    std::string user, std::chrono::milliseconds timeout) {
  return transaction_store::NewHandle(access_, std::move(user), timeout);
}

std::vector<TransactionInfo> EmbeddedTransactions::ListTransactions() {
  std::vector<TransactionInfo> transactions;
  access_.read([&](Sqlite& sqlite) {
    for (auto& row : ReadTransactions(sqlite, access_)) transactions.push_back(std::move(row.info));
  });
  return transactions;
}

std::vector<LockInfo> EmbeddedTransactions::ListLocks() {
  std::vector<LockInfo> locks;
  access_.read([&](Sqlite& sqlite) {
    locks = transaction_store::ReadLocks(sqlite, ReadTransactions(sqlite, access_));
  });
  return locks;
}

std::vector<CompactionInfo> EmbeddedTransactions::ListCompactions(
    std::optional<std::string_view> table) {
  std::vector<CompactionInfo> compactions;
  access_.read([&](Sqlite& sqlite) {
    auto rows = table
                    ? sqlite.Query("SELECT * FROM compactions WHERE name = ? ORDER BY id", {*table})
                    : sqlite.Query("SELECT * FROM compactions ORDER BY id");
    while (rows.Step()) {
      compactions.push_back({.id = rows.Integer(0),
                             .table = std::string(rows.Text(1)),
                             .partition = std::string(rows.Text(2)),
                             .type = static_cast<CompactionType>(rows.Integer(3)),
                             .state = static_cast<CompactionInfo::State>(rows.Integer(4)),
                             .automatic = rows.Integer(5) != 0,
                             .transaction = rows.Integer(6),
                             .highest_write = rows.Integer(7),
                             .started = rows.Integer(8),
                             .ended = rows.Integer(9),
                             .host = std::string(rows.Text(10)),
                             .error = std::string(rows.Text(11))});
    }
  });
  return compactions;
}

void EmbeddedTransactions::AbortTransactions(std::span<const int64_t> ids) {
  access_.write([&](Sqlite& sqlite) {
    for (const int64_t id : ids) {
      if (!FindNumber(sqlite, "SELECT 1 FROM transactions WHERE id = ? AND committed IS NULL",
                      {id})) {
        throw Error(ErrorCode::kTransactionState, "Transaction {} is not open", id)
            .Remedy("SHOW TRANSACTIONS lists those that are.");
      }
      transaction_store::MarkAborted(sqlite, id, "ABORT TRANSACTIONS named it");
    }
  });
}

void EmbeddedTransactions::SeedIds(std::string_view table, int64_t write, int64_t transaction) {
  // An id is also a place in the lock file, and must leave room to count on.
  if (std::max(write, transaction) >= transaction_store::kSnapshotBytes) {
    throw Error(ErrorCode::kLimitExceeded, "The id {} in the name of a folder of {} is too large",
                std::max(write, transaction), table);
  }
  access_.write([&](Sqlite& sqlite) {
    sqlite.Execute("UPDATE acid_tables SET last_write = max(last_write, ?) WHERE name = ?",
                   {write, table});
    sqlite.Execute("UPDATE counters SET last_transaction = max(last_transaction, ?)",
                   {transaction});
    MarkAltered(table);
  });
}

void EmbeddedTransactions::MarkAltered(std::string_view table) {
  access_.write([&](Sqlite& sqlite) {
    sqlite.Execute("UPDATE acid_tables SET altered = ? WHERE name = ?",
                   {NextCommit(sqlite), table});
  });
}

std::optional<int64_t> EmbeddedTransactions::LastBatch(std::string_view table,
                                                       std::string_view writer) {
  std::optional<int64_t> number;
  access_.read([&](Sqlite& sqlite) {
    number = FindNumber(sqlite, "SELECT number FROM batches WHERE name = ? AND writer = ?",
                        {table, writer});
  });
  return number;
}

void EmbeddedTransactions::RefuseCompaction(const CompactionInfo& compaction) {
  CompactionInfo refused = compaction;
  refused.state = CompactionInfo::State::kRefused;
  access_.write([&](Sqlite& sqlite) { transaction_store::InsertCompaction(sqlite, refused); });
}

std::vector<std::string> EmbeddedTransactions::TablesToClean() {
  std::vector<std::string> tables;
  access_.read([&](Sqlite& sqlite) {
    auto rows = sqlite.Query(
        "SELECT name FROM cleanups WHERE committed <= ? UNION SELECT name FROM write_ids JOIN "
        "transactions ON id = transaction_id WHERE abort_reason IS NOT NULL",
        {OldestSnapshot(sqlite, access_)});
    while (rows.Step()) tables.emplace_back(rows.Text(0));
  });
  return tables;
}

Cleanup EmbeddedTransactions::PlanCleanup(std::string_view table) {
  Cleanup cleanup;
  access_.read([&](Sqlite& sqlite) {
    cleanup.position = OldestSnapshot(sqlite, access_);
    auto visibility = transaction_store::ReadVisibility(sqlite, table, cleanup.position, 0);
    if (!visibility) return;
    cleanup.visibility = *std::move(visibility);
    auto partitions =
        sqlite.Query("SELECT DISTINCT part FROM cleanups WHERE name = ? AND committed <= ?",
                     {table, cleanup.position});
    while (partitions.Step()) cleanup.partitions.emplace_back(partitions.Text(0));
    auto aborted = sqlite.Query(
        "SELECT DISTINCT id FROM write_ids JOIN transactions ON id = transaction_id "
        "WHERE name = ? AND abort_reason IS NOT NULL",
        {table});
    while (aborted.Step()) cleanup.aborted.push_back(aborted.Integer(0));
  });
  return cleanup;
}

void EmbeddedTransactions::FinishCleanup(std::string_view table, const Cleanup& cleanup) {
  using State = CompactionInfo::State;
  access_.write([&](Sqlite& sqlite) {
    sqlite.Execute("DELETE FROM cleanups WHERE name = ? AND committed <= ?",
                   {table, cleanup.position});
    auto succeed = sqlite.Query(
        "UPDATE compactions SET state = ? WHERE name = ? AND part = ? AND committed <= ?");
    for (const std::string& partition : cleanup.partitions) {
      succeed.Bind({Number(State::kSucceeded), table, partition, cleanup.position}).Step();
    }
    for (const int64_t id : cleanup.aborted) {
      sqlite.Execute("DELETE FROM write_ids WHERE transaction_id = ? AND name = ?", {id, table});
    }
    transaction_store::Tidy(sqlite, access_);
  });
}

}  // namespace skep
