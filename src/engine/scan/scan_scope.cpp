#include "engine/scan/scan_scope.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>
#include <set>

#include "common/parallel.h"
#include "engine/query_state.h"
#include "engine/scan/predicate_extraction.h"
#include "tables/column_adapter.h"

namespace skep {
namespace {

// Up to this many files, planning reads every footer and so has exact bounds; beyond it, a sample.
constexpr size_t kMostFilesSurveyed = 32;
constexpr size_t kSampledFiles = 6;
// For formats that do not count their rows.
constexpr int64_t kAssumedBytesPerField = 8;

std::set<size_t> ColumnsOf(const duckdb::Expression& condition) {
  std::set<size_t> columns;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundReferenceExpression>(
      condition, [&](const auto& reference) { columns.insert(reference.Index()); });
  return columns;
}

// Evaluates conditions on partition columns, one partition at a time.
class PartitionConditions {
 public:
  PartitionConditions(duckdb::ClientContext& context, const TableSource& table)
      : table_(table), executor_(context) {
    for (const Field& column : table.columns()) {
      row_.data.emplace_back(PhysicalType(column.type), nullptr);
    }
  }

  void Add(const duckdb::Expression& condition) { executor_.AddExpression(condition); }

  bool Hold(const Row& values) {
    if (executor_.expressions.empty()) return true;
    const std::vector<size_t>& columns = table_.snapshot().partition_columns();
    for (size_t i = 0; i < columns.size(); ++i) {
      row_.data[columns[i]].Reference(ToDuckValue(values[i], table_.columns()[columns[i]].type),
                                      duckdb::count_t(1));
    }
    row_.SetCardinalityUnsafe(1);
    executor_.SetChunk(row_);
    for (idx_t i = 0; i < executor_.expressions.size(); ++i) {
      Vector result(duckdb::LogicalType::BOOLEAN);
      executor_.ExecuteExpression(i, result);
      const duckdb::Value holds = result.GetValue(0);
      if (holds.IsNull() || !holds.GetValue<bool>()) return false;
    }
    return true;
  }

 private:
  const TableSource& table_;
  duckdb::ExpressionExecutor executor_;
  DataChunk row_;
};

int64_t RowsIn(const FileReader& file) {
  const auto fields = static_cast<int64_t>(std::max<size_t>(file.schema().size(), 1));
  int64_t rows = 0;
  for (const Section& section : file.sections()) {
    rows += section.rows.value_or(1 + section.bytes / (fields * kAssumedBytesPerField));
  }
  return rows;
}

ColumnStatistics OfValue(const Value& value) {
  if (value.IsNull()) return {.may_have_value = false};
  return {.min = value, .max = value, .may_have_null = false};
}

}  // namespace

ScanScope::ScanScope(const plan::Scan& scan) : table_(std::make_shared<TableSource>(scan)) {}

ScanScope::ScanScope(std::shared_ptr<TableSource> table, std::vector<Condition> conditions)
    : table_(std::move(table)), conditions_(std::move(conditions)) {}

bool ScanScope::IsOnPartitions(const duckdb::Expression& condition) const {
  const std::set<size_t> columns = ColumnsOf(condition);
  return !columns.empty() && std::ranges::all_of(columns, [&](size_t column) {
    return table_->PartitionPosition(column).has_value();
  });
}

std::vector<Split> ScanScope::Splits(duckdb::ClientContext& context,
                                     std::vector<Predicate> predicates,
                                     const PartitionTest& wanted) const {
  if (survey_ && survey_->splits.size() <= kMostFilesSurveyed) {
    // These are open already, and their footers prune as well as the table's metadata would.
    std::vector<Split> splits = survey_->splits;
    if (wanted && !table_->snapshot().partition_columns().empty()) {
      std::erase_if(splits, [&](const Split& split) { return !wanted(*split.partition_values); });
    }
    return splits;
  }
  const Schema& schema = table_->snapshot().schema();
  predicates.resize(schema.size());
  PartitionConditions partitions(context, *table_);
  for (const Condition& condition : conditions_) {
    if (IsOnPartitions(*condition)) partitions.Add(*condition);
    const std::set<size_t> columns = ColumnsOf(*condition);
    if (const size_t column = columns.size() == 1 ? *columns.begin() : schema.size();
        column < schema.size()) {
      predicates[column] =
          predicates[column].And(ExtractPredicate(*condition, schema[column].type));
    }
  }
  if (table_->snapshot().partition_columns().empty()) {
    return table_->snapshot().Splits({.predicates = std::move(predicates)});
  }
  std::mutex mutex;
  std::map<Row, bool> verdicts;
  const PartitionTest test = [&](const Row& values) {
    const std::scoped_lock lock(mutex);
    const auto [verdict, added] = verdicts.try_emplace(values);
    if (added) verdict->second = partitions.Hold(values) && (!wanted || wanted(values));
    return verdict->second;
  };
  std::vector<Split> splits = table_->snapshot().Splits({std::move(predicates), test});
  // A snapshot is free to ignore the test.
  std::erase_if(splits, [&](const Split& split) { return !test(*split.partition_values); });
  return splits;
}

ScanScope::Survey& ScanScope::Surveyed(duckdb::ClientContext& context) {
  if (survey_) return *survey_;
  Survey survey{.splits = Splits(context, {}, nullptr)};
  const std::vector<Split>& splits = survey.splits;
  survey.files.resize(splits.size() <= kMostFilesSurveyed ? splits.size() : kSampledFiles);
  ParallelFor(survey.files.size(), [&](size_t i) {
    const size_t at = i * splits.size() / survey.files.size();
    survey.files[i] = {at,
                       table_->Reading(splits[at], [&] { return table_->Open(splits[at], true); })};
  });
  double sampled_rows = 0;
  double sampled_bytes = 1;
  for (const auto& [at, file] : survey.files) {
    sampled_rows += static_cast<double>(RowsIn(*file));
    sampled_bytes += static_cast<double>(splits[at].file.size);
  }
  double rows = 1;
  for (const Split& split : splits) {
    rows += split.rows ? static_cast<double>(*split.rows)
                       : static_cast<double>(split.file.size) * sampled_rows / sampled_bytes;
  }
  survey.rows = static_cast<idx_t>(rows);
  return survey_.emplace(std::move(survey));
}

idx_t ScanScope::EstimateRows(duckdb::ClientContext& context) { return Surveyed(context).rows; }

ColumnStatistics ScanScope::FileStatistics(const Survey& survey, size_t column) const {
  ColumnStatistics merged{.may_have_null = false, .may_have_value = false};
  for (const auto& [at, file] : survey.files) {
    if (file->sections().empty()) continue;
    const Split& split = survey.splits[at];
    const auto found = table_->Reading(split, [&] {
      return FindInFile(table_->snapshot().partition_columns(), column, {}, *split.layout, *file);
    });
    if (found && !found->adapter.KeepsValues()) return {};
    for (size_t section = 0; section < file->sections().size(); ++section) {
      merged.Merge(found ? file->Statistics(section, found->position) : OfValue(Value()));
    }
  }
  return merged;
}

duckdb::unique_ptr<duckdb::BaseStatistics> ScanScope::Statistics(duckdb::ClientContext& context,
                                                                 size_t column) {
  const Type& type = table_->columns()[column].type;
  if (column == table_->file_name_column() || type.IsNested()) return nullptr;
  Survey& survey = Surveyed(context);
  const std::optional<size_t> partition = table_->PartitionPosition(column);
  const auto [entry, added] = survey.columns.try_emplace(column);
  ColumnStatistics& known = entry->second;
  if (added && partition) {
    known = {.may_have_null = false, .may_have_value = false};
    for (const Split& split : survey.splits)
      known.Merge(OfValue((*split.partition_values)[*partition]));
  } else if (added) {
    known = FileStatistics(survey, column);
  }
  if (!known.may_have_value) return nullptr;

  const duckdb::LogicalType storage = PhysicalType(type);
  auto result = duckdb::BaseStatistics::CreateUnknown(storage);
  const bool exact = partition || survey.files.size() == survey.splits.size();
  if (exact && !known.may_have_null) result.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  if (storage.IsIntegral() && known.min && known.max && !(*known.max < *known.min)) {
    const duckdb::Value min = ToDuckValue(*known.min, type);
    const duckdb::Value max = ToDuckValue(*known.max, type);
    if (exact) {
      duckdb::NumericStats::SetMin(result, min);
      duckdb::NumericStats::SetMax(result, max);
    } else {
      const double span = max.GetValue<double>() - min.GetValue<double>() + 1;
      result.SetDistinctCount(static_cast<idx_t>(std::min(span, static_cast<double>(survey.rows))));
    }
  }
  return result.ToUnique();
}

}  // namespace skep
