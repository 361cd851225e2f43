#include "session/held_transaction.h"

#include "session/compaction.h"
#include "session/session_functions.h"

namespace skep {
namespace {

SessionState& StateOf(Session& session) {
  SessionState* state = nullptr;
  IgnoredResult nothing;
  session.Define([&](Context& context) { state = &context.session; }, nothing);
  return *state;
}

}  // namespace

HeldTransaction::HeldTransaction(Session& session)
    : session_(session),
      state_(StateOf(session)),
      settings_(state_.settings),
      transaction_(*state_.catalog, settings_, state_.user,
                   [this] { engine().ThrowIfCancelled(); }),
      environment_{.catalog = *state_.catalog,
                   .settings = settings_,
                   .transaction = transaction_,
                   .database = state_.database,
                   .user = state_.user,
                   .macros = &state_.macros,
                   .access = state_.access,
                   .user_functions = state_.functions.get()} {}

void HeldTransaction::Commit(ResultSink& sink) {
  transaction_.Commit();
  if (transaction_.written().empty() || session_.InTransaction()) return;
  session_.Define([&](Context& context) { MaintainTables(transaction_.written(), context); }, sink);
}

}  // namespace skep
