#pragma once

#include "catalog/remote/object_calls.h"
#include "catalog/transaction_manager.h"
#include "thrift/hms_transactions_types.h"

// The calls on transactions that more than one class makes. Tables are given as database.name.
namespace skep::remote {

std::string DatabaseOf(std::string_view table);
std::string NameOf(std::string_view table);

// Refuses a metastore that has no write ids.
int64_t OpenTransaction(Client& client, const std::string& user,
                        hms::TxnType::type type = hms::TxnType::DEFAULT);
// Unless `is_alone`, the metastore looks for other transactions' updates of the same partitions.
// Throws kConflict, kTransactionAborted or kCommitUnknown.
void CommitTransaction(Client& client, int64_t id, bool is_alone);
// Aborts it if it is open. Nullopt if the metastore has forgotten it.
std::optional<bool> EndedInCommit(Client& client, int64_t id);
// If it fails, the metastore aborts the transaction once its time is up.
void TryAbort(Client& client, int64_t id) noexcept;

// `own` counts as committed.
ValidIds GetTransactionIds(Client& client, int64_t own);
ValidIds GetWriteIds(Client& client, std::string_view table, const ValidIds& transactions);
int64_t AllocateWriteId(Client& client, std::string_view table, int64_t transaction);
WriteStamp StampOf(Client& client, std::string_view table, int64_t write,
                   const ValidIds& transactions);

// Runs `work` in a transaction that has a write id of the table and writes no file.
void InEmptyWrite(Client& client, std::string_view table,
                  const std::function<void(const WriteStamp&)>& work);

// Each costs a transaction, where the metastore cannot be told to count on from a number.
inline constexpr int64_t kMostSkippedIds = 1000;
// Makes the table's unused write ids up to this one count as committed.
void RaiseWriteIds(Client& client, const std::string& table, int64_t write);

// Whether the metastore lets its clients be the workers of compactions.
bool TakesWorkers(Client& client);
hms::CompactionResponse QueueCompaction(Client& client, const CompactionInfo& compaction,
                                        const std::string& pool);

}  // namespace skep::remote
