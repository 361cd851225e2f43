#pragma once

#include <functional>
#include <memory>

#include "session/context.h"
#include "sql/statement.h"

namespace skep {

// Gives each statement of a session its transaction: one of its own, or the one that BEGIN opened.
class TransactionScope {
 public:
  using Work = std::function<void(Context&)>;

  explicit TransactionScope(SessionState& session);
  ~TransactionScope();
  TransactionScope(const TransactionScope&) = delete;
  TransactionScope& operator=(const TransactionScope&) = delete;

  // Whether BEGIN has had no COMMIT or ROLLBACK yet.
  bool in_block() const { return in_block_; }
  void Control(const sql::TransactionControl& control, ResultSink& sink);
  // Outside a block, it commits the work, and repeats it on a new snapshot if it loses a conflict.
  void Run(const sql::Statement& statement, ResultSink& sink, const Work& work);
  // Rolls back the block, if there is one, which then refuses all but its end.
  void Fail();

 private:
  std::unique_ptr<Transaction> NewTransaction();
  Context ContextFor(Transaction& transaction, ResultSink& sink);
  void Commit(Transaction& transaction, ResultSink& sink);
  void RequireFitForBlock(const sql::Statement& statement, const Environment& environment) const;
  void PauseAfter(int64_t attempt);

  SessionState& session_;
  bool in_block_ = false;
  bool read_only_ = false;
  std::unique_ptr<Transaction> block_;  // null in a block that has failed
};

}  // namespace skep
