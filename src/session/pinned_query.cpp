#include "session/pinned_query.h"

#include "cluster/single_tasks.h"
#include "session/held_transaction.h"
#include "sql/parse.h"

namespace skep {

PinnedQuery::PinnedQuery(Session& session, std::string_view query, size_t most_tasks,
                         const sql::Parameters& parameters)
    : held_(std::make_unique<HeldTransaction>(session)) {
  const sql::Statement statement =
      sql::ParseStatement(query, sql::DoubleQuotes::kString, parameters);
  const auto* select = std::get_if<sql::QueryStatement>(&statement.node);
  if (select == nullptr)
    throw Error(ErrorCode::kSemantic, "Only a query can be shared among tasks");
  const AnalyzedQuery analyzed = AnalyzeQuery(*select->query, held_->environment());
  for (const OutputColumn& column : analyzed.columns)
    columns_.push_back({column.name, column.type});
  tasks_ = cluster::PlanShares(analyzed.plan, held_->settings(), most_tasks);
}

PinnedQuery::~PinnedQuery() = default;

}  // namespace skep
