#include "engine/survey.h"

#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>

#include "engine/lowering.h"
#include "engine/runtime.h"
#include "engine/scan/scan_scope.h"

namespace skep {
namespace {

ScanSurvey::Column Summary(duckdb::BaseStatistics& statistics) {
  using duckdb::NumericStats;
  ScanSurvey::Column column{.distinct = static_cast<double>(statistics.GetDistinctCount())};
  if (statistics.GetType().IsIntegral() && NumericStats::HasMinMax(statistics)) {
    column.bounds = {NumericStats::Min(statistics).GetValue<double>(),
                     NumericStats::Max(statistics).GetValue<double>()};
  }
  return column;
}

}  // namespace

Surveyor::Surveyor(const Settings& settings)
    : settings_(settings), runtime_(std::make_unique<Runtime>()) {}

Surveyor::~Surveyor() = default;

ScanSurvey Surveyor::Survey(const plan::Node& plan, std::span<const size_t> columns) {
  Runtime::Connection connection(*runtime_, settings_);
  duckdb::ClientContext& context = *connection->context;
  QueryState& state = QueryState::Of(context);
  // Optimizing moves the scan to scopes that know ever more of its conditions.
  const auto result = connection->Submit(duckdb::make_uniq<duckdb::ExplainStatement>(
      Lowering(state, nullptr).Statement(plan), duckdb::ExplainType::EXPLAIN_STANDARD));
  if (!result->HasError()) result->Complete();
  state.head_starts.clear();
  if (result->HasError()) state.Rethrow(result->GetErrorObject());

  ScanScope& scope = *state.scopes.back();
  ScanSurvey survey{.splits = scope.Splits(context),
                    .rows = static_cast<double>(scope.EstimateRows(context))};
  for (const size_t column : columns) {
    const auto statistics = scope.Statistics(context, column);
    survey.columns.push_back(statistics ? Summary(*statistics) : ScanSurvey::Column());
  }
  return survey;
}

}  // namespace skep
