#include "catalog/transaction_store.h"

#include <sys/utsname.h>

#include <algorithm>

#include "catalog/transaction_rules.h"
#include "types/hash.h"

namespace skep::transaction_store {

// In write_ids, the id 0 stands for the folders of a compaction.
const char* const kSchema = R"(
CREATE TABLE counters (last_transaction INTEGER NOT NULL, last_commit INTEGER NOT NULL);
INSERT INTO counters VALUES (0, 0);
CREATE TABLE transactions (
  id INTEGER PRIMARY KEY, committed INTEGER, abort_reason TEXT, started INTEGER NOT NULL,
  heartbeat INTEGER NOT NULL, timeout INTEGER NOT NULL, user TEXT NOT NULL, host TEXT NOT NULL);
CREATE TABLE locks (
  id INTEGER PRIMARY KEY, transaction_id INTEGER NOT NULL, name TEXT NOT NULL, part TEXT NOT NULL,
  mode INTEGER NOT NULL, queued INTEGER NOT NULL, requested INTEGER NOT NULL);
CREATE TABLE acid_tables (
  name TEXT PRIMARY KEY, last_write INTEGER NOT NULL, altered INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE write_ids (
  transaction_id INTEGER NOT NULL REFERENCES transactions ON DELETE CASCADE,
  name TEXT NOT NULL REFERENCES acid_tables ON UPDATE CASCADE ON DELETE CASCADE,
  write_id INTEGER NOT NULL, PRIMARY KEY (transaction_id, name, write_id)) WITHOUT ROWID;
CREATE TABLE write_sets (
  committed INTEGER NOT NULL, name TEXT NOT NULL, part TEXT NOT NULL, operation INTEGER NOT NULL,
  PRIMARY KEY (committed, name, part, operation)) WITHOUT ROWID;
CREATE TABLE batches (
  name TEXT NOT NULL REFERENCES acid_tables ON UPDATE CASCADE ON DELETE CASCADE,
  writer TEXT NOT NULL, number INTEGER NOT NULL, PRIMARY KEY (name, writer)) WITHOUT ROWID;
CREATE TABLE cleanups (
  name TEXT NOT NULL REFERENCES acid_tables ON UPDATE CASCADE ON DELETE CASCADE,
  part TEXT NOT NULL, committed INTEGER NOT NULL,
  PRIMARY KEY (name, part, committed)) WITHOUT ROWID;
CREATE TABLE compactions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL REFERENCES acid_tables ON UPDATE CASCADE ON DELETE CASCADE,
  part TEXT NOT NULL, type INTEGER NOT NULL, state INTEGER NOT NULL, automatic INTEGER NOT NULL,
  transaction_id INTEGER NOT NULL, highest_write INTEGER NOT NULL, started INTEGER NOT NULL,
  ended INTEGER NOT NULL, host TEXT NOT NULL, error TEXT NOT NULL, committed INTEGER);
CREATE INDEX compactions_by_partition ON compactions (name, part);
CREATE INDEX compactions_by_transaction ON compactions (transaction_id);
)";

// Tables that share a byte only make DDL on one wait for the readers of the other.
int64_t TableByte(std::string_view table) {
  return 4 * kSnapshotBytes + static_cast<uint32_t>(HiveMurmur3(table));
}

int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

std::string HostName() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

std::optional<int64_t> FindNumber(Sqlite& sqlite, std::string_view sql,
                                  Sqlite::Parameters parameters) {
  auto row = sqlite.Query(sql, parameters);
  if (!row.Step()) return std::nullopt;
  return row.Integer(0);
}

int64_t LastCommit(Sqlite& sqlite) {
  return FindNumber(sqlite, "SELECT last_commit FROM counters").value_or(0);
}

int64_t NextCommit(Sqlite& sqlite) {
  sqlite.Execute("UPDATE counters SET last_commit = last_commit + 1");
  return LastCommit(sqlite);
}

// A reader locks before it reads the counter, so one that is missed here has at least this number.
int64_t OldestSnapshot(Sqlite& sqlite, const Access& access) {
  const int64_t last = LastCommit(sqlite);
  return ByteLocks(access.lock_file).LowestHeld(0, last).value_or(last);
}

std::vector<TransactionRow> ReadTransactions(Sqlite& sqlite, const Access& access) {
  auto rows = sqlite.Query(
      "SELECT id, abort_reason IS NULL, started, heartbeat, timeout, user, host FROM transactions "
      "WHERE committed IS NULL ORDER BY id");
  std::vector<TransactionRow> transactions;
  std::optional<ByteLocks> bytes;
  while (rows.Step()) {
    if (!bytes) bytes.emplace(access.lock_file);
    const bool is_open = rows.Integer(1) != 0;
    const bool is_alive = bytes->IsHeldExclusively(TransactionByte(rows.Integer(0)));
    transactions.push_back({.info = {.id = rows.Integer(0),
                                     .aborted = !is_open || !is_alive,
                                     .started = rows.Integer(2),
                                     .last_heartbeat = rows.Integer(3),
                                     .user = std::string(rows.Text(5)),
                                     .host = std::string(rows.Text(6))},
                            .is_open = is_open,
                            .is_alive = is_alive,
                            .timed_out = NowMillis() - rows.Integer(3) > rows.Integer(4)});
  }
  return transactions;
}

void MarkAborted(Sqlite& sqlite, int64_t id, std::string_view reason) {
  if (sqlite.Execute("UPDATE transactions SET abort_reason = ? "
                     "WHERE id = ? AND committed IS NULL AND abort_reason IS NULL",
                     {reason, id}) == 0) {
    return;
  }
  sqlite.Execute("DELETE FROM locks WHERE transaction_id = ?", {id});
  sqlite.Execute("UPDATE compactions SET state = ?, ended = ?, error = ? WHERE transaction_id = ?",
                 {Number(CompactionInfo::State::kFailed), NowMillis(), reason, id});
}

void Tidy(Sqlite& sqlite, const Access& access) {
  for (const TransactionRow& row : ReadTransactions(sqlite, access)) {
    if (row.is_open && (!row.is_alive || row.timed_out)) {
      MarkAborted(sqlite, row.info.id, row.is_alive ? "it timed out" : "its process ended");
    }
    if (!row.is_alive) {
      sqlite.Execute(
          "DELETE FROM transactions WHERE id = ?1 AND NOT EXISTS "
          "(SELECT * FROM write_ids WHERE transaction_id = ?1)",
          {row.info.id});
    }
  }
  const int64_t oldest = OldestSnapshot(sqlite, access);
  sqlite.Execute("DELETE FROM transactions WHERE committed <= ?", {oldest});
  sqlite.Execute("DELETE FROM write_sets WHERE committed <= ?", {oldest});
}

std::vector<LockInfo> ReadLocks(Sqlite& sqlite, const std::vector<TransactionRow>& transactions) {
  auto rows = sqlite.Query(
      "SELECT id, transaction_id, name, part, mode, queued, requested FROM locks ORDER BY id");
  std::vector<LockInfo> locks;
  std::vector<bool> queued;
  while (rows.Step()) {
    const auto owner = std::ranges::find(transactions, rows.Integer(1),
                                         [](const TransactionRow& row) { return row.info.id; });
    if (owner == transactions.end() || owner->info.aborted) continue;
    locks.push_back({.id = rows.Integer(0),
                     .request = {std::string(rows.Text(2)), std::string(rows.Text(3)),
                                 static_cast<LockMode>(rows.Integer(4))},
                     .requested = rows.Integer(6),
                     .transaction = owner->info});
    queued.push_back(rows.Integer(5) != 0);
  }
  for (size_t i = 0; i < locks.size(); ++i) {
    for (size_t other = 0; queued[i] && !locks[i].blocked_by && other < locks.size(); ++other) {
      if ((other < i || !queued[other]) && locks[other].transaction.id != locks[i].transaction.id &&
          Excludes(locks[i].request, locks[other].request)) {
        locks[i].blocked_by = locks[other].id;
      }
    }
  }
  return locks;
}

std::optional<Visibility> ReadVisibility(Sqlite& sqlite, std::string_view table, int64_t snapshot,
                                         int64_t own) {
  auto marks = sqlite.Query(
      "SELECT last_write, last_transaction FROM acid_tables, counters WHERE name = ?", {table});
  if (!marks.Step()) return std::nullopt;
  Visibility visibility{.writes = {.high_water_mark = marks.Integer(0)},
                        .transactions = {.high_water_mark = marks.Integer(1)}};
  auto rows = sqlite.Query(
      "SELECT write_id, id, abort_reason IS NULL FROM write_ids JOIN transactions ON "
      "id = transaction_id WHERE name = ? AND id <> ? AND (committed IS NULL OR committed > ?)",
      {table, own, snapshot});
  while (rows.Step()) {
    const bool is_compaction = rows.Integer(0) == 0;
    ValidIds& ids = is_compaction ? visibility.transactions : visibility.writes;
    (rows.Integer(2) != 0 ? ids.open : ids.aborted).insert(rows.Integer(is_compaction ? 1 : 0));
  }
  return visibility;
}

void InsertCompaction(Sqlite& sqlite, const CompactionInfo& compaction) {
  constexpr int64_t kKeptPerPartition = 5;
  const int64_t now = NowMillis();
  const bool is_working = compaction.state == CompactionInfo::State::kWorking;
  sqlite.Execute(
      "INSERT INTO compactions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
      {compaction.table, compaction.partition, Number(compaction.type), Number(compaction.state),
       Number(compaction.automatic), compaction.transaction, compaction.highest_write, now,
       is_working ? 0 : now, HostName(), compaction.error});
  sqlite.Execute(
      "DELETE FROM compactions WHERE id IN (SELECT id FROM compactions WHERE name = ? AND part = ? "
      "AND state <> ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
      {compaction.table, compaction.partition, Number(CompactionInfo::State::kWorking),
       kKeptPerPartition});
}

}  // namespace skep::transaction_store
