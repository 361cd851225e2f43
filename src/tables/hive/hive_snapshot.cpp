#include "tables/hive/hive_snapshot.h"

#include <algorithm>
#include <mutex>

#include "common/error.h"
#include "common/parallel.h"
#include "common/properties.h"
#include "formats/storage_classes.h"
#include "tables/hive/basic_statistics.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/protected_folders.h"

namespace skep {
namespace {

// Starting a thread costs about as much as listing this many folders.
constexpr size_t kFoldersPerThread = 16;

Properties FormatParameters(Properties parameters) {
  std::erase_if(parameters, [](const auto& entry) { return IsBookkeepingParameter(entry.first); });
  return parameters;
}

bool SameLayout(const Partition& left, const Partition& right) {
  return left.storage.input_format == right.storage.input_format &&
         left.storage.serde == right.storage.serde &&
         left.storage.serde_parameters == right.storage.serde_parameters &&
         SameColumns(left.storage.columns, right.storage.columns) &&
         FormatParameters(left.parameters) == FormatParameters(right.parameters);
}

class HiveSnapshot final : public Snapshot {
 public:
  HiveSnapshot(Table table, std::vector<Partition> partitions, const Settings& settings,
               FileChoice choice = {})
      : table_(std::move(table)),
        settings_(settings),
        choice_(std::move(choice)),
        schema_(table_.storage.columns) {
    for (const Field& column : table_.partition_columns) {
      partition_columns_.push_back(schema_.size());
      schema_.push_back(column);
    }
    const TimeZone zone = TimeZone::OfSession(settings);
    const std::string default_name = DefaultPartitionName(settings);
    parts_.reserve(partitions.size());
    for (Partition& partition : partitions) {
      Row values;
      for (size_t i = 0; i < table_.partition_columns.size(); ++i) {
        values.push_back(PartitionColumnValue(
            partition.values.at(i), table_.partition_columns[i].type, zone, default_name));
      }
      parts_.push_back({std::move(partition), std::make_shared<const Row>(std::move(values))});
    }
  }

  const Schema& schema() const override { return schema_; }
  const std::vector<size_t>& partition_columns() const override { return partition_columns_; }
  bool HasRowIds() const override { return choice_.has_row_ids; }

  std::vector<Split> Splits(const ScanFilter& filter) const override {
    const std::scoped_lock lock(mutex_);
    std::vector<Part*> wanted;
    std::vector<Part*> unlisted;
    for (Part& part : parts_) {
      if (!WantsPartition(filter, partition_columns_, *part.values)) continue;
      wanted.push_back(&part);
      if (!part.files) unlisted.push_back(&part);
    }
    ParallelFor(
        unlisted.size(), [&](size_t index) { List(*unlisted[index]); },
        std::min(ProcessorCount(), 1 + (unlisted.size() / kFoldersPerThread)));

    std::vector<Split> splits;
    const Part* previous = nullptr;
    for (Part* part : wanted) {
      if (part->files->empty()) continue;
      if (!part->layout) {
        const bool same = previous != nullptr && SameLayout(previous->partition, part->partition);
        part->layout = same ? previous->layout : LayoutOf(part->partition);
      }
      previous = part;
      for (const Split& file : *part->files) {
        Split& split = splits.emplace_back(file);
        split.layout = part->layout;
        split.partition_values = part->values;
      }
    }
    return splits;
  }

 private:
  struct Part {
    Partition partition;
    std::shared_ptr<const Row> values;
    std::optional<std::vector<Split>> files;
    std::shared_ptr<const FileLayout> layout;
  };

  void List(Part& part) const {
    if (choice_.list) {
      part.files = choice_.list(part.partition);
      return;
    }
    const std::string& location = part.partition.storage.location;
    std::vector<FileStatus> files = ListDataFiles(location);
    RefuseVersionedFiles(location, files);
    // Hive leaves a file of no bytes for an empty bucket, whatever the format.
    std::erase_if(files, [](const FileStatus& file) { return file.size == 0; });
    std::vector<Split>& splits = part.files.emplace();
    for (FileStatus& file : files) splits.push_back({.file = std::move(file)});
  }

  std::shared_ptr<const FileLayout> LayoutOf(const Partition& partition) const {
    return std::make_shared<const FileLayout>(FileLayout{
        .format = &FormatForReading(partition.storage.input_format, partition.storage.serde),
        .options = FormatOptionsFor(table_, &partition, settings_),
        .stored = schema_});
  }

  Table table_;
  Settings settings_;
  FileChoice choice_;
  Schema schema_;
  std::vector<size_t> partition_columns_;
  mutable std::mutex mutex_;
  mutable std::vector<Part> parts_;
};

}  // namespace

std::shared_ptr<const Snapshot> OpenHiveTable(const Table& table, Catalog& catalog,
                                              const Settings& settings) {
  RequirePlainTable(table);
  if (SettleCommits(table.storage.location)) ForgetStatistics(table, catalog);
  std::vector<Partition> partitions = table.partition_columns.empty()
                                          ? std::vector{Partition{.storage = table.storage}}
                                          : catalog.ListPartitions(table);
  return std::make_shared<HiveSnapshot>(table, std::move(partitions), settings);
}

std::shared_ptr<const Snapshot> OpenPartitions(const Table& table,
                                               std::vector<Partition> partitions,
                                               const Settings& settings, FileChoice choice) {
  return std::make_shared<HiveSnapshot>(table, std::move(partitions), settings, std::move(choice));
}

void RequirePlainTable(const Table& table) {
  if (IsTrue(table.parameters, "transactional")) {
    throw Error(ErrorCode::kUnsupported, "This is not supported for {}, which is transactional",
                table.QualifiedName());
  }
  if (const auto handler = Lookup(table.parameters, "storage_handler")) {
    throw Error(ErrorCode::kUnsupported, "The storage handler {} of {} is not supported", *handler,
                table.QualifiedName());
  }
}

FormatOptions FormatOptionsFor(const Table& table, const Partition* partition,
                               const Settings& settings) {
  const Storage& storage = partition != nullptr ? partition->storage : table.storage;
  FormatOptions options{.declared = storage.columns,
                        .properties = settings.all(),
                        .zone = TimeZone::OfSession(settings)};
  const auto overlay = [&](const Properties& properties) {
    for (const auto& [key, value] : properties) {
      if (!IsBookkeepingParameter(key)) options.properties[key] = value;
    }
  };
  // The order of Hive's SerDeUtils.createOverlayedProperties.
  overlay(table.storage.serde_parameters);
  overlay(storage.serde_parameters);
  overlay(table.parameters);
  if (partition != nullptr) overlay(partition->parameters);
  return options;
}

bool WantsPartition(const ScanFilter& filter, std::span<const size_t> columns, const Row& values) {
  if (columns.empty()) return true;
  for (size_t i = 0; i < columns.size() && !filter.predicates.empty(); ++i) {
    if (!filter.predicates[columns[i]].Allows(values[i])) return false;
  }
  return !filter.wants_partition || filter.wants_partition(values);
}

bool SameColumns(const Schema& left, const Schema& right) {
  return std::ranges::equal(left, right, [](const Field& one, const Field& other) {
    return one.name == other.name && one.type == other.type;
  });
}

bool SameBuckets(const Storage& left, const Storage& right) {
  return left.bucket_columns == right.bucket_columns &&
         (left.bucket_columns.empty() || left.bucket_count == right.bucket_count);
}

}  // namespace skep
