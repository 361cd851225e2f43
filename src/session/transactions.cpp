#include "session/transactions.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include "catalog/commit_marks.h"
#include "common/variants.h"
#include "session/compaction.h"
#include "session/session_functions.h"
#include "session/staged_run.h"
#include "session/statement_traits.h"
#include "session/write_target.h"
#include "tables/acid/transaction.h"
#include "tables/acid/unfinished_transactions.h"
#include "tables/follow_ups.h"
#include "tables/hive/journal.h"
#include "tables/table_protocol.h"

namespace skep {
namespace {

constexpr int64_t kDefaultRetries = 100;
constexpr std::chrono::milliseconds kLongestPause{250};

// Whether a rollback undoes all of the statement.
bool WritesOnlyAcidRows(const sql::Statement& statement, const Environment& environment) {
  const auto is_acid = [&](const sql::TableName& name) {
    return IsAcidTable(ResolveWriteTarget(name, environment));
  };
  if (const auto* change = std::get_if<sql::RowChange>(&statement.node)) {
    return is_acid(change->table);
  }
  if (const auto* truncate = std::get_if<sql::Truncate>(&statement.node)) {
    return is_acid(truncate->table);
  }
  const auto* insert = std::get_if<sql::Insert>(&statement.node);
  return insert != nullptr &&
         std::ranges::all_of(insert->branches, [&](const sql::InsertBranch& branch) {
           const auto* target = std::get_if<sql::TableTarget>(&branch.target);
           return target != nullptr && is_acid(target->name);
         });
}

// What a metastore's client that has gone left open or half sent.
void SettleWithMetastore(SessionState& session) {
  try {
    CommitMarks::Of(*session.catalog).FinishAbandoned();
    acid::SettleNotes(*session.catalog, session.settings, session.user);
  } catch (const Error& error) {
    // A statement that needs the metastore finds that out itself.
    if (error.code() != ErrorCode::kConnection) throw;
  }
}

Error FailedBlock() {
  return {ErrorCode::kTransactionAborted,
          "The transaction was rolled back, because one of its statements failed"};
}

}  // namespace

TransactionScope::TransactionScope(SessionState& session) : session_(session) {}
TransactionScope::~TransactionScope() = default;

std::unique_ptr<Transaction> TransactionScope::NewTransaction() {
  return std::make_unique<Transaction>(*session_.catalog, session_.settings, session_.user,
                                       [this] { session_.engine.ThrowIfCancelled(); });
}

Context TransactionScope::ContextFor(Transaction& transaction, ResultSink& sink) {
  return {.session = session_,
          .catalog = *session_.catalog,
          .settings = session_.settings,
          .environment = {.catalog = *session_.catalog,
                          .settings = session_.settings,
                          .transaction = transaction,
                          .database = session_.database,
                          .user = session_.user,
                          .macros = &session_.macros,
                          .files = session_.files,
                          .access = session_.access,
                          .user_functions = session_.functions.get(),
                          .registered = &session_.registered},
          .sink = sink};
}

void TransactionScope::Commit(Transaction& transaction, ResultSink& sink) {
  transaction.Commit();
  if (!transaction.written().empty()) {
    MaintainTables(transaction.written(), ContextFor(transaction, sink));
  }
}

void TransactionScope::Control(const sql::TransactionControl& control, ResultSink& sink) {
  using Action = sql::TransactionControl::Action;
  if (control.action == Action::kBegin) {
    if (in_block_) throw Error(ErrorCode::kTransactionState, "A transaction is open already");
    // Even if it cannot begin, the statements that follow must not run on their own.
    in_block_ = true;
    read_only_ = control.read_only;
    block_ = NewTransaction();
    block_->Begin();
    return;
  }
  if (!std::exchange(in_block_, false)) {
    throw Error(ErrorCode::kTransactionState, "No transaction is open")
        .Remedy("Without BEGIN, each statement commits by itself.");
  }
  const std::unique_ptr<Transaction> transaction = std::move(block_);
  if (control.action == Action::kRollback) return;
  if (!transaction) throw FailedBlock();
  Commit(*transaction, sink);
}

void TransactionScope::Fail() { block_.reset(); }

void TransactionScope::RequireFitForBlock(const sql::Statement& statement,
                                          const Environment& environment) const {
  if (ChangesNoTable(statement)) return;
  if (read_only_) throw Error(ErrorCode::kTransactionState, "The transaction is READ ONLY");
  if (!WritesOnlyAcidRows(statement, environment)) {
    throw Error(ErrorCode::kTransactionState,
                "This statement could not be rolled back, so it cannot be part of a transaction")
        .Remedy("A transaction takes INSERT, UPDATE, DELETE, MERGE and TRUNCATE on ACID tables.");
  }
}

// Random, so that writers that collided do not collide again.
void TransactionScope::PauseAfter(int64_t attempt) {
  std::random_device random;
  const int64_t longest =
      std::min<int64_t>(kLongestPause.count(), 4 << std::min<int64_t>(attempt, 8));
  std::this_thread::sleep_for(
      std::chrono::milliseconds(std::uniform_int_distribution<int64_t>(0, longest)(random)));
  session_.engine.ThrowIfCancelled();
}

void TransactionScope::Run(const sql::Statement& statement, ResultSink& sink, const Work& work) {
  if (session_.catalog->IsRemote() && !IsAnyOf<sql::Set, sql::Reset>(statement.node)) {
    SettleWithMetastore(session_);
  }
  // A setting may be what it takes to reach the files. A query looks as it opens a table, and so
  // needs no catalog if it has none.
  if (!IsAnyOf<sql::Set, sql::Reset, sql::QueryStatement>(statement.node)) {
    const bool must_look = !ChangesNoTable(statement);
    SettleJournals(*session_.catalog, must_look);
    SettleFollowUps(*session_.catalog, must_look);
  }
  if (in_block_) {
    if (!block_) throw FailedBlock().Remedy("ROLLBACK ends it.");
    Context context = ContextFor(*block_, sink);
    RequireFitForBlock(statement, context.environment);
    return work(context);
  }
  for (int64_t attempt = 0;; ++attempt) {
    {
      const std::unique_ptr<Transaction> transaction = NewTransaction();
      Context context = ContextFor(*transaction, sink);
      try {
        work(context);
        return Commit(*transaction, sink);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kConflict) throw;
        if (attempt >= session_.settings.GetInt("skep.conflict.retries", kDefaultRetries)) throw;
      }
    }
    PauseAfter(attempt);
  }
}

}  // namespace skep
