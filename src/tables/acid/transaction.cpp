#include "tables/acid/transaction.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <set>

#include "catalog/ddl_time.h"
#include "catalog/transaction_rules.h"
#include "common/duration_setting.h"
#include "common/error.h"
#include "common/key_source.h"
#include "common/waiting.h"
#include "formats/avro/table_schema.h"
#include "fs/file_steps.h"
#include "fs/io_threads.h"
#include "fs/local_file_system.h"
#include "tables/acid/partition.h"
#include "tables/acid/unfinished_transactions.h"
#include "tables/hive/basic_statistics.h"
#include "tables/hive/buckets.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/journal.h"
#include "tables/hive/partition_name.h"
#include "tables/table_protocol.h"
#include "tables/transaction_timeout.h"
#include "types/number_text.h"

namespace skep {
namespace {

using std::chrono::milliseconds;
using namespace std::chrono_literals;
using Operation = WriteComponent::Operation;

void SendHeartbeats(const std::stop_token& stop, TransactionHandle& handle, milliseconds interval) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stopped.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    try {
      handle.Heartbeat();
    } catch (const Error& error) {
      // The transaction learns of an abort at its own next call.
      if (error.code() == ErrorCode::kTransactionAborted) return;
    }
  }
}

bool SameFormat(const Storage& left, const Storage& right) {
  return left.input_format == right.input_format && left.serde == right.serde &&
         left.serde_parameters == right.serde_parameters;
}

// Hive answers count(*) from statistics that are marked accurate. A record that the buckets are not
// to be trusted stays.
void ForgetCounts(Properties& parameters) {
  std::erase_if(parameters, [](const auto& entry) {
    return IsBookkeepingParameter(entry.first) && entry.first != kWrittenBuckets;
  });
  Touch(parameters);
}

std::vector<WriteComponent> ComponentsOf(const Table& table, const Transaction::Write& write) {
  const std::string name = table.QualifiedName();
  std::vector<WriteComponent> components;
  for (const Transaction::PartitionWrite& part : write.partitions) {
    const std::string partition = PartitionName(table.partition_columns, part.partition.values);
    if (part.inserts) components.push_back({name, partition, Operation::kInsert});
    if (part.deletes) components.push_back({name, partition, Operation::kDelete});
    if (part.overwrites) components.push_back({name, partition, Operation::kOverwrite});
  }
  if (write.depends_on_absent_rows) components.push_back({name, "", Operation::kMatch});
  return components;
}

// Hive's cleaner forgets an abort in a partition that it cannot find, which would commit its files.
void AddMissingPartitions(const Table& table, const Transaction::Write& write, Catalog& catalog,
                          acid::TransactionNote& note) {
  if (table.partition_columns.empty()) return;
  std::map<PartitionValues, const Partition*> missing;
  for (const auto& part : write.partitions) missing[part.partition.values] = &part.partition;
  const auto values = std::views::keys(missing);
  catalog.Atomically([&] {
    catalog.VisitPartitions(table, std::vector(values.begin(), values.end()),
                            [&](const Partition& known) { missing.erase(known.values); });
    if (missing.empty()) return;
    note.Add({.table = table,
              .partitions = {values.begin(), values.end()},
              .has_rows = !write.folders.empty()});
    for (const auto& [unused, partition] : missing) catalog.PutPartitions(table, {partition, 1});
  });
}

}  // namespace

struct Transaction::TableState {
  Table table;
  std::optional<LockMode> lock;
  WriteId next_write;
  bool write_has_folders = false;
  bool write_has_base = false;
  bool may_get_more_files = false;
  std::vector<std::string> folders;
  std::map<std::vector<std::string>, Partition> partitions;
  std::set<WriteComponent> components;
  std::map<std::string, StreamBatch> batches;
};

Transaction::Transaction(Catalog& catalog, const Settings& settings, std::string user,
                         std::function<void()> check)
    : catalog_(catalog), settings_(settings), user_(std::move(user)), check_(std::move(check)) {}

Transaction::~Transaction() {
  Rollback();
  // Only now, as a commit inside Catalog::Atomically is sent at the end of that.
  for (acid::TransactionNote& note : notes_) {
    acid::SettleOwnNote(std::move(note), catalog_, settings_, user_);
  }
}

TransactionHandle& Transaction::Handle() {
  if (!handle_)
    handle_ = catalog_.transactions().NewTransaction(user_, TransactionTimeout(settings_));
  return *handle_;
}

void Transaction::Open(bool compacts) {
  if (id_ != 0) return;
  id_ = compacts ? Handle().OpenForCompaction() : Handle().Open();
  if (catalog_.IsRemote()) notes_.emplace_back(catalog_, id_);
  heartbeat_ = std::jthread(SendHeartbeats, std::ref(*handle_),
                            std::max(TransactionTimeout(settings_) / 3, milliseconds(1)));
}

void Transaction::Begin() {
  is_block_ = true;
  Open();
  Handle().TakeSnapshot();
}

Transaction::TableState& Transaction::StateOf(const Table& table) {
  std::unique_ptr<TableState>& state = tables_[{table.temporary, table.QualifiedName()}];
  if (!state) state = std::make_unique<TableState>(TableState{.table = table});
  return *state;
}

void Transaction::WaitForLocks(const std::string& table) {
  constexpr milliseconds kLongestPause(16);
  const std::chrono::duration<double> limit =
      static_cast<double>(settings_.GetInt("hive.lock.numretries", 100)) *
      DurationSetting(settings_, "hive.lock.sleep.between.retries", 60s, 1s);
  const auto start = std::chrono::steady_clock::now();
  for (milliseconds pause(1); !Handle().CheckLocks(); pause = std::min(2 * pause, kLongestPause)) {
    check_();
    if (std::chrono::steady_clock::now() - start >= limit) {
      throw Error(ErrorCode::kLockTimeout, "Timed out waiting for a lock on {}", table)
          .Remedy("SHOW LOCKS lists the transactions that hold one; ABORT TRANSACTIONS ends them.");
    }
    std::this_thread::sleep_for(pause);
  }
}

bool Transaction::Acquire(std::span<const LockRequest> requests, bool opens, bool wait,
                          const std::function<void()>& then) {
  // A Hive metastore knows of a reader only by its transaction.
  opens |= catalog_.IsRemote();
  const auto step = [&](const std::function<void()>& work) {
    opens ? catalog_.Atomically(work) : work();
  };
  has_locks_ = true;
  bool granted = false;
  step([&] {
    if (opens) Open(requests.front().mode == LockMode::kCompact);
    Handle().RequestLocks(requests);
    granted = Handle().CheckLocks();
    if (granted) then();
  });
  if (granted || !wait) return granted;
  WaitForOthers([&] { WaitForLocks(requests.front().table); });
  step(then);
  return true;
}

void Transaction::RequireCurrent(const Table& table) {
  SettleJournals(catalog_);  // DDL that this has waited for may have died
  std::optional<Table> now = catalog_.FindTable(table.database, table.name);
  if (now) RefreshAvroColumns(*now);
  if (now && now->create_time == table.create_time &&
      now->storage.location == table.storage.location && SameFormat(now->storage, table.storage) &&
      SameColumns(now->storage.columns, table.storage.columns) &&
      SameColumns(now->partition_columns, table.partition_columns) &&
      SameBuckets(now->storage, table.storage) && IsAcidTable(*now) == IsAcidTable(table) &&
      IsInsertOnly(*now) == IsInsertOnly(table)) {
    return;
  }
  throw Error(ErrorCode::kConflict, "{} was dropped or altered as the statement began",
              table.QualifiedName());
}

bool Transaction::Use(const Table& table, LockRequest request, bool opens, bool wait,
                      const std::function<void()>& then) {
  TableState& state = StateOf(table);
  if (table.temporary || state.lock) {
    if (opens && !table.temporary) Open();
    then();
    return true;
  }
  if (has_locks_ || is_block_) request = {};
  request.table = table.QualifiedName();
  return Acquire({&request, 1}, opens, wait, [&] {
    RequireCurrent(table);
    state.lock = request.mode;
    then();
  });
}

Visibility Transaction::View(const Table& table) {
  if (table.temporary) return {};
  Use(table, {}, /*opens=*/false, /*wait=*/true, [] {});
  return Handle().View(table.QualifiedName());
}

std::vector<Partition> Transaction::Partitions(const Table& table) {
  if (table.partition_columns.empty()) return {Partition{.storage = table.storage}};
  std::vector<Partition> partitions = catalog_.ListPartitions(table);
  const auto& own = StateOf(table).partitions;
  if (own.empty()) return partitions;
  std::erase_if(partitions, [&](const Partition& other) { return own.contains(other.values); });
  for (const auto& [values, partition] : own) partitions.push_back(partition);
  std::ranges::sort(partitions, {}, &Partition::values);
  return partitions;
}

std::vector<Partition> Transaction::WrittenPartitions(const Table& table) {
  const auto own = std::views::values(StateOf(table).partitions);
  return {own.begin(), own.end()};
}

bool Transaction::SeesLatest(const Table& table) {
  if (table.temporary) return true;
  const ValidIds own = View(table).writes;
  const auto fresh = catalog_.transactions().NewTransaction(user_, TransactionTimeout(settings_));
  return !HasNewCommits(own, fresh->View(table.QualifiedName()).writes);
}

void Transaction::RequireNotAborted() {
  if (handle_) handle_->RequireNotAborted();
}

int64_t Transaction::NewWriteId(const Table& table, const TableState& state) {
  if (!table.temporary) return Handle().AllocateWriteId(table.QualifiedName());
  int64_t last = state.next_write.id;
  for (const Partition& partition : Partitions(table)) {
    for (const acid::Folder& folder : acid::ListFolders(partition.storage.location).folders) {
      last = std::max(last, folder.last_write);
    }
  }
  return last + 1;
}

Transaction::WriteId Transaction::BeginWrite(const Table& table, const std::string& partition,
                                             LockMode mode, bool overwrites) {
  TableState& state = StateOf(table);
  LockRequest request{.partition = partition, .mode = mode};
  if (catalog_.IsRemote()) {
    // Hive knows a partition only by its whole name, and its inserts wait only for this mode.
    if (SplitAt(partition, '/').size() != table.partition_columns.size()) request.partition.clear();
    if (overwrites) request.mode = LockMode::kExclusive;
  }
  Use(table, std::move(request), /*opens=*/true, /*wait=*/true, [&] {
    // A base hides the deltas of its own write id, even those of later statements.
    if (state.next_write.id == 0 || state.next_write.statement > acid::kMaxStatement ||
        state.write_has_base || (overwrites && state.write_has_folders)) {
      state.next_write = {.id = NewWriteId(table, state)};
      state.next_write.keys = std::make_shared<KeySource>(state.next_write.id);
      state.write_has_folders = state.write_has_base = false;
    }
  });
  return {state.next_write.id, state.next_write.statement++, state.next_write.keys};
}

std::optional<int64_t> Transaction::LastBatch(const Table& table, const std::string& writer) {
  const auto& own = StateOf(table).batches;
  if (const auto found = own.find(writer); found != own.end()) return found->second.number;
  return catalog_.transactions().LastBatch(table.QualifiedName(), writer);
}

void Transaction::AddWrite(const Table& table, Write write) {
  if (write.folders.empty() && write.partitions.empty() && !write.batch) return;
  TableState& state = StateOf(table);
  has_changes_ = true;
  const std::vector<WriteComponent> components = ComponentsOf(table, write);
  if (catalog_.IsRemote() && !table.temporary) {
    Handle().DeclareWrites(components);
    AddMissingPartitions(table, write, catalog_, notes_.back());
  }
  DirectorySyncBatch syncs;
  // No folder may appear after an abort, when the cleaner may have come and gone.
  catalog_.Atomically([&] {
    RequireNotAborted();
    // A remote request that fails may still take effect, after a rollback has tidied up.
    state.may_get_more_files =
        std::ranges::any_of(write.folders, IsRemotePath, &acid::NewFolder::path);
    acid::PlaceFolders(write.folders, state.folders);
    state.may_get_more_files = false;
  });
  ForEachRequest(table.storage.location, write.partitions.size(), [&](size_t i) {
    const std::string& location = write.partitions[i].partition.storage.location;
    FileSystem::For(location).CreateDirectories(location);
  });
  syncs.Flush();

  state.components.insert(components.begin(), components.end());
  state.write_has_folders |= !write.folders.empty();
  for (PartitionWrite& part : write.partitions) {
    state.write_has_base |= part.overwrites;
    Partition& stored = state.partitions[part.partition.values];
    stored = std::move(part.partition);
  }
  if (const std::optional<StreamBatch>& batch = write.batch) {
    state.batches.try_emplace(batch->writer, *batch).first->second.number = batch->number;
  }
}

void Transaction::LockForDdl(std::span<const Table> tables) {
  std::vector<LockRequest> requests;
  for (const Table& table : tables) {
    if (table.temporary) continue;
    requests.push_back({.table = table.QualifiedName(), .mode = LockMode::kExclusive});
    StateOf(table).lock = LockMode::kExclusive;
  }
  if (!requests.empty()) Acquire(requests, /*opens=*/true, /*wait=*/true, [] {});
}

bool Transaction::TryLockForDdl(const Table& table) {
  const LockRequest request{.table = table.QualifiedName(), .mode = LockMode::kExclusive};
  return Acquire({&request, 1}, /*opens=*/true, /*wait=*/false,
                 [&] { StateOf(table).lock = LockMode::kExclusive; });
}

acid::TransactionNote& Transaction::Note() {
  Open();
  return notes_.back();
}

void Transaction::RequireDdlLock(const Table& table) {
  if (table.temporary) return;
  if (StateOf(table).lock != LockMode::kExclusive) {
    throw Error(ErrorCode::kConflict, "{} became transactional as the statement began",
                table.QualifiedName());
  }
  RequireNotAborted();
}

bool Transaction::TryLockForCleaning(const Table& table) {
  return Use(table, {}, /*opens=*/false, /*wait=*/false, [] {});
}

bool Transaction::LockForCompaction(const Table& table, const std::string& partition, bool wait) {
  return Use(table, {.partition = partition, .mode = LockMode::kCompact}, /*opens=*/true, wait,
             [] {});
}

int64_t Transaction::StartCompaction(const CompactionInfo& compaction) {
  Handle().StartCompaction(compaction);
  return id_;
}

void Transaction::UpdateCatalog(const TableState& state) {
  if (state.partitions.empty()) return;
  const Table& written = state.table;
  Table table = catalog_.FindTable(written.database, written.name).value_or(written);
  if (table.partition_columns.empty() || !table.statistics.empty()) {
    if (table.partition_columns.empty()) ForgetCounts(table.parameters);
    table.statistics.clear();
    catalog_.AlterTable(table.database, table.name, table);
  }
  if (table.partition_columns.empty()) return;
  const auto written_values = std::views::keys(state.partitions);
  const std::vector<Partition> stored =
      catalog_.FindPartitions(table, std::vector(written_values.begin(), written_values.end()));
  std::vector<Partition> partitions;
  for (auto next = stored.begin(); const auto& [values, own] : state.partitions) {
    Partition& partition = partitions.emplace_back(own);
    if (next != stored.end() && next->values == values) {
      const auto now = next++;
      if (now->storage.location != own.storage.location) {
        throw Error(ErrorCode::kConflict, "The partition at {} was added elsewhere meanwhile",
                    own.storage.location);
      }
      // Older snapshots would read the files that an overwrite replaced in the new format.
      if (!SameFormat(now->storage, own.storage) && !table.temporary) {
        catalog_.transactions().MarkAltered(table.QualifiedName());
      }
      partition.parameters = now->parameters;
    }
    ForgetCounts(partition.parameters);
    partition.statistics.clear();
  }
  catalog_.PutPartitions(table, partitions);
}

void Transaction::Commit() {
  try {
    if (!has_changes_) {
      if (is_block_) RequireNotAborted();
      return Rollback();
    }
    std::vector<WriteComponent> components;
    std::vector<StreamBatch> batches;
    std::vector<WrittenTable> written;
    for (const auto& [key, state] : tables_) {
      if (state->table.temporary) continue;
      components.insert(components.end(), state->components.begin(), state->components.end());
      for (const auto& [writer, batch] : state->batches) batches.push_back(batch);
      if (state->partitions.empty()) continue;
      std::vector<Partition>& partitions = written.emplace_back(state->table).partitions;
      for (const auto& [values, partition] : state->partitions) partitions.push_back(partition);
    }
    catalog_.Atomically([&] {
      if (id_ != 0) handle_->Commit(components, batches);
      for (const auto& [key, state] : tables_) UpdateCatalog(*state);
    });
    written_ = std::move(written);
  } catch (const Error& error) {
    // Without its handle it counts as aborted, unless it has committed. Either way its files stay.
    error.code() == ErrorCode::kCommitUnknown ? End() : Rollback(error.what());
    throw;
  }
  End();
}

void Transaction::Rollback(std::string_view reason) noexcept {
  // Whether none of those folders is left.
  const auto remove_folders = [&](bool temporary) {
    try {
      for (const auto& [key, state] : tables_) {
        if (key.first != temporary || state->folders.empty()) continue;
        // If another aborted it, DDL may have given these paths to a new table since.
        if (!temporary) RequireNotAborted();
        acid::RemoveFolders(state->table.storage.location, state->folders);
      }
      return std::ranges::none_of(tables_,
                                  [](auto& entry) { return entry.second->may_get_more_files; });
    } catch (const Error&) {
      return false;
    }
  };
  try {
    remove_folders(/*temporary=*/true);
    if (id_ != 0) {
      catalog_.Atomically([&] { handle_->Abort(!remove_folders(/*temporary=*/false), reason); });
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): with its handle gone, it counts as aborted.
  }
  End();
}

void Transaction::End() noexcept {
  heartbeat_ = {};
  handle_.reset();
  tables_.clear();
  id_ = 0;
  is_block_ = has_locks_ = has_changes_ = false;
}

}  // namespace skep
