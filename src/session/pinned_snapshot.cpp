#include "session/pinned_snapshot.h"

#include "cluster/single_tasks.h"
#include "session/held_transaction.h"
#include "sql/parse.h"

namespace skep {

PinnedSnapshot::PinnedSnapshot(Session& session)
    : held_(std::make_unique<HeldTransaction>(session)) {
  held_->environment().transaction.Begin();
}

PinnedSnapshot::~PinnedSnapshot() = default;

const Settings& PinnedSnapshot::settings() const { return held_->settings(); }

SharedQuery PinnedSnapshot::Share(std::string_view query, size_t most_tasks,
                                  const sql::Parameters& parameters, int64_t least_bytes) {
  const sql::Statement statement =
      sql::ParseStatement(query, sql::DoubleQuotes::kString, parameters);
  const auto* select = std::get_if<sql::QueryStatement>(&statement.node);
  if (select == nullptr)
    throw Error(ErrorCode::kSemantic, "Only a query can be shared among tasks");
  const AnalyzedQuery analyzed = AnalyzeQuery(*select->query, held_->environment());
  SharedQuery shared{.tasks =
                         cluster::PlanShares(analyzed.plan, settings(), most_tasks, least_bytes)};
  for (const OutputColumn& column : analyzed.columns)
    shared.columns.push_back({column.name, column.type});
  return shared;
}

}  // namespace skep
