#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/transaction_manager.h"
#include "common/settings.h"
#include "tables/acid/new_folders.h"
#include "tables/acid/transaction_note.h"

namespace skep {

struct KeySource;

// One statement's view of the ACID tables and its changes to them, or those of all the statements
// from BEGIN to COMMIT. It costs nothing until it is first used. Destroying it rolls it back.
//
// Calls that take a table lock it against DDL, and throw kConflict if it is no longer as given.
// Temporary tables have only one user, and so are kept from the transaction manager.
class Transaction {
 public:
  struct WriteId {
    int64_t id = 0;
    int32_t statement = 0;
    std::shared_ptr<KeySource> keys;
  };

  struct PartitionWrite {
    Partition partition;  // as it is to be stored; with no values for a table that has none
    bool inserts = false;
    bool deletes = false;
    bool overwrites = false;
  };

  // What one statement does to one table.
  struct Write {
    std::vector<acid::NewFolder> folders;
    std::vector<PartitionWrite> partitions;
    bool depends_on_absent_rows = false;
    std::optional<StreamBatch> batch;
  };

  struct WrittenTable {
    Table table;
    std::vector<Partition> partitions;
  };

  // `check` is called while it waits for a lock, and stops that by throwing.
  Transaction(Catalog& catalog, const Settings& settings, std::string user,
              std::function<void()> check);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  // BEGIN: fixes the snapshot now, for any number of statements, which see each other's changes.
  void Begin();
  // Throws kConflict or kTransactionAborted, having rolled back, if it cannot commit. Afterwards it
  // holds nothing, and a second call does nothing.
  void Commit();
  void Rollback(std::string_view reason = "it was rolled back") noexcept;
  // After Commit, the shared tables that it wrote.
  const std::vector<WrittenTable>& written() const { return written_; }

  Visibility View(const Table& table);
  // With those that it has written. A table with no partition columns has one, with no values.
  std::vector<Partition> Partitions(const Table& table);
  // Only those that it has written, which the catalog may lack.
  std::vector<Partition> WrittenPartitions(const Table& table);
  Catalog& catalog() const { return catalog_; }
  // Whether no write to the table has committed since the snapshot.
  bool SeesLatest(const Table& table);
  // A listing made before this succeeded was safe from the cleaner and from DDL. Safe on any
  // thread.
  void RequireNotAborted();

  // If it is the first use of a lone statement, it waits for `mode` on the partition, and takes its
  // snapshot only then. Otherwise other writers are not waited for, and the first to commit wins.
  WriteId BeginWrite(const Table& table, const std::string& partition, LockMode mode,
                     bool overwrites);
  std::optional<int64_t> LastBatch(const Table& table, const std::string& writer);
  // Puts the folders in place, where only this transaction sees them until it commits.
  void AddWrite(const Table& table, Write write);

  // Only with a Hive metastore.
  acid::TransactionNote& Note();

  // Waits until no other transaction uses the tables, and keeps them out. Must be its first use.
  void LockForDdl(std::span<const Table> tables);
  // Throws kConflict if LockForDdl was not given the table, which has then changed meanwhile.
  void RequireDdlLock(const Table& table);

  // These must be its first use, and take no snapshot. They return false if they would have to
  // wait.
  bool TryLockForDdl(const Table& table);
  bool TryLockForCleaning(const Table& table);
  bool LockForCompaction(const Table& table, const std::string& partition, bool wait);
  // Returns the id for the names of the folders, which AddWrite takes.
  int64_t StartCompaction(const CompactionInfo& compaction);

 private:
  struct TableState;

  TransactionHandle& Handle();
  void Open(bool compacts = false);
  TableState& StateOf(const Table& table);
  // Locks the table, unless it has, and runs `then` in one step with that if it need not wait.
  bool Use(const Table& table, LockRequest request, bool opens, bool wait,
           const std::function<void()>& then);
  bool Acquire(std::span<const LockRequest> requests, bool opens, bool wait,
               const std::function<void()>& then);
  void WaitForLocks(const std::string& table);
  void RequireCurrent(const Table& table);
  int64_t NewWriteId(const Table& table, const TableState& state);
  void UpdateCatalog(const TableState& state);
  void End() noexcept;

  Catalog& catalog_;
  const Settings& settings_;
  std::string user_;
  std::function<void()> check_;
  std::unique_ptr<TransactionHandle> handle_;
  std::jthread heartbeat_;
  int64_t id_ = 0;  // 0 for as long as it only reads
  bool is_block_ = false;
  bool has_locks_ = false;
  bool has_changes_ = false;
  // By whether they are temporary, and name.
  std::map<std::pair<bool, std::string>, std::unique_ptr<TableState>> tables_;
  std::vector<WrittenTable> written_;
  std::vector<acid::TransactionNote> notes_;  // one for each id that it has had
};

}  // namespace skep
