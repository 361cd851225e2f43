#include "session/tasked_write.h"

#include "analyzer/field_names.h"
#include "cluster/single_tasks.h"
#include "cluster/slot.h"
#include "session/held_transaction.h"
#include "session/staged_run.h"
#include "session/write_target.h"
#include "sql/parse.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/hive/staging.h"

namespace skep {

struct TaskedWrite::State {
  explicit State(Session& session) : held(session) {}

  HeldTransaction held;
  Branch branch;
  std::unique_ptr<Staging> staging;
  std::unique_ptr<cluster::FedWrite> fed;
};

TaskedWrite::TaskedWrite(Session& session, const Request& request)
    : state_(std::make_unique<State>(session)) {
  using Kind = ChangeRequest::Kind;
  if (request.kind != Kind::kAppend && request.kind != Kind::kOverwrite &&
      request.kind != Kind::kReplaceAll) {
    throw Error(ErrorCode::kUnsupported, "Tasks can only add rows to a table, or replace its rows");
  }
  State& state = *state_;
  Environment environment = state.held.environment();
  const Table table = ResolveWriteTarget(sql::ParseTableName(request.table), environment);
  if (request.batch && !IsAcidTable(table) && !IsDeltaTable(table)) {
    throw Error(ErrorCode::kNotTransactional,
                "Streaming needs an ACID or Delta table, and {} is neither", table.QualifiedName());
  }
  const RegisteredTables input = {{"input", std::make_shared<cluster::Slot>(0, request.input)}};
  environment.registered = &input;
  std::vector<sql::Identifier> columns;
  for (const Field& column : request.input) columns.push_back({ToLower(column.name)});
  state.branch =
      PlanInsert(table, {.kind = request.kind, .batch = request.batch},
                 *sql::ParseQuery("SELECT * FROM input"), std::move(columns), environment);
  for (const plan::Column& column : state.branch.plans[0]->columns) {
    if (const std::optional<size_t> given = FindField(request.input, column.name)) {
      RequireSameFieldNames(request.input[*given].type, column.type, column.name);
    }
  }
  if (request.batch) {
    const auto last = dynamic_cast<const TableChange&>(*state.branch.write).LastBatch();
    is_repeat_ = last && request.batch->number <= *last;
  }
  state.staging =
      std::make_unique<Staging>(IsDeltaTable(table) ? DeltaRoot(table) : table.storage.location);
  state.fed =
      std::make_unique<cluster::FedWrite>(state.branch.plans[0], request.input, *state.branch.write,
                                          state.staging->NewPath(state.staging->root()));
  order_ = state.fed->Order(state.held.settings());
}

TaskedWrite::~TaskedWrite() = default;

int64_t TaskedWrite::Commit(std::span<const std::string> reports, ResultSink& sink) {
  const std::unique_ptr<State> state = std::move(state_);
  if (!state) throw Error(ErrorCode::kTransactionState, "The write has ended");
  if (is_repeat_) return 0;
  Engine& engine = state->held.engine();
  engine.Resume();
  const int64_t rows = state->fed->Collect(reports, state->held.settings(), engine);
  state->branch.plans.clear();
  const WriteOutcome outcome = RunBranches({&state->branch, 1}, state->held.environment(), engine);
  state->branch = {};
  state->held.Commit(sink);
  for (const std::string& warning : outcome.warnings) sink.Warn(warning);
  return rows;
}

}  // namespace skep
