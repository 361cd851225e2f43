#include "engine/scan/row_estimate.h"

#include <duckdb/optimizer/relation_statistics/relation_statistics_helper.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>

#include "engine/scan/section_scanner.h"

namespace skep {
namespace {

// Dimension tables are often sorted by what they are filtered on, and cost little to read.
constexpr idx_t kMostRowsReadWhole = 128'000;
// A larger table is read at a few spots, each of which costs a page or chunk of every column.
constexpr idx_t kRowsPerSpot = 5'000'000;
constexpr size_t kLeastSpots = 2;
constexpr size_t kMostSpots = 12;
constexpr size_t kBatchesPerSpot = 3;
// The rows that pass may lie together, away from the spots.
constexpr double kLeastSampledShare = 0.001;

template <typename T>
std::vector<T> Spread(const std::vector<T>& all, size_t most) {
  const size_t count = std::min(all.size(), most);
  std::vector<T> some;
  for (size_t i = 0; i < count; ++i) some.push_back(all[((2 * i) + 1) * all.size() / (2 * count)]);
  return some;
}

SectionQueue QueueOf(const ScanScope& scope, std::vector<ScanColumn> columns,
                     std::vector<Split> splits) {
  const auto report = std::make_shared<ScanReport>();
  report->table = scope.table();
  return {std::move(columns),
          {.splits = std::move(splits)},
          report,
          /*read_ahead_bytes=*/0,
          /*may_end_early=*/true};
}

double Measure(duckdb::ClientContext& context, ScanScope& scope, const ScanRequest& request) {
  const idx_t rows = scope.EstimateRows(context);
  const std::vector<Split>& splits = scope.Splits(context);
  const bool is_whole = rows <= kMostRowsReadWhole && splits.size() <= kMostSpots;
  const size_t spots =
      is_whole ? SIZE_MAX : std::clamp<size_t>(rows / kRowsPerSpot, kLeastSpots, kMostSpots);
  SectionQueue queue = QueueOf(scope, request.columns, Spread(splits, std::max(spots, kMostSpots)));
  std::vector<SectionTask> sections;
  while (std::optional<SectionTask> task = queue.Take(context))
    sections.push_back(std::move(*task));
  const auto all_sections =
      static_cast<double>(queue.report().sections_skipped + std::ssize(sections));

  SectionScanner scanner(context, *scope.table(), queue, request.tests, {});
  double covered = 1;
  double passed = 0;
  for (const SectionTask& task : Spread(sections, spots)) {
    const auto tally = scanner.Try(task, is_whole ? SIZE_MAX : kBatchesPerSpot);
    covered += static_cast<double>(tally.covered);
    passed += static_cast<double>(tally.passed);
  }
  const double share =
      passed / covered * static_cast<double>(sections.size()) / std::max(all_sections, 1.0);
  if (is_whole) return share;
  // The statistics have ruled out these files, but not the others.
  if (sections.empty() && splits.size() > kMostSpots) return 0.5 / kMostSpots;
  return std::max(share, kLeastSampledShare);
}

// As DuckDB does for the filters that it knows of.
double Guess(duckdb::ClientContext& context, ScanScope& scope, const ScanRequest& request) {
  using Helper = duckdb::RelationStatisticsHelper;
  const idx_t rows = scope.EstimateRows(context);
  idx_t least = rows;
  for (const RowTest& test : request.tests) {
    if (test.columns.size() != 1) continue;
    if (const auto known = scope.Statistics(context, request.columns[test.columns[0]].column)) {
      const duckdb::ExpressionFilter filter(test.condition->Copy());
      least = std::min(least, Helper::InspectTableFilter(rows, filter, *known));
    }
  }
  return least < rows ? static_cast<double>(least) / static_cast<double>(rows)
                      : Helper::DEFAULT_SELECTIVITY;
}

}  // namespace

double PassingShare(duckdb::ClientContext& context, ScanScope& scope, bool may_read) {
  const ScanRequest request(scope, {}, nullptr);
  if (request.tests.empty()) return 1;
  try {
    if (may_read && !AnyIsRemote(scope.Splits(context))) return Measure(context, scope, request);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the query may not need those rows.
  }
  return Guess(context, scope, request);
}

bool HoldsForSampleBatch(duckdb::ClientContext& context, ScanScope& scope,
                         const std::set<size_t>& columns,
                         const std::function<bool(const DataChunk&)>& test) {
  const std::vector<Split>& splits = scope.Splits(context);
  if (AnyIsRemote(splits)) return false;
  std::vector<ScanColumn> wanted;
  std::vector<size_t> outputs;
  duckdb::vector<duckdb::LogicalType> types;
  for (const size_t column : columns) {
    outputs.push_back(wanted.size());
    wanted.push_back({column});
    types.push_back(PhysicalType(scope.table()->columns()[column].type));
  }
  SectionQueue queue = QueueOf(scope, std::move(wanted), Spread(splits, 1));
  SectionScanner scanner(context, *scope.table(), queue, {}, std::move(outputs));
  DataChunk batch;
  batch.Initialize(context, types);
  try {
    if (scanner.Next(batch) == 0) return false;
  } catch (const Error&) {
    return false;  // the query may not need those rows
  }
  return test(batch);
}

}  // namespace skep
