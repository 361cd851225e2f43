#include "engine/scan/scan_scope.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>
#include <unordered_set>

#include "common/parallel.h"
#include "engine/query_state.h"
#include "engine/scan/bucket_pruning.h"
#include "engine/scan/predicate_extraction.h"
#include "fs/io_threads.h"
#include "tables/column_adapter.h"
#include "tables/hive/hive_snapshot.h"

namespace skep {
namespace {

// Up to this many files, planning reads every footer and so has exact bounds; beyond it, a sample.
constexpr size_t kMostFilesSurveyed = 32;
constexpr size_t kSampledFiles = 6;
// For formats that do not count their rows.
constexpr int64_t kAssumedBytesPerField = 8;
// A user can claim any count.
constexpr double kMostEstimatedRows = 1e15;

bool HasLongList(const duckdb::Expression& condition) {
  bool found = false;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundOperatorExpression>(
      condition, [&](const auto& operation) {
        const auto& operands = operation.GetChildren();
        found = found || operands.size() > 1 + ScanScope::kMostListedValues ||
                std::ranges::any_of(operands, [](const auto& one) { return HasLongList(*one); });
      });
  return found;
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

  bool empty() const { return executor_.expressions.empty(); }

  bool Hold(const Row& values) {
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

// Asks once for each run of files that share their partition.
void KeepPartitions(const std::function<bool(const Row&)>& wanted, std::vector<Split>& splits) {
  std::shared_ptr<const Row> last;
  bool verdict = true;
  std::erase_if(splits, [&](const Split& split) {
    if (split.partition_values != last) {
      last = split.partition_values;
      verdict = wanted(*last);
    }
    return !verdict;
  });
}

// As Hive's FetchOperator.splitSampling, but for where the last file is cut.
ScanWork TakeSample(const plan::SizeSample& sample, std::vector<Split> splits) {
  auto left = static_cast<double>(sample.bytes);
  if (sample.percent) {
    left = 0;
    for (const Split& split : splits) left += static_cast<double>(split.file.size);
    left *= *sample.percent / 100;
  }
  ScanWork work;
  for (size_t i = 0; i < splits.size() && left > 0; ++i) {
    Split& split = splits[(sample.first_file + i) % splits.size()];
    const auto size = static_cast<double>(split.file.size);
    if (left < size) work.partial = {split.file.path, left / size};
    left -= size;
    work.splits.push_back(std::move(split));
  }
  return work;
}

}  // namespace

std::set<size_t> ColumnsOf(const duckdb::Expression& condition) {
  std::set<size_t> columns;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundReferenceExpression>(
      condition, [&](const auto& reference) { columns.insert(reference.Index()); });
  return columns;
}

ScanScope::ScanScope(std::shared_ptr<TableSource> table, std::shared_ptr<const plan::Sample> sample,
                     std::vector<Condition> conditions)
    : table_(std::move(table)), sample_(std::move(sample)), conditions_(std::move(conditions)) {}

const plan::SizeSample* ScanScope::size_sample() const {
  return sample_ ? std::get_if<plan::SizeSample>(&sample_->kind) : nullptr;
}

bool ScanScope::IsOnPartitions(const duckdb::Expression& condition) const {
  const std::set<size_t> columns = ColumnsOf(condition);
  return !columns.empty() && std::ranges::all_of(columns, [&](size_t column) {
    return table_->PartitionPosition(column).has_value();
  });
}

bool ScanScope::TestsRowsBy(const duckdb::Expression& condition) const {
  const std::set<size_t> columns = ColumnsOf(condition);
  // Only DuckDB knows which fields of a struct the whole query needs.
  const auto is_nested = [&](size_t column) { return table_->columns()[column].type.IsNested(); };
  return !columns.empty() && std::ranges::none_of(columns, is_nested) && !condition.CanThrow() &&
         !HasLongList(condition) && !IsOnPartitions(condition);
}

const ScanWork& ScanScope::Listed(duckdb::ClientContext& context) {
  if (listed_) return *listed_;
  const Schema& schema = table_->snapshot().schema();
  ScanFilter filter{.predicates = std::vector<Predicate>(schema.size())};
  PartitionConditions partitions(context, *table_);
  for (const Condition& condition : conditions_) {
    const bool on_partitions = IsOnPartitions(*condition);
    if (on_partitions) partitions.Add(*condition);
    const std::set<size_t> columns = ColumnsOf(*condition);
    const size_t column = columns.size() == 1 ? *columns.begin() : schema.size();
    // A sample must be the same whatever is asked of its rows.
    if (column < schema.size() && (on_partitions || size_sample() == nullptr)) {
      Predicate& predicate = filter.predicates[column];
      predicate = predicate.And(ExtractPredicate(*condition, schema[column].type));
    }
  }
  std::mutex mutex;
  std::map<Row, bool> verdicts;
  if (!partitions.empty()) {
    filter.wants_partition = [&](const Row& values) {
      const std::scoped_lock lock(mutex);
      const auto [verdict, added] = verdicts.try_emplace(values);
      if (added) verdict->second = partitions.Hold(values);
      return verdict->second;
    };
  }
  std::vector<Split> splits = table_->snapshot().Splits(filter);
  // A snapshot is free to ignore the test.
  if (filter.wants_partition) KeepPartitions(filter.wants_partition, splits);
  table_->RequireReadable(splits);
  if (const plan::SizeSample* sample = size_sample()) {
    return listed_.emplace(TakeSample(*sample, std::move(splits)));
  }
  if (sample_) PruneBuckets(*table_, std::get<plan::BucketSample>(sample_->kind), splits);
  PruneBuckets(*table_, filter.predicates, splits);
  return listed_.emplace(ScanWork{.splits = std::move(splits)});
}

const std::vector<Split>& ScanScope::Splits(duckdb::ClientContext& context) {
  const std::scoped_lock lock(mutex_);
  return Listed(context).splits;
}

ScanWork ScanScope::Work(duckdb::ClientContext& context, const ScanFilter& filter, bool has_news) {
  std::unique_lock lock(mutex_);
  ScanWork work = Listed(context);
  lock.unlock();
  std::vector<Split>& splits = work.splits;
  const Snapshot& snapshot = table_->snapshot();
  if (filter.wants_partition) {
    KeepPartitions(
        [&](const Row& values) {
          return WantsPartition(filter, snapshot.partition_columns(), values);
        },
        splits);
  }
  if (!has_news) return work;
  // Metadata that counts a file's rows may know their bounds too. A few files are open already, and
  // their footers prune as well.
  if (splits.size() > kMostFilesSurveyed &&
      std::ranges::any_of(splits, [](const Split& split) { return split.rows.has_value(); })) {
    std::unordered_set<std::string> paths;
    for (Split& split : snapshot.Splits({.predicates = filter.predicates})) {
      paths.insert(std::move(split.file.path));
    }
    std::erase_if(splits, [&](const Split& split) { return !paths.contains(split.file.path); });
  }
  PruneBuckets(*table_, filter.predicates, splits);
  return work;
}

std::shared_ptr<ScanScope> ScanScope::Part(duckdb::ClientContext& context,
                                           const std::function<bool(const Split&)>& includes) {
  const std::scoped_lock lock(mutex_);
  const ScanWork& whole = Listed(context);
  auto part = std::make_shared<ScanScope>(table_, sample_, conditions_);
  std::vector<Split>& splits = part->listed_.emplace(ScanWork{.partial = whole.partial}).splits;
  std::ranges::copy_if(whole.splits, std::back_inserter(splits), includes);
  part->rows_ = 1 + (Rows(context) * splits.size() / std::max<size_t>(whole.splits.size(), 1));
  part->surveyed_.emplace();
  return part;
}

const ScanScope::OpenFiles& ScanScope::Surveyed(duckdb::ClientContext& context) {
  if (surveyed_) return *surveyed_;
  const std::vector<Split>& splits = Listed(context).splits;
  OpenFiles files(splits.size() <= kMostFilesSurveyed ? splits.size() : kSampledFiles);
  const auto open = [&](size_t i) {
    const Split& split = splits[i * splits.size() / files.size()];
    files[i] = {&split,
                table_->Reading(split, [&] { return table_->Open(split, /*keep=*/true).reader; })};
  };
  if (!splits.empty()) ForEachRequest(splits[0].file.path, files.size(), open, ProcessorCount());
  return surveyed_.emplace(std::move(files));
}

idx_t ScanScope::Rows(duckdb::ClientContext& context) {
  if (rows_) return *rows_;
  const ScanWork& work = Listed(context);
  double sampled_rows = 0;
  double sampled_bytes = 1;
  if (!std::ranges::all_of(work.splits,
                           [](const Split& split) { return split.rows.has_value(); })) {
    for (const auto& [split, file] : Surveyed(context)) {
      sampled_rows += static_cast<double>(RowsIn(*file));
      sampled_bytes += static_cast<double>(split->file.size);
    }
  }
  double total = 1;
  for (const Split& split : work.splits) {
    const double guess = static_cast<double>(split.file.size) * sampled_rows / sampled_bytes;
    const double rows =
        split.rows ? static_cast<double>(*split.rows) : split.estimated_rows.value_or(guess);
    const bool is_partial = work.partial && work.partial->path == split.file.path;
    total += is_partial ? rows * work.partial->share : rows;
  }
  return rows_.emplace(static_cast<idx_t>(std::min(total, kMostEstimatedRows)));
}

void ScanScope::Survey(duckdb::ClientContext& context) {
  const std::scoped_lock lock(mutex_);
  Surveyed(context);
}

idx_t ScanScope::EstimateRows(duckdb::ClientContext& context) {
  const std::scoped_lock lock(mutex_);
  return Rows(context);
}

const ColumnStatistics& ScanScope::Known(duckdb::ClientContext& context, size_t column) {
  if (const auto found = known_.find(column); found != known_.end()) return found->second;
  ColumnStatistics merged{.may_have_null = false, .may_have_value = false};
  if (const std::optional<size_t> partition = table_->PartitionPosition(column)) {
    for (const Split& split : Listed(context).splits) {
      merged.Merge(OfValue((*split.partition_values)[*partition]));
    }
    return known_[column] = std::move(merged);
  }
  for (const auto& [split, file] : Surveyed(context)) {
    if (file->sections().empty()) continue;
    table_->Reading(*split, [&] {
      const auto found =
          FindInFile(table_->snapshot().partition_columns(), column, {}, *split->layout, *file);
      if (found && !found->adapter.KeepsValues()) return merged.Merge({});
      for (size_t section = 0; section < file->sections().size(); ++section) {
        merged.Merge(found ? file->Statistics(section, found->position) : OfValue(Value()));
      }
    });
  }
  return known_[column] = std::move(merged);
}

duckdb::unique_ptr<duckdb::BaseStatistics> ScanScope::Statistics(duckdb::ClientContext& context,
                                                                 size_t column) {
  const Type& type = table_->columns()[column].type;
  // A further condition on partitions moves a sample to other files.
  if (table_->AsVirtual(column) || type.IsNested() || size_sample() != nullptr) return nullptr;
  const std::scoped_lock lock(mutex_);
  const ColumnStatistics& known = Known(context, column);
  if (!known.may_have_value) return nullptr;

  const duckdb::LogicalType storage = PhysicalType(type);
  auto result = duckdb::BaseStatistics::CreateUnknown(storage);
  const bool exact = table_->PartitionPosition(column) ||
                     Surveyed(context).size() == Listed(context).splits.size();
  if (exact && !known.may_have_null) result.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  auto distinct = static_cast<double>(table_->DistinctCount(column));
  if (storage.IsIntegral() && known.min && known.max && !(*known.max < *known.min)) {
    const duckdb::Value min = ToDuckValue(*known.min, type);
    const duckdb::Value max = ToDuckValue(*known.max, type);
    if (exact) {
      duckdb::NumericStats::SetMin(result, min);
      duckdb::NumericStats::SetMax(result, max);
    } else if (distinct <= 0) {
      distinct = max.GetValue<double>() - min.GetValue<double>() + 1;
    }
  }
  if (distinct > 0) {
    result.SetDistinctCount(
        static_cast<idx_t>(std::min(distinct, static_cast<double>(Rows(context)))));
  }
  return result.ToUnique();
}

}  // namespace skep
