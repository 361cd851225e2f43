#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/byte_locks.h"
#include "catalog/sqlite.h"
#include "catalog/transaction_manager.h"

// What the parts of the embedded transaction manager share. Its state is in the catalog's database,
// except for what must end with a process, which is locks on the bytes of one file.
//
// Commits are numbered, and a snapshot is the number of the last. A committed transaction's rows go
// once every snapshot in use sees it, and an aborted one's once its files are gone. So an id that
// has no row counts as committed.
namespace skep::transaction_store {

extern const char* const kSchema;

// A snapshot holds the bytes from its number to kSnapshotBytes. A transaction holds the byte of its
// id for as long as it lives, and a reader with no id shares the byte of each of its tables.
inline constexpr int64_t kSnapshotBytes = int64_t{1} << 60;
constexpr int64_t TransactionByte(int64_t id) { return 2 * kSnapshotBytes + id; }
int64_t TableByte(std::string_view table);

// The catalog's connection. Each call is one transaction of it, or a part of the caller's.
struct Access {
  using Work = std::function<void(Sqlite&)>;

  std::function<void(const Work&)> read;
  std::function<void(const Work&)> write;
  std::string lock_file;
};

template <typename Enumeration>
constexpr int64_t Number(Enumeration value) {
  return static_cast<int64_t>(value);
}

int64_t NowMillis();
std::string HostName();
// The first column of the first row.
std::optional<int64_t> FindNumber(Sqlite& sqlite, std::string_view sql,
                                  Sqlite::Parameters parameters = {});
int64_t LastCommit(Sqlite& sqlite);
int64_t NextCommit(Sqlite& sqlite);

// The rest look at the lock file through a descriptor of their own, and so see every holder.
int64_t OldestSnapshot(Sqlite& sqlite, const Access& access);

struct TransactionRow {
  TransactionInfo info;  // aborted if its process is gone
  bool is_open = false;  // as the database has it
  bool is_alive = false;
  bool timed_out = false;
};

// Those that have not committed.
std::vector<TransactionRow> ReadTransactions(Sqlite& sqlite, const Access& access);
void MarkAborted(Sqlite& sqlite, int64_t id, std::string_view reason);
// Aborts the transactions that have died or timed out, and deletes the rows that are done with.
void Tidy(Sqlite& sqlite, const Access& access);

// Those of aborted transactions are left out.
std::vector<LockInfo> ReadLocks(Sqlite& sqlite, const std::vector<TransactionRow>& transactions);

// The writes of transaction `own` count as committed. Nullopt if there is no such table.
std::optional<Visibility> ReadVisibility(Sqlite& sqlite, std::string_view table, int64_t snapshot,
                                         int64_t own);

// Also forgets the oldest of the partition's finished compactions.
void InsertCompaction(Sqlite& sqlite, const CompactionInfo& compaction);

}  // namespace skep::transaction_store
