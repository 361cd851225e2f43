#include "tables/hive/table_write.h"

#include <algorithm>
#include <ctime>
#include <ranges>

#include "catalog/record.h"
#include "common/error.h"
#include "common/properties.h"
#include "formats/avro/table_schema.h"
#include "formats/storage_classes.h"
#include "fs/file_steps.h"
#include "fs/hadoop/trash.h"
#include "fs/io_threads.h"
#include "tables/acid/folders.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/hive/basic_statistics.h"
#include "tables/hive/buckets.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/protected_folders.h"

namespace skep {
namespace {

// Hive's default of 1000 protects its memory. This one only catches a wrong column.
constexpr int64_t kDefaultMaxPartitions = 100'000;

void RequireEmptyLocation(const Table& table, Catalog& catalog) {
  const std::string& location = table.storage.location;
  if (!HoldsCommittedFiles(location, location, catalog)) return;
  throw Error(ErrorCode::kSemantic, "Cannot create {} from a query, because {} already holds files",
              table.QualifiedName(), location)
      .Remedy("Remove them, or give another LOCATION.");
}

// It does not enter a base or delta, which a cleaner may be removing.
bool HoldsData(const std::string& folder) {
  FileSystem& file_system = FileSystem::For(folder);
  const std::optional<FileStatus> status = file_system.Stat(folder);
  if (!status || !status->is_directory) return status.has_value();
  return std::ranges::any_of(file_system.List(folder), [](const FileStatus& entry) {
    const std::string_view name = BaseName(entry.path);
    return !IsHiddenName(name) && (acid::ParseFolder(name) || HoldsData(entry.path));
  });
}

bool IsLazyBinary(const Storage& storage) {
  return storage.serde.find(".LazyBinary") != std::string::npos;
}

bool OnlyAddsColumns(const Schema& before, const Schema& after) {
  const size_t common = std::min(before.size(), after.size());
  return std::ranges::equal(std::span(before).first(common), std::span(after).first(common), {},
                            &Field::type, &Field::type);
}

bool SameSort(const SortColumn& left, const SortColumn& right) {
  return left.name == right.name && left.ascending == right.ascending;
}

}  // namespace

void RequireWritable(const Table& table) {
  if (table.kind == TableKind::kView) {
    throw Error(ErrorCode::kSemantic, "{} is a view, and cannot be written", table.QualifiedName());
  }
  if (IsDeltaTable(table)) {
    throw Error(ErrorCode::kReadOnly, "{} is a Delta table, which is read-only to this statement",
                table.QualifiedName())
        .Remedy("INSERT .. SELECT adds the rows of files to one, and OPTIMIZE joins its files.");
  }
  RequirePlainTable(table);
}

TableWrite::TableWrite(Table table, Mode mode, Catalog& catalog, const Settings& settings,
                       std::optional<StageOnly> stage_only)
    : table_(std::move(table)), mode_(mode), catalog_(catalog), settings_(settings) {
  stages_only_ = stage_only.has_value();
  if (!stages_only_) RequireWritable(table_);
  const std::string& location = table_.storage.location;
  if (mode_ == Mode::kCreate) {
    RequireEmptyLocation(table_, catalog_);
    remove_location_ = !FileSystem::For(location).Stat(location);
  }
  table_options_ = std::make_shared<FormatOptions>(FormatOptionsFor(table_, nullptr, settings_));
  Routing routing = MakeRouting();
  if (stage_only) {
    routing.make_file = std::move(stage_only->make_file);
    routing.name_file = std::move(stage_only->name_file);
  }
  router_.emplace(std::move(routing), staging_.emplace(location));
  if (table_.partition_columns.empty()) {
    Touch({});
  } else if (mode_ == Mode::kReplaceAll) {
    for (const Partition& partition : catalog_.ListPartitions(table_)) Touch(partition.values);
  }
}

TableWrite::~TableWrite() {
  router_.reset();
  staging_.reset();
  if (!remove_location_) return;
  try {
    FileSystem::For(table_.storage.location).RemoveIfEmpty(table_.storage.location);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an empty folder does no harm.
  }
}

void TableWrite::RequireFewTargets() const {
  const int64_t limit = settings_.GetInt("hive.exec.max.dynamic.partitions", kDefaultMaxPartitions);
  if (std::ssize(targets_) > std::max<int64_t>(limit, 1)) {
    throw Error(ErrorCode::kLimitExceeded, "The statement writes more than {} partitions of {}",
                limit, table_.QualifiedName())
        .Remedy(
            "Check that the partition columns come last in the SELECT, or raise "
            "hive.exec.max.dynamic.partitions.");
  }
}

Routing TableWrite::MakeRouting() {
  const Storage& storage = table_.storage;
  Routing routing{.columns = storage.columns, .partition_columns = table_.partition_columns};
  if (storage.bucket_count > 0) {
    routing.bucket_count = storage.bucket_count;
    for (const std::string& name : storage.bucket_columns) {
      const auto column = FindField(storage.columns, name);
      if (!column) {
        throw Error(ErrorCode::kCatalog, "{} is clustered by {}, which is not one of its columns",
                    table_.QualifiedName(), name);
      }
      routing.bucket_columns.push_back(*column);
    }
    routing.hash_version = BucketingVersion(table_);
  }
  routing.folder_of = [this,
                       default_name = DefaultPartitionName(settings_)](const Row& row) -> auto& {
    std::vector<std::string> values = fixed_values_;
    for (size_t i = values.size(); i < row.size(); ++i) {
      values.push_back(PartitionText(row[i], table_.partition_columns[i].type, table_options_->zone,
                                     default_name));
    }
    Target& target = TargetFor(values);
    RequireFewTargets();
    const Storage& target_storage = target.partition.storage;
    if (target.output.format == nullptr) {
      target.output.format = &FormatForWriting(target_storage.output_format, target_storage.serde);
    }
    return target.output;
  };
  return routing;
}

Partition TableWrite::PartitionToWrite(const std::vector<std::string>& values) {
  Partition partition{
      .values = values, .storage = table_.storage, .create_time = std::time(nullptr)};
  if (values.empty()) return partition;
  const auto old = mode_ == Mode::kCreate ? std::nullopt : catalog_.FindPartition(table_, values);
  Storage& storage = partition.storage;
  if (!old) {
    storage.location = JoinPath(storage.location, PartitionName(table_.partition_columns, values));
    return partition;
  }
  partition.create_time = old->create_time;
  partition.parameters = old->parameters;
  storage.location = old->storage.location;
  // As in Hive, it keeps its own columns. But a LazyBinary value can be read in one type only.
  if (!IsLazyBinary(storage)) storage.columns = old->storage.columns;
  const bool stored_alike = storage.input_format == old->storage.input_format &&
                            storage.output_format == old->storage.output_format &&
                            storage.serde == old->storage.serde &&
                            storage.serde_parameters == old->storage.serde_parameters &&
                            !IsLazyBinary(storage) && storage.bucket_columns.empty() &&
                            old->storage.bucket_columns.empty() && storage.sort_columns.empty();
  if (Replaces() || stored_alike || !HoldsData(storage.location)) return partition;
  if (IsLazyBinary(old->storage) &&
      !OnlyAddsColumns(old->storage.columns, table_.storage.columns)) {
    throw Error(ErrorCode::kSchemaMismatch, "The files at {} have other column types than {}",
                storage.location, table_.QualifiedName())
        .Remedy("INSERT OVERWRITE can rewrite the partition.");
  }

  // Hive gives the partition the table's format even now, and so cannot read its older files.
  storage.input_format = old->storage.input_format;
  storage.output_format = old->storage.output_format;
  storage.serde = old->storage.serde;
  storage.serde_parameters = old->storage.serde_parameters;
  if (!SameBuckets(storage, old->storage)) {
    storage.bucket_count = -1;
    storage.bucket_columns.clear();
  }
  if (!std::ranges::equal(storage.sort_columns, old->storage.sort_columns, SameSort)) {
    storage.sort_columns.clear();
  }
  return partition;
}

TableWrite::Target& TableWrite::TargetFor(const std::vector<std::string>& values) {
  if (const auto found = targets_.find(values); found != targets_.end()) return found->second;
  return AddTarget(PartitionToWrite(values));
}

TableWrite::Target& TableWrite::AddTarget(Partition partition) {
  Target& target = targets_[partition.values];
  target.output.change = {.folder = partition.storage.location,
                          .replace = Replaces(),
                          .skips_trash = SkipsTrash(table_.parameters)};
  target.output.options = table_options_;
  if (partition.storage.serde_parameters != table_.storage.serde_parameters ||
      !std::ranges::all_of(partition.parameters,
                           [](const auto& entry) { return IsBookkeepingParameter(entry.first); })) {
    FormatOptions options = FormatOptionsFor(table_, &partition, settings_);
    options.declared = table_.storage.columns;
    target.output.options = std::make_shared<FormatOptions>(std::move(options));
  }
  target.partition = std::move(partition);
  return target;
}

void TableWrite::AddPartition(const Partition& partition) {
  AddTarget(partition).partition.create_time = std::time(nullptr);
}

std::string TableWrite::Warning() const {
  if (!warning_.empty()) return warning_;
  for (const auto& [values, target] : targets_) {
    const Storage& storage = target.partition.storage;
    if (storage.serde.ends_with("OrcSerde") || storage.serde.ends_with("ParquetHiveSerDe") ||
        SameColumns(storage.columns, table_.storage.columns)) {
      continue;
    }
    return fmt::format(
        "The partition {} of {} still has its older columns, so what was written to newer ones may "
        "read as NULL. ALTER TABLE ... PARTITION (...) REPLACE COLUMNS updates it.",
        PartitionName(table_.partition_columns, values), table_.QualifiedName());
  }
  return {};
}

const Partition& TableWrite::Touch(const std::vector<std::string>& values) {
  return TargetFor(values).partition;
}

void TableWrite::FixPartitionValues(std::vector<std::string> values) {
  fixed_values_ = std::move(values);
  if (fixed_values_.size() == table_.partition_columns.size()) Touch(fixed_values_);
}

void TableWrite::AddFile(const std::vector<std::string>& values, std::string_view path,
                         bool will_be_removed) {
  OutputFolder& output = TargetFor(values).output;
  std::string name(BaseName(path));
  // The records of a remote commit know its files by their names.
  if (IsRemotePath(output.change.folder) && !stages_only_) name = UniqueName(name);
  std::string staged(path);
  // Within an object store the commit makes a copy anyway, so it can be of the original.
  const ObjectStore* store = FileSystem::For(output.change.folder).AsObjectStore();
  if (store == nullptr || FileSystem::For(path).AsObjectStore() != store) {
    staged = staging_->NewPath(output.change.folder);
    if (!will_be_removed || !FileSystem::For(staged).Link(path, staged)) CopyFile(path, staged);
  }
  output.change.files.push_back({std::move(staged), name});
  output.rows.reset();
}

std::unique_ptr<ChunkWriter> TableWrite::NewWriter() { return router_->NewWriter(); }

void TableWrite::Prepare(const std::function<void()>& check) { router_->Finish(check); }

Table TableWrite::CurrentTable() {
  if (mode_ == Mode::kCreate) {
    RequireEmptyLocation(table_, catalog_);
    return table_;
  }
  std::optional<Table> current = catalog_.FindTable(table_.database, table_.name);
  if (current) RefreshAvroColumns(*current);
  if (!current || current->create_time != table_.create_time ||
      IsTrue(current->parameters, "transactional") ||
      current->storage.location != table_.storage.location ||
      current->storage.serde != table_.storage.serde ||
      current->storage.input_format != table_.storage.input_format ||
      !SameColumns(current->storage.columns, table_.storage.columns)) {
    throw Error(ErrorCode::kCatalog, "{} was dropped or altered while the statement ran",
                table_.QualifiedName());
  }
  return *std::move(current);
}

std::vector<std::vector<FileStatus>> TableWrite::ListTargets(const FolderCommit& commit) const {
  std::vector<std::string_view> folders;
  folders.reserve(targets_.size());
  for (const auto& [values, target] : targets_)
    folders.push_back(target.partition.storage.location);
  std::vector<std::vector<FileStatus>> listings(folders.size());
  ForEachRequest(table_.storage.location, folders.size(),
                 [&](size_t i) { listings[i] = commit.FilesIn(folders[i]); });
  return listings;
}

std::optional<int64_t> TableWrite::CheckTarget(const Table& current, Target& target,
                                               std::span<const FileStatus> files) {
  Partition& partition = target.partition;
  if (partition.values.empty()) {
    partition.parameters = current.parameters;
  } else if (mode_ != Mode::kCreate) {
    if (const auto now = catalog_.FindPartition(current, partition.values)) {
      if (now->storage.location != partition.storage.location) {
        throw Error(ErrorCode::kCatalog, "The partition at {} was moved while the statement ran",
                    partition.storage.location);
      }
      partition.parameters = now->parameters;
    } else {
      adds_partition_ = true;
    }
  }
  // Rows are counted unless finished files were added.
  target.has_certain_buckets = target.output.rows && SameBuckets(partition.storage, table_.storage);
  if (mode_ != Mode::kAppend) {
    partition.parameters.erase(std::string(kWrittenBuckets));
    return target.output.rows;
  }
  target.has_certain_buckets &= HasCertainBuckets(table_, partition, files);
  if (!files.empty() && target.output.rows && IsTrue(current.parameters, "immutable")) {
    throw Error(ErrorCode::kReadOnly, "{} is immutable, and already has rows at {}",
                current.QualifiedName(), partition.storage.location)
        .Remedy("INSERT OVERWRITE can replace them.");
  }
  const std::optional<int64_t> before = KnownRowCount(partition.parameters, files);
  if (!before || !target.output.rows) return std::nullopt;
  return *before + *target.output.rows;
}

void TableWrite::UpdateCatalog(Table current, FolderCommit& commit) {
  std::vector<Partition> partitions;
  const std::vector<std::vector<FileStatus>> listings = ListTargets(commit);
  for (size_t i = 0; auto& [values, target] : targets_) {
    const std::vector<FileStatus>& files = listings[i++];
    RecordStatistics(files, target.output.rows, target.partition.parameters);
    if (target.has_certain_buckets) RecordBuckets(table_, target.partition, files);
    if (values.empty()) {
      current.parameters = target.partition.parameters;
    } else {
      partitions.push_back(target.partition);
    }
  }
  // An overwritten partition takes the table's format.
  const bool is_marked =
      (mode_ == Mode::kCreate || adds_partition_ || (Replaces() && !partitions.empty())) &&
      commit.Mark(current.parameters);
  if (mode_ == Mode::kCreate) {
    catalog_.CreateTable(current);
  } else if (is_marked || current.partition_columns.empty() || !current.statistics.empty()) {
    current.statistics.clear();
    catalog_.AlterTable(current.database, current.name, current);
  }
  if (!partitions.empty()) catalog_.PutPartitions(current, partitions);
}

void TableWrite::Commit() {
  std::optional<FolderCommit> commit;
  Table current;
  std::vector<FolderChange> changes;
  std::vector<size_t> file_counts;
  const auto begin = [&] { commit.emplace(*staging_, &catalog_, table_.QualifiedName()); };
  const auto check = [&] {
    current = CurrentTable();
    if (!commit) begin();
    if (commit->undid_crash() && mode_ != Mode::kCreate) {
      ForgetStatistics(table_, catalog_);
      current = CurrentTable();
    }
    if (commit_check_) commit_check_();
    const auto listings = mode_ == Mode::kAppend
                              ? ListTargets(*commit)
                              : std::vector<std::vector<FileStatus>>(targets_.size());
    for (auto& [values, target] : targets_) {
      target.output.rows = CheckTarget(current, target, listings[changes.size()]);
      if (const FolderChange& change = target.output.change; change.replace) {
        RequireSafeToEmpty(change.folder, &current, catalog_);
      }
      file_counts.push_back(listings[changes.size()].size() + target.output.change.files.size());
      changes.push_back(std::move(target.output.change));
    }
  };
  // A Hive metastore's other clients have gone on meanwhile.
  const auto catch_up = [&](std::span<const PartitionValues> written,
                            std::span<const Partition> then) {
    current = CurrentTable();
    std::map<PartitionValues, Partition> now;
    if (current.partition_columns.empty()) {
      now[{}].parameters = current.parameters;
    } else {
      catalog_.VisitPartitions(current, written,
                               [&](const Partition& one) { now[one.values] = one; });
    }
    for (const Partition& old : then) {
      if (EncodeRecord(now[old.values].storage) == EncodeRecord(old.storage)) continue;
      throw Error(ErrorCode::kCatalog, "The partition at {} was dropped or altered meanwhile",
                  old.storage.location);
    }
    const auto listings = ListTargets(*commit);
    for (size_t i = 0; auto& [values, target] : targets_) {
      if (now.contains(values)) target.partition.parameters = now[values].parameters;
      if (mode_ != Mode::kAppend) target.partition.parameters.erase(std::string(kWrittenBuckets));
      if (listings[i].size() != file_counts[i]) {
        target.output.rows.reset();
        target.has_certain_buckets = false;
      }
      ++i;
    }
  };
  const auto finish = [&] {
    warning_ = commit->Finish();
    remove_location_ = false;
  };
  bool is_applied = false;
  try {
    if (catalog_.IsRemote() && mode_ != Mode::kCreate) {
      const auto keys = std::views::keys(targets_);
      const std::vector<PartitionValues> written(keys.begin(), keys.end());
      std::vector<Partition> stored;
      // The statistics are read only once the writer before this one has stored its own.
      try {
        if (!IsRemotePath(staging_->root())) begin();
      } catch (const Error&) {
        CurrentTable();  // throws the better reason, if the table is gone
        throw;
      }
      // Hive would take the old count for true meanwhile, and for good if this process died.
      catalog_.Atomically([&] {
        if (!table_.partition_columns.empty()) stored = catalog_.FindPartitions(table_, written);
        check();
        ForgetStatistics(table_, stored, catalog_);
      });
      commit->Apply(changes);
      is_applied = true;
      catalog_.Atomically([&] {
        catch_up(written, stored);
        UpdateCatalog(std::move(current), *commit);
      });
    } else {
      // The catalog's transaction keeps DROP and ALTER away, and must end before the journal does.
      YieldingToFolders(catalog_, [&] {
        catalog_.Atomically([&] {
          check();
          commit->Apply(changes);
          is_applied = true;
          UpdateCatalog(std::move(current), *commit);
        });
      });
    }
  } catch (const Error& error) {
    if (is_applied && error.code() == ErrorCode::kCommitUnknown) finish();
    throw;
  }
  finish();
}

}  // namespace skep
