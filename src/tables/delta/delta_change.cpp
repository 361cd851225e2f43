// INSERT, UPDATE, DELETE, MERGE and CREATE TABLE, as one commit each.
#include <set>

#include "common/clock.h"
#include "common/error.h"
#include "fs/file_steps.h"
#include "tables/delta/action_json.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/delta/log_paths.h"
#include "tables/delta/row_removal.h"
#include "tables/delta/table_definition.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/protected_folders.h"
#include "tables/joinable_write.h"
#include "tables/outside_write.h"
#include "tables/removed_rows.h"
#include "tables/shared_write.h"
#include "tables/table_change.h"

namespace skep::delta {
namespace {

using Kind = ChangeRequest::Kind;

// In a new table's folder, from before its files are there until the catalog has the table.
constexpr std::string_view kUnfinishedMarker = ".skep-unfinished-delta";

void RemoveMarker(const std::string& marker) {
  try {
    FileSystem::For(marker).Remove(marker);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it means nothing in a table's folder.
  }
}

class BothWriters final : public ChunkWriter {
 public:
  BothWriters(std::unique_ptr<ChunkWriter> first, std::unique_ptr<ChunkWriter> second)
      : first_(std::move(first)), second_(std::move(second)) {}

  void Write(duckdb::DataChunk& chunk) override {
    first_->Write(chunk);
    second_->Write(chunk);
  }
  void Close() override {
    first_->Close();
    second_->Close();
  }

 private:
  std::unique_ptr<ChunkWriter> first_;
  std::unique_ptr<ChunkWriter> second_;
};

class JointPart final : public OutsideWrite::Part {
 public:
  JointPart(Revision& revision, bool is_temporary, std::string& warning)
      : revision_(revision),
        is_temporary_(is_temporary),
        warning_(warning),
        lock_(LockFolder(JoinPath(revision.base().root, kLogFolder))) {}

  std::optional<FollowUp> Prepare() override {
    std::string commit = revision_.Promise();
    if (commit.empty() || is_temporary_) return std::nullopt;
    const TableVersion& base = revision_.base();
    return FollowUp{base.root, std::move(commit), base.metadata.id, revision_.version()};
  }

  bool Finish() override {
    revision_.KeepFiles();
    try {
      revision_.Fulfil(std::move(lock_));
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kConflict || is_temporary_) {
        throw BrokenPromise(revision_.base().root, error);
      }
      warning_ = fmt::format(
          "The statement is committed, and the next one will add it to the "
          "Delta log. {}",
          error.what());
      return false;
    }
  }

  void Leave() override { revision_.KeepFiles(); }

 private:
  Revision& revision_;
  bool is_temporary_;
  std::string& warning_;
  std::unique_ptr<DirectoryLock> lock_;
};

class DeltaChange final : public TableChange,
                          public SharedWrite,
                          public JoinableWrite,
                          public OutsideWrite {
 public:
  DeltaChange(const Table& table, const ChangeRequest& request, Catalog& catalog,
              const Settings& settings)
      : table_(table),
        request_(request),
        catalog_(catalog),
        revision_(
            request.kind == Kind::kCreate ? NewTableVersion(table) : LoadWritable(table, settings),
            settings),
        rules_(RulesOf(revision_.base(), table, /*adds_rows=*/request.kind != Kind::kDelete)),
        data_(revision_, NewFiles::Kind::kData) {
    if (request.kind == Kind::kUpdate || request.kind == Kind::kDelete ||
        request.kind == Kind::kReplaceAll || request.kind == Kind::kOverwrite) {
      RequireRemovable(revision_.base());
    }
    if (request.partition_values.size() > rules_.table.partition_columns.size()) {
      throw Error(ErrorCode::kConflict, "The partition columns of {} have changed",
                  table.QualifiedName());
    }
    if (request.RemovesRows()) {
      // Without change files, the feed takes a commit's added and removed files as they are.
      if (revision_.IsActive("changeDataFeed"))
        changes_.emplace(revision_, NewFiles::Kind::kChanges);
    }
    if (request.batch) {
      revision_.actions().txns.push_back(
          {request.batch->writer, request.batch->number, CurrentMillis()});
    }
  }

  const RowRules& rules() const override { return rules_; }

  std::optional<int64_t> LastBatch() const override {
    if (!request_.batch) return std::nullopt;
    const ApplicationState state = ReadApplicationState(revision_.base());
    const auto txn = state.txns.find(request_.batch->writer);
    return txn == state.txns.end() ? std::nullopt : std::optional(txn->second.version);
  }

  bool Replaces() const override {
    return request_.kind == Kind::kOverwrite || request_.kind == Kind::kReplaceAll;
  }
  std::shared_ptr<const Snapshot> snapshot() override { return target_; }
  std::unique_ptr<ChunkWriter> NewWriter() override { return WriterOf("insert"); }
  std::unique_ptr<ChunkWriter> NewUpdateWriter() override { return WriterOf("update_postimage"); }
  void Remove(RemovedRows rows) override { removed_ = std::move(rows); }

  void Prepare(const std::function<void()>& check) override {
    // An overwrite minds appends to the partitions that it replaces, and by default to no others.
    if (!Replaces() ||
        Lookup(revision_.base().metadata.configuration, "delta.isolationLevel") == "Serializable") {
      target_->AddTo(revision_.reads());
    }
    revision_.reads().minds_appends = request_.kind == Kind::kMerge || Replaces();
    RemoveRows(removed_, *target_, revision_, data_, changes_ ? &*changes_ : nullptr, check);
    data_.Finish(check);
    if (changes_) changes_->Finish(check);
    if (Replaces()) RemovePartitions(ReplacedPartitions(), revision_);
    Describe();
  }

  void Commit() override {
    if (request_.kind != Kind::kCreate) return revision_.Commit();
    const std::string marker = JoinPath(revision_.base().root, kUnfinishedMarker);
    bool marked = false;
    try {
      catalog_.Atomically([&] {
        catalog_.CreateTable(CatalogEntry(revision_.base(), table_));
        revision_.Commit([&] {
          marked = true;
          LeaveMarker(marker);
        });
      });
    } catch (const std::exception& failure) {
      const auto* error = dynamic_cast<const Error*>(&failure);
      const bool may_exist = error != nullptr && error->code() == ErrorCode::kCommitUnknown;
      if (!may_exist && revision_.Withdraw() && marked) RemoveMarker(marker);
      throw;
    }
    RemoveMarker(marker);
  }

  std::string Warning() const override { return warning_.empty() ? revision_.warning() : warning_; }

  const std::string& root() const override { return revision_.base().root; }
  std::unique_ptr<Part> Join() override {
    return std::make_unique<JointPart>(revision_, table_.temporary, warning_);
  }

  bool Absorb(StagedWrite& other) override {
    auto* change = dynamic_cast<DeltaChange*>(&other);
    if (change == nullptr || change->table_.QualifiedName() != table_.QualifiedName()) return false;
    revision_.Absorb(change->revision_);
    return true;
  }

  std::optional<WriteOrder> Share() override {
    if (changes_ || table_.temporary) return std::nullopt;
    const TableVersion& base = revision_.base();
    return WriteOrder{.folder = revision_.staging().NewPath(base.root),
                      .table = rules_.table,
                      .delta = {{base.protocol, base.metadata}}};
  }
  void Adopt(const TaskReport& report) override { data_.Adopt(report); }

 private:
  std::unique_ptr<ChunkWriter> WriterOf(std::string_view change_type) {
    if (!changes_) return data_.NewWriter();
    return std::make_unique<BothWriters>(data_.NewWriter(), changes_->NewWriter(change_type));
  }

  std::function<bool(const Row&)> ReplacedPartitions() const {
    if (request_.kind == Kind::kReplaceAll) return nullptr;
    const std::vector<Row> written = data_.partitions();
    std::set<Row> touched(written.begin(), written.end());
    const Schema& columns = rules_.table.partition_columns;
    if (request_.partition_values.size() == columns.size()) {
      const Settings& settings = revision_.settings();
      Row named;
      for (size_t i = 0; i < columns.size(); ++i) {
        named.push_back(PartitionValue(request_.partition_values[i], columns[i].type,
                                       TimeZone::OfSession(settings),
                                       DefaultPartitionName(settings)));
      }
      touched.insert(std::move(named));
    }
    return [touched = std::move(touched)](const Row& values) { return touched.contains(values); };
  }

  // In Spark's words, which tools that show a table's history know.
  void Describe() {
    const Metadata& metadata = revision_.base().metadata;
    const std::string partition_by = ListJson(metadata.partition_columns);
    if (request_.RemovesRows()) return DescribeRowChange();
    if (request_.kind == Kind::kCreate) {
      revision_.Describe(
          data_.files() > 0 ? "CREATE TABLE AS SELECT" : "CREATE TABLE",
          {{"partitionBy", partition_by}, {"properties", PropertiesJson(metadata.configuration)}});
    } else if (request_.batch) {
      revision_.Describe("STREAMING UPDATE", {{"outputMode", "Append"},
                                              {"queryId", request_.batch->writer},
                                              {"epochId", std::to_string(request_.batch->number)}});
    } else {
      revision_.Describe(
          "WRITE", {{"mode", Replaces() ? "Overwrite" : "Append"}, {"partitionBy", partition_by}});
    }
    revision_.Count("numFiles", data_.files());
    revision_.Count("numOutputRows", data_.new_rows());
    revision_.Count("numOutputBytes", data_.bytes());
  }

  void DescribeRowChange() {
    int64_t deleted = 0;
    int64_t updated = 0;
    for (const auto& [key, rows] : removed_.groups) {
      deleted += static_cast<int64_t>(rows.deleted.cardinality());
      updated += static_cast<int64_t>(rows.updated.cardinality());
    }
    revision_.Count("numAddedFiles", data_.files());
    if (request_.kind == Kind::kMerge) {
      revision_.Describe("MERGE");
      revision_.Count("numTargetRowsInserted", data_.new_rows() - updated);
      revision_.Count("numTargetRowsUpdated", updated);
      revision_.Count("numTargetRowsDeleted", deleted);
      revision_.Count("numTargetRowsCopied", data_.copied_rows());
      return;
    }
    const bool is_update = request_.kind == Kind::kUpdate;
    revision_.Describe(is_update ? "UPDATE" : "DELETE");
    revision_.Count(is_update ? "numUpdatedRows" : "numDeletedRows", updated + deleted);
    revision_.Count("numCopiedRows", data_.copied_rows());
  }

  Table table_;
  ChangeRequest request_;
  Catalog& catalog_;
  Revision revision_;
  RowRules rules_;
  NewFiles data_;
  std::optional<NewFiles> changes_;
  std::shared_ptr<TargetSnapshot> target_ = std::make_shared<TargetSnapshot>(revision_.table());
  RemovedRows removed_;
  std::string warning_;
};

}  // namespace
}  // namespace skep::delta

namespace skep {

void RemoveUnfinishedDeltaTable(const std::string& location, Catalog& catalog, bool is_abandoned) {
  FileSystem& file_system = FileSystem::For(location);
  const std::string marker = JoinPath(location, delta::kUnfinishedMarker);
  const std::optional<FileStatus> status = file_system.Stat(marker);
  if (!status) return;
  // While the catalog is held, no table is being created. A Hive metastore cannot be held.
  const std::chrono::system_clock::time_point marked(
      std::chrono::milliseconds(status->modified_millis));
  const bool is_recent = std::chrono::system_clock::now() - marked < std::chrono::hours(1);
  if (catalog.IsRemote() && is_recent && !is_abandoned) return;
  catalog.Atomically([&] {
    const auto is_there = [&](const LocationUse& use) { return IsWithin(use.location, location); };
    const std::string log = JoinPath(location, delta::kLogFolder);
    const auto is_in_log = [](const FileStatus& file) {
      return !BaseName(file.path).starts_with(".skep");
    };
    if (!file_system.Stat(marker) || std::ranges::any_of(UsesOf(location, catalog), is_there) ||
        std::ranges::count_if(ListIfPresent(log), is_in_log) > 1) {
      return;
    }
    file_system.Remove(log);
    for (const FileStatus& file : ListDataFiles(location)) {
      if (BaseName(file.path).starts_with("part-")) file_system.Remove(file.path);
    }
    file_system.Remove(marker);
  });
}

std::unique_ptr<TableChange> BeginDeltaChange(const Table& table, const ChangeRequest& request,
                                              Catalog& catalog, const Settings& settings) {
  return std::make_unique<delta::DeltaChange>(table, request, catalog, settings);
}

}  // namespace skep
