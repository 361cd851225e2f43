// How a TableWrite's files and the catalog change together.
#include <algorithm>
#include <deque>
#include <exception>
#include <ranges>

#include "catalog/record.h"
#include "common/error.h"
#include "common/properties.h"
#include "formats/avro/table_schema.h"
#include "fs/file_steps.h"
#include "fs/io_threads.h"
#include "tables/hive/awaited_entries.h"
#include "tables/hive/basic_statistics.h"
#include "tables/hive/buckets.h"
#include "tables/hive/folder_journal.h"
#include "tables/hive/folder_lock.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/journal.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/table_write.h"

namespace skep {

// One attempt at a write's commit. Destroying it before Finish undoes it.
class TableWrite::Commitment {
 public:
  // `is_joint` tells that the catalog's transaction has more in it than this write.
  Commitment(TableWrite& write, bool is_joint)
      : write_(write),
        table_(write.table_),
        catalog_(write.catalog_),
        creates_(write.mode_ == Mode::kCreate),
        by_catalog_(is_joint || creates_) {}

  // Takes the table's folder, if the table is as it was.
  void Begin() {
    current_ = CurrentTable();
    if (!commit_) commit_.emplace(write_.staging(), &catalog_, table_.QualifiedName());
    if (!commit_->undid_crash() || creates_) return;
    ForgetStatistics(table_, catalog_);
    current_ = CurrentTable();
  }

  void Check() {
    if (write_.commit_check_) write_.commit_check_();
    const auto appends = [&](const auto& entry) { return Appends(entry.second); };
    const Listings listings = std::ranges::any_of(write_.targets_, appends)
                                  ? ListTargets()
                                  : Listings(write_.targets_.size());
    for (auto& [values, target] : write_.targets_) {
      std::span<const FileStatus> kept;
      if (Appends(target)) kept = listings[changes_.size()];
      const bool is_listed = RefreshPartition(target.partition);
      target.output.rows = CheckTarget(target, kept);
      FolderChange& change = target.output.change;
      const FolderOwner owner{&current_,
                              (is_listed ? 1U : 0U) + (change.folder == root() ? 1U : 0U)};
      if (change.replace) RequireSafeToEmpty(change.folder, owner, catalog_);
      // A partition that was renamed in place may still have the folder of this name.
      if (!is_listed && !values.empty() && !kept.empty()) RequireFolderOfNoPartition(change.folder);
      // An overwritten partition takes the table's format.
      by_catalog_ |= change.replace && !values.empty();
      file_counts_.push_back(kept.size() + change.files.size());
      changes_.push_back(change);
    }
  }

  void Apply() {
    // One new file needs no journal, and any other journal might as well have a mark.
    const bool is_one_rename =
        changes_.size() == 1 && !changes_[0].replace && changes_[0].files.size() == 1;
    const bool is_local = !IsRemotePath(root());
    const bool has_mark = (by_catalog_ || (is_local && !is_one_rename)) && !table_.temporary;
    if (has_mark && is_local && catalog_.IsRemote()) {
      std::vector<const Partition*> partitions;
      for (const auto& [values, target] : write_.targets_) {
        if (!values.empty()) partitions.push_back(&target.partition);
      }
      NoteAwaitedEntries(StagingFolderOf(write_.staging()), current_, partitions, catalog_);
    }
    commit_->Apply(changes_, has_mark);
    if (catalog_.IsRemote() && !creates_) CatchUp();
  }

  void UpdateCatalog() {
    std::vector<Partition> partitions;
    const Listings listings = ListTargets();
    for (size_t i = 0; auto& [values, target] : write_.targets_) {
      const std::vector<FileStatus>& files = listings[i++];
      RecordStatistics(files, target.output.rows, target.partition.parameters);
      if (target.has_certain_buckets) RecordBuckets(table_, target.partition, files);
      if (values.empty()) {
        current_.parameters = target.partition.parameters;
      } else {
        partitions.push_back(target.partition);
      }
    }
    const bool is_marked = by_catalog_ && commit_->Mark(current_.parameters);
    if (creates_) {
      catalog_.CreateTable(current_);
    } else if (is_marked || current_.partition_columns.empty() || !current_.statistics.empty()) {
      current_.statistics.clear();
      catalog_.AlterTable(current_.database, current_.name, current_);
    }
    if (!partitions.empty()) catalog_.PutPartitions(current_, partitions);
  }

  void RequireUndecided() const { commit_->RequireUndecided(); }

  void Finish() {
    write_.warning_ = commit_->Finish();
    write_.KeepLocation();
  }

  void FinishInDoubt() {
    commit_->FinishInDoubt();
    write_.KeepLocation();
  }

  // In place of Begin and Check, for a Hive metastore, which cannot be held while the files move.
  void CheckBesideOtherClients() {
    // The statistics are read only once the writer before this one has stored its own.
    try {
      if (!IsRemotePath(root()))
        commit_.emplace(write_.staging(), &catalog_, table_.QualifiedName());
    } catch (const Error&) {
      CurrentTable();  // throws the better reason, if the table is gone
      throw;
    }
    catalog_.Atomically([&] {
      if (!creates_ && !table_.partition_columns.empty()) {
        stored_ = catalog_.FindPartitions(table_, Written());
      }
      Begin();
      Check();
      // Hive would take the old count for true meanwhile, and for good if this process died.
      if (!creates_) ForgetStatistics(table_, stored_, catalog_);
    });
  }

 private:
  using Listings = std::vector<std::vector<FileStatus>>;

  const std::string& root() const { return table_.storage.location; }
  bool Appends(const Target& target) const { return !creates_ && !target.output.change.replace; }

  std::vector<PartitionValues> Written() const {
    const auto keys = std::views::keys(write_.targets_);
    return {keys.begin(), keys.end()};
  }

  Table CurrentTable() {
    if (creates_) {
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

  // In the order of the targets.
  Listings ListTargets() const {
    std::vector<std::string_view> folders;
    folders.reserve(write_.targets_.size());
    for (const auto& [values, target] : write_.targets_) {
      folders.push_back(target.partition.storage.location);
    }
    Listings listings(folders.size());
    ForEachRequest(table_.storage.location, folders.size(),
                   [&](size_t i) { listings[i] = commit_->FilesIn(folders[i]); });
    return listings;
  }

  // Reads its parameters again. Returns whether it is a partition that the catalog has.
  bool RefreshPartition(Partition& partition) {
    if (partition.values.empty()) partition.parameters = current_.parameters;
    if (partition.values.empty() || creates_) return false;
    const std::optional<Partition> now = catalog_.FindPartition(current_, partition.values);
    by_catalog_ |= !now;
    if (!now) return false;
    if (now->storage.location != partition.storage.location) {
      throw Error(ErrorCode::kCatalog, "The partition at {} was moved while the statement ran",
                  partition.storage.location);
    }
    partition.parameters = now->parameters;
    return true;
  }

  void RequireFolderOfNoPartition(const std::string& folder) const {
    for (const LocationUse& use : UsesOf(folder, catalog_, OthersLinks::kIgnore)) {
      if (use.database != table_.database || use.table != table_.name || use.location != folder) {
        continue;
      }
      throw Error(ErrorCode::kSemantic, "Cannot add a partition at {}, which another of {} has",
                  folder, table_.QualifiedName())
          .Remedy("ALTER TABLE ... ADD PARTITION (...) LOCATION can give the new one a folder.");
    }
  }

  // Returns the partition's count of rows after the write.
  std::optional<int64_t> CheckTarget(Target& target, std::span<const FileStatus> files) {
    Partition& partition = target.partition;
    // Rows are counted unless finished files were added.
    target.has_certain_buckets =
        target.output.rows && SameBuckets(partition.storage, table_.storage);
    if (!Appends(target)) {
      partition.parameters.erase(std::string(kWrittenBuckets));
      return target.output.rows;
    }
    target.has_certain_buckets &= HasCertainBuckets(table_, partition, files);
    if (!files.empty() && target.output.rows && IsTrue(current_.parameters, "immutable")) {
      throw Error(ErrorCode::kReadOnly, "{} is immutable, and already has rows at {}",
                  current_.QualifiedName(), partition.storage.location)
          .Remedy("INSERT OVERWRITE can replace them.");
    }
    const std::optional<int64_t> before = KnownRowCount(partition.parameters, files);
    if (!before || !target.output.rows) return std::nullopt;
    return *before + *target.output.rows;
  }

  // A Hive metastore's other clients have gone on meanwhile.
  void CatchUp() {
    current_ = CurrentTable();
    std::map<PartitionValues, Partition> now;
    if (current_.partition_columns.empty()) {
      now[{}].parameters = current_.parameters;
    } else {
      catalog_.VisitPartitions(current_, Written(),
                               [&](const Partition& one) { now[one.values] = one; });
    }
    for (const Partition& old : stored_) {
      if (EncodeRecord(now[old.values].storage) == EncodeRecord(old.storage)) continue;
      throw Error(ErrorCode::kCatalog, "The partition at {} was dropped or altered meanwhile",
                  old.storage.location);
    }
    const Listings listings = ListTargets();
    for (size_t i = 0; auto& [values, target] : write_.targets_) {
      if (now.contains(values)) target.partition.parameters = now[values].parameters;
      if (!Appends(target)) target.partition.parameters.erase(std::string(kWrittenBuckets));
      if (listings[i].size() != file_counts_[i]) {
        target.output.rows.reset();
        target.has_certain_buckets = false;
      }
      ++i;
    }
  }

  TableWrite& write_;
  const Table& table_;
  Catalog& catalog_;
  bool creates_;
  // Whether the catalog would be wrong about more than statistics if only one of the two committed.
  bool by_catalog_;
  std::optional<FolderCommit> commit_;
  Table current_;
  std::vector<Partition> stored_;  // as a Hive metastore had them before the files moved
  std::vector<FolderChange> changes_;
  std::vector<size_t> file_counts_;
};

void TableWrite::Commit() {
  TableWrite* self = this;
  CommitTogether({&self, 1}, nullptr);
}

void TableWrite::CommitTogether(std::span<TableWrite* const> writes,
                                const std::function<void()>& also) {
  Catalog& catalog = writes[0]->catalog_;
  YieldingToFolders([&] {
    std::deque<Commitment> all;
    for (TableWrite* write : writes) all.emplace_back(*write, writes.size() > 1 || also);
    if (catalog.IsRemote()) {
      for (Commitment& one : all) one.CheckBesideOtherClients();
    }
    bool is_applied = false;
    std::exception_ptr failure;
    try {
      // The catalog's transaction keeps DROP and ALTER away, and must end before the journals do.
      catalog.Atomically([&] {
        if (!catalog.IsRemote()) {
          SettleJournals(catalog);
          // Only this can make it begin again, so it comes before anything is changed.
          for (Commitment& one : all) one.Begin();
          for (Commitment& one : all) one.Check();
        }
        for (Commitment& one : all) one.Apply();
        is_applied = true;
        for (Commitment& one : all) one.UpdateCatalog();
        if (also) also();
        // A Hive metastore has not kept other writers from aborting one that waited for the rest.
        if (catalog.IsRemote()) std::ranges::for_each(all, &Commitment::RequireUndecided);
      });
    } catch (const Error& error) {
      if (!is_applied || error.code() != ErrorCode::kCommitUnknown) throw;
      failure = std::current_exception();
    }
    // One that fails now must not take the others with it.
    const bool is_in_doubt = failure != nullptr;
    for (Commitment& one : all) {
      try {
        is_in_doubt ? one.FinishInDoubt() : one.Finish();
      } catch (const Error&) {
        if (!failure) failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace skep
