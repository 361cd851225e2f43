// Transactions, write ids, locks and compactions. A lock's id is that of its transaction.
#include <algorithm>

#include "server/metastore/calls.h"
#include "server/metastore/client_transactions.h"
#include "session/definitions.h"
#include "session/statements.h"
#include "thrift/hms_transactions_types.h"
#include "types/number_text.h"

namespace skep::server::metastore {
namespace {

using hms::DataOperationType;
using hms::Failure;
using hms::Fault;
using hms::LockState;
using hms::LockType;
using Purpose = ClientTransactions::Purpose;

TransactionManager& Manager(Connection& c) { return c.catalog().transactions(); }

std::string TableKey(std::string_view database, std::string_view table) {
  return DatabaseName(database) + "." + ToLower(table);
}

// Sets the fields of a row of SHOW LOCKS or SHOW COMPACTIONS, and tells whether it was asked for.
template <typename Row>
bool Place(Row& row, const std::string& table, const std::string& partition,
           const std::array<std::string, 3>& wanted) {
  const size_t dot = table.find('.');
  row.dbname = table.substr(0, dot);
  if (dot + 1 < table.size()) row.__set_tablename(table.substr(dot + 1));
  return (wanted[0].empty() || DatabaseName(wanted[0]) == row.dbname) &&
         (wanted[1].empty() || EqualsIgnoreCase(wanted[1], row.tablename)) &&
         (wanted[2].empty() || wanted[2] == partition);
}

// The open and aborted ids in one ascending list, and a Java BitSet of which are aborted.
void ListInvalid(const ValidIds& ids, std::vector<int64_t>& list, std::string& aborted_bits) {
  std::ranges::set_union(ids.open, ids.aborted, std::back_inserter(list));
  aborted_bits.resize((list.size() + 7) / 8);
  for (size_t i = 0; i < list.size(); ++i) {
    if (ids.aborted.contains(list[i])) aborted_bits[i / 8] |= static_cast<char>(1 << (i % 8));
  }
}

hms::GetOpenTxnsResponse OpenTransactions(Connection& c) {
  const ValidIds ids = Manager(c).TransactionIds();
  hms::GetOpenTxnsResponse response;
  response.txn_high_water_mark = ids.high_water_mark;
  ListInvalid(ids, response.open_txns, response.abortedBits);
  if (!ids.open.empty()) response.__set_min_open_txn(*ids.open.begin());
  return response;
}

hms::GetOpenTxnsInfoResponse DescribeTransactions(Connection& c) {
  hms::GetOpenTxnsInfoResponse response;
  for (const TransactionInfo& transaction : Manager(c).ListTransactions()) {
    hms::TxnInfo& info = response.open_txns.emplace_back();
    info.id = transaction.id;
    info.state = transaction.aborted ? hms::TxnState::ABORTED : hms::TxnState::OPEN;
    info.user = transaction.user;
    info.hostname = transaction.host;
    info.__set_startedTime(transaction.started);
    info.__set_lastHeartbeatTime(transaction.last_heartbeat);
  }
  response.txn_high_water_mark = Manager(c).TransactionIds().high_water_mark;
  return response;
}

// A client's snapshot, from the text of Hive's ValidReadTxnList: "mark:lowest open:open:aborted",
// whose lists hold ids and ranges such as 4-7.
class ClientSnapshot {
 public:
  explicit ClientSnapshot(std::string_view text) {
    const auto number = [&](std::string_view digits) {
      if (const std::optional<int64_t> id = ParseInteger(digits)) return *id;
      throw Error(ErrorCode::kInvalidValue, "This is not a list of valid transactions: {}", text);
    };
    const std::vector<std::string_view> parts = SplitAt(text, ':');
    high_water_mark_ = number(parts[0]);
    for (size_t i = 2; i < parts.size(); ++i) {
      if (parts[i].empty()) continue;
      for (const std::string_view range : SplitAt(parts[i], ',')) {
        const std::vector<std::string_view> ends = SplitAt(range, '-');
        invalid_.emplace_back(number(ends.front()), number(ends.back()));
      }
    }
  }

  // A client leaves its own transaction out of the lists.
  bool Sees(int64_t id) const {
    return id <= high_water_mark_ && std::ranges::none_of(invalid_, [&](const auto& range) {
             return range.first <= id && id <= range.second;
           });
  }

 private:
  int64_t high_water_mark_ = 0;
  std::vector<std::pair<int64_t, int64_t>> invalid_;
};

Only<std::vector<hms::TableValidWriteIds>> ValidWriteIds(Connection& c,
                                                         hms::GetValidWriteIdsRequest request) {
  std::optional<ClientSnapshot> snapshot;
  if (!request.validTxnList.empty()) snapshot.emplace(request.validTxnList);
  Only<std::vector<hms::TableValidWriteIds>> response;
  for (const std::string& table : request.fullTableNames) {
    const WriteHistory history = Manager(c).ListWrites(ToLower(table));
    ValidIds ids;
    for (const WriteHistory::Write& write : history.recent) {
      if (write.aborted) {
        ids.aborted.insert(write.id);
      } else if (snapshot ? !snapshot->Sees(write.transaction) : !write.committed) {
        ids.open.insert(write.id);
      }
    }
    hms::TableValidWriteIds& valid = response.value.emplace_back();
    valid.fullTableName = table;
    // As in Hive, it stops at the last write that is seen, so later ones do not change the answer.
    for (valid.writeIdHighWaterMark = history.last;
         ids.open.erase(valid.writeIdHighWaterMark) > 0;) {
      --valid.writeIdHighWaterMark;
    }
    ListInvalid(ids, valid.invalidWriteIds, valid.abortedBits);
    if (!ids.open.empty()) valid.__set_minOpenWriteId(*ids.open.begin());
  }
  return response;
}

Only<std::vector<hms::TxnToWriteId>> AllocateWriteIds(Connection& c,
                                                      hms::AllocateTableWriteIdsRequest request) {
  Only<std::vector<hms::TxnToWriteId>> response;
  for (const int64_t id : request.txnIds) {
    hms::TxnToWriteId& pair = response.value.emplace_back();
    pair.txnId = id;
    pair.writeId = c.transactions.WriteId(id, TableKey(request.dbName, request.tableName),
                                          request.reallocate, c.caller);
  }
  return response;
}

void AddWrites(const std::string& table, const std::string& partition,
               DataOperationType::type operation, std::vector<WriteComponent>& writes) {
  if (operation == DataOperationType::INSERT || operation == DataOperationType::UPDATE) {
    writes.push_back({table, partition, WriteComponent::Operation::kInsert});
  }
  if (operation == DataOperationType::DELETE || operation == DataOperationType::UPDATE) {
    writes.push_back({table, partition, WriteComponent::Operation::kDelete});
  }
}

LockMode ModeOf(const hms::LockComponent& component) {
  switch (component.type) {
    case LockType::SHARED_READ:
      // Hive 3 inserts under this.
      return component.operationType == DataOperationType::INSERT ? LockMode::kSharedWrite
                                                                  : LockMode::kSharedRead;
    case LockType::SHARED_WRITE:
      return component.operationType == DataOperationType::UPDATE ||
                     component.operationType == DataOperationType::DELETE
                 ? LockMode::kUpdate
                 : LockMode::kSharedWrite;
    case LockType::EXCL_WRITE:
      return LockMode::kExclusiveWrite;
    case LockType::EXCLUSIVE:
      break;
  }
  return LockMode::kExclusive;
}

LockType::type TypeOf(LockMode mode) {
  if (mode == LockMode::kExclusive) return LockType::EXCLUSIVE;
  if (mode == LockMode::kExclusiveWrite) return LockType::EXCL_WRITE;
  return mode >= LockMode::kSharedWrite ? LockType::SHARED_WRITE : LockType::SHARED_READ;
}

const std::string& UserOf(Connection& c, const std::string& claimed) {
  return c.caller.authenticated ? c.caller.user : claimed;
}

hms::LockResponse LockAnswer(int64_t id, bool granted) {
  hms::LockResponse response;
  response.lockid = id;
  response.state = granted ? LockState::ACQUIRED : LockState::WAITING;
  return response;
}

hms::LockResponse Lock(Connection& c, hms::LockRequest request) {
  std::vector<LockRequest> locks;
  std::vector<WriteComponent> writes;
  for (const hms::LockComponent& component : request.component) {
    const LockRequest lock{TableKey(component.dbname, component.tablename), component.partitionname,
                           ModeOf(component)};
    locks.push_back(lock);
    // Sessions lock tables, never databases.
    if (component.tablename.empty() && lock.mode == LockMode::kExclusive) {
      for (const std::string& table : c.catalog().ListTables(DatabaseName(component.dbname))) {
        locks.push_back({.table = lock.table + table, .mode = lock.mode});
      }
    }
    // add_dynamic_partitions names the partitions of the others.
    if (!component.isDynamicPartitionWrite) {
      AddWrites(lock.table, lock.partition, component.operationType, writes);
    }
  }
  const int64_t id = request.txnid > 0
                         ? request.txnid
                         : c.transactions.Open(UserOf(c, request.user), 1, Purpose::kLock)[0];
  c.transactions.AddWrites(id, writes, c.caller);
  return LockAnswer(id, c.transactions.Lock(id, locks, c.holder(), c.caller));
}

// For a call that names a lock, whose transaction the client may know nothing of.
template <typename Work>
auto OnLock(int64_t id, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    if (failure.fault == Fault::kTransactionOpen) throw;
    throw Failure(Fault::kNoSuchLock, fmt::format("No such lock {}", id));
  }
}

Only<std::vector<hms::ShowLocksResponseElement>> ShowLocks(Connection& c,
                                                           hms::ShowLocksRequest request) {
  const std::vector<LockInfo> locks = Manager(c).ListLocks();
  Only<std::vector<hms::ShowLocksResponseElement>> response;
  for (const LockInfo& lock : locks) {
    hms::ShowLocksResponseElement row;
    if (!Place(row, lock.request.table, lock.request.partition,
               {request.dbname, request.tablename, request.partname}) ||
        (request.txnid > 0 && request.txnid != lock.transaction.id)) {
      continue;
    }
    row.lockid = lock.transaction.id;
    row.__set_lockIdInternal(lock.id);
    row.__set_txnid(lock.transaction.id);
    if (!lock.request.partition.empty()) row.__set_partname(lock.request.partition);
    row.state = lock.blocked_by ? LockState::WAITING : LockState::ACQUIRED;
    row.type = TypeOf(lock.request.mode);
    row.lastheartbeat = lock.transaction.last_heartbeat;
    row.user = lock.transaction.user;
    row.hostname = lock.transaction.host;
    const auto blocker = std::ranges::find(locks, lock.blocked_by.value_or(-1), &LockInfo::id);
    if (blocker != locks.end()) {
      row.__set_blockedByExtId(blocker->transaction.id);
      row.__set_blockedByIntId(blocker->id);
    }
    response.value.push_back(std::move(row));
  }
  return response;
}

hms::HeartbeatTxnRangeResponse HeartbeatRange(Connection& c, hms::HeartbeatTxnRangeRequest range) {
  constexpr int64_t kWidest = 100'000;
  if (range.min < 0 || range.max < range.min || range.max - range.min > kWidest) {
    throw Error(ErrorCode::kLimitExceeded, "A range of transactions has 1 to {} ids", kWidest);
  }
  hms::HeartbeatTxnRangeResponse response;
  for (int64_t offset = 0; offset <= range.max - range.min; ++offset) {
    const int64_t id = range.min + offset;
    try {
      c.transactions.Heartbeat(id, c.caller);
    } catch (const Failure& failure) {
      (failure.fault == Fault::kTransactionAborted ? response.aborted : response.nosuch).insert(id);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kTransactionAborted) throw;
      response.aborted.insert(id);
    }
  }
  return response;
}

std::string StateName(CompactionInfo::State state) {
  using enum CompactionInfo::State;
  if (state == kWorking) return "working";
  if (state == kReadyForCleaning) return "ready for cleaning";
  if (state == kSucceeded) return "succeeded";
  if (state == kFailed) return "failed";
  return state == kRefused ? "refused" : "initiated";
}

// There is no queue: it has been done when the call returns.
hms::CompactionResponse Compact(Connection& c, hms::CompactionRequest request) {
  if (request.type != hms::CompactionType::MINOR && request.type != hms::CompactionType::MAJOR) {
    throw Error(ErrorCode::kUnsupported, "Skep runs only minor and major compactions");
  }
  const Table table = c.RequireTable(request.dbname, request.tablename);
  sql::Compact compact{.table = {.database = table.database, .name = table.name},
                       .type = request.type == hms::CompactionType::MINOR ? "minor" : "major",
                       .wait = true};
  for (auto& [column, value] : SplitPartitionName(request.partitionname)) {
    compact.partition.push_back({.column = {column}, .value = StringLiteral(std::move(value))});
  }
  c.Change([&](Context& context) { Run(compact, context); });
  hms::CompactionResponse response;
  response.accepted = true;
  for (const CompactionInfo& compaction : Manager(c).ListCompactions(table.QualifiedName())) {
    if (compaction.partition != request.partitionname) continue;
    response.id = compaction.id;
    response.state = StateName(compaction.state);
  }
  return response;
}

Only<std::vector<hms::ShowCompactResponseElement>> ShowCompactions(
    Connection& c, hms::ShowCompactRequest request) {
  Only<std::vector<hms::ShowCompactResponseElement>> response;
  for (const CompactionInfo& compaction : Manager(c).ListCompactions(std::nullopt)) {
    hms::ShowCompactResponseElement row;
    row.type = compaction.type == CompactionType::kMinor ? hms::CompactionType::MINOR
                                                         : hms::CompactionType::MAJOR;
    row.state = StateName(compaction.state);
    // Hive asks for a state by its first letter.
    if (!Place(row, compaction.table, compaction.partition,
               {request.dbName, request.tbName, request.partName}) ||
        (request.id > 0 && request.id != compaction.id) ||
        (request.__isset.type && request.type != row.type) ||
        !row.state.starts_with(request.state)) {
      continue;
    }
    if (!compaction.partition.empty()) row.__set_partitionname(compaction.partition);
    if (!compaction.error.empty()) row.__set_errorMessage(compaction.error);
    if (compaction.ended != 0) row.__set_endTime(compaction.ended);
    row.__set_id(compaction.id);
    row.__set_workerid(compaction.host);
    row.__set_start(compaction.started);
    row.__set_txnId(compaction.transaction);
    row.__set_hightestWriteId(compaction.highest_write);
    response.value.push_back(std::move(row));
  }
  return response;
}

}  // namespace

void AddTransactionCalls(Calls& calls) {
  calls.Add({"open_txns"}, [](Connection& c, hms::OpenTxnRequest request) {
    return Only{
        c.transactions.Open(UserOf(c, request.user), request.num_txns, Purpose::kTransaction)};
  });
  calls.Add({"commit_txn"},
            [](Connection& c, Only<int64_t> id) { c.transactions.Commit(id.value, c.caller); });
  calls.Add({"abort_txn"},
            [](Connection& c, Only<int64_t> id) { c.transactions.Abort(id.value, c.caller); });
  calls.Add({"abort_txns"}, [](Connection& c, Only<std::vector<int64_t>> ids) {
    for (const int64_t id : ids.value) c.transactions.Abort(id, c.caller);
  });
  calls.Add({"heartbeat"}, [](Connection& c, hms::HeartbeatRequest request) {
    if (request.txnid > 0) return c.transactions.Heartbeat(request.txnid, c.caller);
    if (request.lockid <= 0) return;
    OnLock(request.lockid, [&] { c.transactions.Heartbeat(request.lockid, c.caller); });
  });
  calls.Add({"heartbeat_txn_range"}, HeartbeatRange);
  calls.Add({"get_open_txns", "get_open_txns_req"}, OpenTransactions);
  calls.Add({"get_open_txns_info"}, DescribeTransactions);
  // Told of a later id than its own, Hive begins the statement again in a new transaction. It must,
  // as this one's commit would be judged from its opening.
  calls.Add({"get_latest_txnid_in_conflict"}, [](Connection& c, int64_t id) {
    return c.transactions.IsOutdated(id, c.caller) ? id + 1 : 0;
  });

  calls.Add({"get_valid_write_ids"}, ValidWriteIds);
  calls.Add({"allocate_table_write_ids"}, AllocateWriteIds);
  calls.Add({"get_max_allocated_table_write_id"},
            [](Connection& c, hms::MaxAllocatedTableWriteIdRequest request) {
              return Only{Manager(c).ListWrites(TableKey(request.dbName, request.tableName)).last};
            });
  calls.Add({"seed_write_id"}, [](Connection& c, hms::SeedTableWriteIdsRequest request) {
    const std::string table = TableKey(request.dbName, request.tableName);
    c.catalog().Atomically([&] {
      if (Manager(c).ListWrites(table).last > 0) {
        throw Error(ErrorCode::kTransactionState, "{} has write ids already", table);
      }
      Manager(c).SeedIds(table, request.seedWriteId, 0);
    });
  });
  calls.Add({"seed_txn_id"}, [](Connection& c, Only<int64_t> id) {
    c.caller.access.RequireAdministrator("raise the id of the next transaction");
    Manager(c).SeedIds("", 0, id.value);
  });
  // A transaction's snapshot holds the cleaner off already.
  calls.Add({"add_write_ids_to_min_history"}, [](Connection&) {});
  calls.Add({"add_dynamic_partitions"}, [](Connection& c, hms::AddDynamicPartitions request) {
    // Hive takes an operation that is not given for an update.
    const auto operation = request.operationType == DataOperationType::UNSET
                               ? DataOperationType::UPDATE
                               : request.operationType;
    std::vector<WriteComponent> writes;
    for (const std::string& partition : request.partitionnames) {
      AddWrites(TableKey(request.dbname, request.tablename), partition, operation, writes);
    }
    c.transactions.AddWrites(request.txnid, writes, c.caller);
  });

  calls.Add({"lock"}, Lock);
  calls.Add({"check_lock"}, [](Connection& c, Only<int64_t> id) {
    return OnLock(id.value, [&] {
      return LockAnswer(id.value, c.transactions.CheckLocks(id.value, c.caller));
    });
  });
  calls.Add({"unlock"}, [](Connection& c, Only<int64_t> id) {
    OnLock(id.value, [&] { c.transactions.Unlock(id.value, c.caller); });
  });
  calls.Add({"show_locks"}, ShowLocks);

  calls.Add({"compact2"}, Compact);
  calls.Add({"compact"},
            [](Connection& c, hms::CompactionRequest request) { Compact(c, std::move(request)); });
  calls.Add({"show_compact"}, ShowCompactions);
}

}  // namespace skep::server::metastore
