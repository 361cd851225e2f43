#include "catalog/remote/transaction_calls.h"

#include <fmt/ranges.h>

#include "common/identity.h"

namespace skep::remote {
namespace {

using hms::Only;

// `aborted` is a java.util.BitSet, with a bit for each of `invalid`.
ValidIds ToIds(int64_t high_water_mark, std::span<const int64_t> invalid,
               std::string_view aborted) {
  ValidIds ids{.high_water_mark = high_water_mark};
  for (size_t i = 0; i < invalid.size(); ++i) {
    const bool is_aborted =
        i / 8 < aborted.size() && (static_cast<uint8_t>(aborted[i / 8]) >> (i % 8) & 1) != 0;
    (is_aborted ? ids.aborted : ids.open).insert(invalid[i]);
  }
  return ids;
}

// ValidReadTxnList.writeToString
std::string ToText(const ValidIds& ids) {
  return fmt::format("{}:{}:{}:{}", ids.high_water_mark,
                     ids.open.empty() ? std::numeric_limits<int64_t>::max() : *ids.open.begin(),
                     fmt::join(ids.open, ","), fmt::join(ids.aborted, ","));
}

template <typename Item>
Item OnlyOne(Only<std::vector<Item>> reply, std::string_view what) {
  if (reply.value.size() == 1) return std::move(reply.value[0]);
  throw Error(ErrorCode::kCatalog, "The metastore gave {} {}, not one", reply.value.size(), what);
}

// A metastore answers a second commit of a transaction as it did the first, while it remembers
// that.
void CommitOrAskAgain(Client& client, const hms::CommitTxnRequest& request) {
  try {
    client.Tell("commit_txn", request);
  } catch (const Error& lost) {
    if (lost.code() != ErrorCode::kCommitUnknown) throw;
    try {
      client.Tell("commit_txn", request);
    } catch (const Error& again) {
      const auto* refusal = dynamic_cast<const Refusal*>(&again);
      if (refusal != nullptr && refusal->fault() == hms::Fault::kTransactionAborted) throw;
      throw Error(lost);
    }
  }
}

void Abort(Client& client, int64_t id) {
  hms::AbortTxnRequest request;
  request.txnid = id;
  client.Ask("abort_txn", request);
}

}  // namespace

std::string DatabaseOf(std::string_view table) {
  return std::string(table.substr(0, table.find('.')));
}
std::string NameOf(std::string_view table) {
  return std::string(table.substr(table.find('.') + 1));
}

int64_t OpenTransaction(Client& client, const std::string& user, hms::TxnType::type type) {
  if (client.Generation() < 3) {
    throw Error(ErrorCode::kUnsupported, "Transactions need a metastore of Hive 3 or later");
  }
  hms::OpenTxnRequest request;
  request.num_txns = 1;
  request.user = user;
  request.hostname = HostName();
  request.__set_agentInfo("skep");
  request.__set_txn_type(type);
  // One that is opened in vain holds nothing, and times out.
  return OnlyOne(client.Ask<Only<std::vector<int64_t>>>("open_txns", request), "transactions");
}

void CommitTransaction(Client& client, int64_t id, bool is_alone) {
  hms::CommitTxnRequest request;
  request.txnid = id;
  request.__set_exclWriteEnabled(is_alone);
  try {
    CommitOrAskAgain(client, request);
  } catch (const Refusal& refusal) {
    if (ToLower(refusal.what()).find("write conflict") == std::string::npos) throw;
    throw Error(ErrorCode::kConflict, "Write conflict. {}", refusal.what());
  }
}

std::optional<bool> EndedInCommit(Client& client, int64_t id) {
  try {
    Abort(client, id);
  } catch (const Refusal&) {
    // The question below would commit it.
    if (GetTransactionIds(client, 0).open.contains(id)) throw;
  }
  try {
    CommitTransaction(client, id, /*is_alone=*/true);
    return true;
  } catch (const Refusal& refusal) {
    if (refusal.fault() == hms::Fault::kNoSuchTransaction) return std::nullopt;
    if (refusal.fault() != hms::Fault::kTransactionAborted) throw;
    return false;
  }
}

void TryAbort(Client& client, int64_t id) noexcept {
  try {
    Abort(client, id);
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has ended, or will.
  }
}

ValidIds GetTransactionIds(Client& client, int64_t own) {
  const auto reply = client.Ask<hms::GetOpenTxnsResponse>("get_open_txns");
  ValidIds ids = ToIds(reply.txn_high_water_mark, reply.open_txns, reply.abortedBits);
  ids.open.erase(own);
  return ids;
}

ValidIds GetWriteIds(Client& client, std::string_view table, const ValidIds& transactions) {
  hms::GetValidWriteIdsRequest request;
  request.fullTableNames = {std::string(table)};
  request.__set_validTxnList(ToText(transactions));
  const hms::TableValidWriteIds ids = OnlyOne(
      client.Ask<Only<std::vector<hms::TableValidWriteIds>>>("get_valid_write_ids", request),
      "lists of write ids");
  return ToIds(ids.writeIdHighWaterMark, ids.invalidWriteIds, ids.abortedBits);
}

// Asked again, the metastore gives the same one.
int64_t AllocateWriteId(Client& client, std::string_view table, int64_t transaction) {
  hms::AllocateTableWriteIdsRequest request;
  request.dbName = DatabaseOf(table);
  request.tableName = NameOf(table);
  request.__set_txnIds({transaction});
  return OnlyOne(
             client.Ask<Only<std::vector<hms::TxnToWriteId>>>("allocate_table_write_ids", request),
             "write ids")
      .writeId;
}

WriteStamp StampOf(Client& client, std::string_view table, int64_t write,
                   const ValidIds& transactions) {
  return {write, fmt::format("{}:{}", table, ToText(GetWriteIds(client, table, transactions)))};
}

void InEmptyWrite(Client& client, std::string_view table,
                  const std::function<void(const WriteStamp&)>& work) {
  const int64_t id = OpenTransaction(client, ProcessUserName());
  try {
    const int64_t write = AllocateWriteId(client, table, id);
    work(StampOf(client, table, write, GetTransactionIds(client, id)));
    CommitTransaction(client, id, /*is_alone=*/true);
  } catch (const Error&) {
    TryAbort(client, id);
    throw;
  }
}

void RaiseWriteIds(Client& client, const std::string& table, int64_t write) {
  int64_t given = GetWriteIds(client, table, GetTransactionIds(client, 0)).high_water_mark;
  if (given == 0 && client.Generation() >= 4) {
    hms::SeedTableWriteIdsRequest request;
    request.dbName = DatabaseOf(table);
    request.tableName = NameOf(table);
    request.seedWriteId = write;
    return client.Tell("seed_write_id", request);
  }
  if (write - given > kMostSkippedIds) {
    throw Error(ErrorCode::kUnsupported, "The write ids of {} cannot be raised to {}", table,
                write);
  }
  while (given < write) {
    InEmptyWrite(client, table, [&](const WriteStamp& stamp) { given = stamp.write; });
  }
}

bool TakesWorkers(Client& client) {
  hms::FindNextCompactRequest request;
  request.__set_workerId(HostName());
  request.__set_poolName("skep-unused");
  return client.Either(
      "find_next_compact2",
      [&](auto call) {
        client.Ask<hms::Empty>(call, request);
        return true;
      },
      [] { return false; });
}

hms::CompactionResponse QueueCompaction(Client& client, const CompactionInfo& compaction,
                                        const std::string& pool) {
  hms::CompactionRequest request;
  request.dbname = DatabaseOf(compaction.table);
  request.tablename = NameOf(compaction.table);
  if (!compaction.partition.empty()) request.__set_partitionname(compaction.partition);
  request.type = compaction.type == CompactionType::kMajor ? hms::CompactionType::MAJOR
                                                           : hms::CompactionType::MINOR;
  request.__set_initiatorId(HostName() + "-manual");
  if (!pool.empty()) request.__set_poolName(pool);
  return client.Tell<hms::CompactionResponse>("compact2", request);
}

}  // namespace skep::remote
