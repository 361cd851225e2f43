#include "tables/acid/acid_snapshot.h"

#include <algorithm>

#include "common/error.h"
#include "tables/acid/partition.h"
#include "tables/hive/partition_name.h"

namespace skep {
namespace {

bool IsAcidFolder(const FileStatus& entry) {
  return entry.is_directory && acid::ParseFolder(BaseName(entry.path));
}

std::optional<PartitionFolder> AsPartitionFolder(const FileStatus& entry) {
  const std::string_view name = BaseName(entry.path);
  return entry.is_directory && !IsHiddenName(name) ? ParsePartitionFolder(name) : std::nullopt;
}

class AcidPathSnapshot final : public Snapshot {
 public:
  AcidPathSnapshot(const std::string& path, const Settings& settings)
      : zone_(TimeZone::OfSession(settings)), default_name_(DefaultPartitionName(settings)) {
    AddPartitions(path, {});
    auto layout = std::make_shared<FileLayout>();
    layout->format = &OrcFormat();
    layout->options = {.properties = settings.all(), .zone = zone_};
    layout->options.declared = schema_ = NewestSchema(path);
    for (const std::string& name : partition_names_.value_or(std::vector<std::string>())) {
      partition_columns_.push_back(schema_.size());
      schema_.push_back({.name = name, .type = TypeKind::kString});
    }
    layout->stored = schema_;
    layout_ = std::move(layout);
  }

  const Schema& schema() const override { return schema_; }
  const std::vector<size_t>& partition_columns() const override { return partition_columns_; }

  std::vector<Split> Splits(const ScanFilter& filter) const override {
    std::vector<Split> splits;
    for (const Partition& partition : partitions_) {
      if (filter.wants_partition && !filter.wants_partition(*partition.values)) continue;
      for (const acid::DataFile& data : partition.files) {
        splits.push_back({.file = data.file.status,
                          .readable_bytes = data.file.readable_bytes,
                          .layout = layout_,
                          .partition_values = partition.values,
                          .deleted = data.deleted});
      }
    }
    return splits;
  }

 private:
  struct Partition {
    std::shared_ptr<const Row> values;
    std::vector<acid::DataFile> files;
  };

  void AddPartitions(const std::string& path, const std::vector<PartitionFolder>& folders) {
    bool has_data = false;
    bool has_partitions = false;
    for (const FileStatus& entry : FileSystem::For(path).List(path)) {
      if (auto folder = AsPartitionFolder(entry)) {
        std::vector<PartitionFolder> deeper = folders;
        deeper.push_back(std::move(*folder));
        AddPartitions(entry.path, deeper);
        has_partitions = true;
      } else {
        has_data = has_data || !IsHiddenName(BaseName(entry.path));
      }
    }
    if (!has_data) return;

    std::vector<std::string> names;
    Row values;
    for (const PartitionFolder& folder : folders) {
      names.push_back(folder.column);
      values.push_back(PartitionValue(folder.value, TypeKind::kString, zone_, default_name_));
    }
    if (has_partitions || partition_names_.value_or(names) != names) {
      throw Error(ErrorCode::kSchemaMismatch,
                  "The data in {} is not partitioned like the rest of the table", path);
    }
    partition_names_ = std::move(names);
    partitions_.push_back(
        {std::make_shared<Row>(std::move(values)), acid::ListPartition(path, {})});
  }

  // Columns may have been added since the older files were written.
  Schema NewestSchema(const std::string& path) const {
    const acid::DataFile* newest = nullptr;
    for (const Partition& partition : partitions_) {
      for (const acid::DataFile& data : partition.files) {
        if (newest == nullptr || data.last_write > newest->last_write) newest = &data;
      }
    }
    Schema schema = newest == nullptr ? Schema() : acid::OpenBucketFile(newest->file)->schema();
    if (schema.empty()) {
      throw Error(ErrorCode::kFileNotFound, "{} has no data file to take the columns from", path);
    }
    return schema;
  }

  TimeZone zone_;
  std::string default_name_;
  std::optional<std::vector<std::string>> partition_names_;
  std::vector<Partition> partitions_;
  Schema schema_;
  std::vector<size_t> partition_columns_;
  std::shared_ptr<const FileLayout> layout_;
};

}  // namespace

bool IsAcidDirectory(std::string_view path) {
  FileSystem& files = FileSystem::For(path);
  const std::optional<FileStatus> status = files.Stat(path);
  return status && status->is_directory &&
         std::ranges::any_of(files.List(path), [](const FileStatus& entry) {
           return IsAcidFolder(entry) || (AsPartitionFolder(entry) && IsAcidDirectory(entry.path));
         });
}

std::shared_ptr<const Snapshot> OpenAcidPath(std::string_view path, const Settings& settings) {
  return std::make_shared<AcidPathSnapshot>(NormalizePath(path), settings);
}

}  // namespace skep
