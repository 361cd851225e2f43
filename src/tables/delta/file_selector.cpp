#include "tables/delta/file_selector.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/delta/checkpoint.h"
#include "tables/delta/deletion_vector.h"
#include "tables/delta/log_values.h"

namespace skep::delta {
namespace {

constexpr size_t kFilesPerTask = 2048;

std::shared_ptr<const FileLayout> LayoutOf(const TableSchema& schema, const Settings& settings) {
  FileLayout layout{
      .format = &ParquetFormat(),
      .options = {.properties = settings.all(), .zone = TimeZone::OfSession(settings)},
      .stored = schema.stored,
      .match = schema.match_by_id ? FileLayout::Match::kById : FileLayout::Match::kByName,
      .strict_types = true};
  // Delta's dates are proleptic, unless a file's own footer says that Spark rebased them.
  layout.options.properties["hive.parquet.date.proleptic.gregorian.default"] = "true";
  layout.options.properties.erase("parquet.column.index.access");
  for (size_t i = 0; i < schema.stored.size(); ++i) {
    if (!schema.IsPartitionColumn(i)) layout.options.declared.push_back(schema.stored[i]);
  }
  return std::make_shared<const FileLayout>(std::move(layout));
}

}  // namespace

TableFiles::TableFiles(std::shared_ptr<const TableVersion> of_version, const Settings& settings)
    : version(std::move(of_version)),
      schema(version->schema),
      layout(LayoutOf(schema, settings)),
      partition_zone(layout->options.zone),
      threads(ThreadCount(settings)) {
  if (const auto zone = settings.Find("skep.delta.partition.time.zone")) {
    partition_zone = TimeZone::Named(*zone);
  }
}

FileSelector::FileSelector(const TableFiles& table, const ScanFilter& filter)
    : table_(table), filter_(filter) {
  for (size_t i = 0; i < filter.predicates.size(); ++i) {
    const Field& stored = table.schema.stored[i];
    if (filter.predicates[i].AllowsAll() || stored.type.IsNested() ||
        stored.type.Is(TypeKind::kVariant) || table.schema.IsPartitionColumn(i)) {
      continue;
    }
    skipping_.push_back({stored, filter.predicates[i]});
  }
}

std::shared_ptr<const Row> FileSelector::SelectPartition(
    std::span<const std::string_view> texts) const {
  Row values(texts.size());
  bool wanted = true;
  for (size_t i = 0; i < texts.size(); ++i) {
    const size_t position = table_.schema.partition_columns[i];
    const Field& column = table_.schema.columns[position];
    if (!texts[i].empty()) {
      std::optional<Value> value = ParseLogValue(texts[i], column.type, table_.partition_zone);
      if (!value) {
        throw Error(
            ErrorCode::kInvalidValue,
            "The Delta log has the value '{}' for the partition column {}, which is not a valid {}",
            texts[i], column.name, column.type);
      }
      values[i] = *std::move(value);
    }
    wanted =
        wanted && (filter_.predicates.empty() || filter_.predicates[position].Allows(values[i]));
  }
  if (wanted && filter_.wants_partition) {
    const std::scoped_lock lock(filter_mutex_);
    wanted = filter_.wants_partition(values);
  }
  return wanted ? std::make_shared<const Row>(std::move(values)) : nullptr;
}

Split FileSelector::MakeSplit(const FileAction& file, std::shared_ptr<const Row> partition,
                              std::optional<int64_t> records) const {
  Split split{.file = {file.path, file.size, file.modified_millis},
              .layout = table_.layout,
              .partition_values = std::move(partition),
              .rows = records};
  if (file.deletion_vector) {
    split.deleted = RowsDeletedBy(table_.version->root, *file.deletion_vector);
    const int64_t deleted = file.deletion_vector->cardinality;
    const bool plausible = records && deleted > 0 && deleted <= *records;
    split.rows = plausible ? std::optional(*records - deleted) : std::nullopt;
  }
  return split;
}

std::vector<Split> FileSelector::Select(std::span<const FileAction* const> files) const {
  std::vector<Split> splits;
  PartitionCache partitions(*this);
  LoggedStatistics statistics;
  for (const FileAction* file : files) {
    const std::shared_ptr<const Row>& partition = partitions.Select(file->partition);
    if (!partition) continue;
    ParseStatistics(file->statistics_json, skipping_, statistics);
    if (MayMatch(statistics, skipping_)) {
      splits.push_back(MakeSplit(*file, partition, statistics.records));
    }
  }
  return splits;
}

PartitionCache::PartitionCache(const FileSelector& selector)
    : selector_(selector), texts_(selector.table().schema.partition_columns.size()) {}

void PartitionCache::Set(std::string_view physical_name, std::string_view text) {
  const TableSchema& schema = selector_.table().schema;
  for (size_t i = 0; i < texts_.size(); ++i) {
    const std::string& name = schema.stored[schema.partition_columns[i]].name;
    if (name == physical_name || EqualsIgnoreCase(name, physical_name)) texts_[i] = text;
  }
}

const std::shared_ptr<const Row>& PartitionCache::Select() {
  key_.clear();
  for (const std::string_view text : texts_) {
    const auto size = std::bit_cast<std::array<char, sizeof(size_t)>>(text.size());
    key_.append(size.data(), size.size()).append(text);
  }
  auto known = known_.find(key_);
  if (known == known_.end()) known = known_.emplace(key_, selector_.SelectPartition(texts_)).first;
  std::ranges::fill(texts_, std::string_view());
  return known->second;
}

const std::shared_ptr<const Row>& PartitionCache::Select(const TextEntries& values) {
  for (const auto& [name, text] : values) Set(name, text);
  return Select();
}

std::vector<Split> SelectFiles(const TableFiles& table, const ScanFilter& filter) {
  const FileSelector selector(table, filter);
  const auto& listings = table.version->listings;
  const std::span<const FileAction* const> files = table.version->replay.files;
  std::vector<std::vector<Split>> pieces(listings.size() +
                                         (files.size() + kFilesPerTask - 1) / kFilesPerTask);
  const size_t threads_each =
      std::max<size_t>(1, table.threads / std::max<size_t>(1, listings.size()));
  const auto select = [&](size_t task) {
    if (task < listings.size()) {
      pieces[task] = listings[task]->Select(selector, threads_each);
    } else {
      const auto rest = files.subspan((task - listings.size()) * kFilesPerTask);
      pieces[task] = selector.Select(rest.first(std::min(kFilesPerTask, rest.size())));
    }
  };
  ParallelFor(pieces.size(), select, table.threads);
  return Concatenate(std::move(pieces));
}

std::vector<Split> Concatenate(std::vector<std::vector<Split>> pieces) {
  if (pieces.size() == 1) return std::move(pieces[0]);
  size_t total = 0;
  for (const std::vector<Split>& piece : pieces) total += piece.size();
  std::vector<Split> splits;
  splits.reserve(total);
  for (std::vector<Split>& piece : pieces) {
    std::ranges::move(std::exchange(piece, {}), std::back_inserter(splits));
  }
  return splits;
}

}  // namespace skep::delta
