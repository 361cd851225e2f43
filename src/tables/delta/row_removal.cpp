#include "tables/delta/row_removal.h"

#include "common/error.h"
#include "common/parallel.h"
#include "fs/local_file_system.h"
#include "tables/delta/deletion_vector.h"
#include "tables/delta/file_copy.h"
#include "tables/removed_rows.h"
#include "types/datetime_text.h"

namespace skep::delta {
namespace {

class FileRowIds final : public RowIds {
 public:
  explicit FileRowIds(int64_t number) : number_(number) {}

  int64_t number() const { return number_; }

  std::vector<Run> InSection(const FileReader& file, size_t section) const override {
    const Section& rows = file.sections()[section];
    return {{rows.first_row, rows.rows.value_or(0), {.write = number_, .row = rows.first_row}}};
  }

 private:
  int64_t number_;
};

// One file that loses rows.
struct Removal {
  const Split* split = nullptr;
  const RemovedRows::Rows* rows = nullptr;
  int64_t records = 0;
  roaring::Roaring64Map new_vector;  // empty if the file leaves the table
};

void CopyChanges(const SourceFile& source, const Removal& removal, NewFiles& changes) {
  for (const auto& [positions, type] : {std::pair(&removal.rows->deleted, "delete"),
                                        std::pair(&removal.rows->updated, "update_preimage")}) {
    const auto writer = changes.NewCopyWriter(*removal.split->partition_values, type);
    source.CopyOnly(*positions, *writer);
    writer->Close();
  }
}

// New files have their partition values in UTC, so a guess at the old ones' zone would change them.
void RequireKnownZone(const FileAction& file, const Revision& revision) {
  constexpr std::string_view kZone = "skep.delta.partition.time.zone";
  const Schema& columns = revision.table().schema.stored;
  for (const auto& [name, text] : file.partition) {
    const std::optional<size_t> column = FindField(columns, name);
    if (column && columns[*column].type.Is(TypeKind::kInstant) && ParseTimestamp(text) &&
        !revision.settings().Find(kZone)) {
      throw Error(ErrorCode::kInvalidSetting,
                  "Cannot rewrite the rows of {}: its partition value '{}' is in its writer's "
                  "zone, which the log does not record",
                  file.path, text)
          .Remedy(fmt::format("SET {} to that zone.", kZone));
    }
  }
}

void Store(const DeletionVectorFile& vectors, Revision& revision) {
  if (vectors.empty()) return;
  const DirectorySyncBatch unsynced;  // the commit syncs the name that the file ends up with
  Staging::NewFile file = revision.staging().Create(revision.base().root, vectors.name());
  file.output->Append(vectors.bytes());
  file.output->Close();
  revision.Place(std::move(file.staged), vectors.name());
}

// Puts the files that keep some rows back, each with its new deletion vector.
void AddVectors(std::span<Removal> removals,
                const std::unordered_map<std::string, FileAction>& actions, Revision& revision) {
  DeletionVectorFile vectors;
  for (Removal& removal : removals) {
    if (removal.new_vector.isEmpty()) continue;
    FileAction file = actions.at(removal.split->file.path);
    file.data_change = true;
    file.statistics_json = WithWideBounds(file.statistics_json, removal.records);
    file.deletion_vector = vectors.Add(std::move(removal.new_vector));
    revision.actions().added.push_back(std::move(file));
    revision.Count("numDeletionVectorsAdded", 1);
    if (vectors.full()) Store(std::exchange(vectors, {}), revision);
  }
  Store(vectors, revision);
}

}  // namespace

std::shared_ptr<const RowIds> RowIdsOfFile(int64_t number) {
  return std::make_shared<FileRowIds>(number);
}

std::optional<int64_t> FileNumberOf(const RowIds& ids) {
  const auto* own = dynamic_cast<const FileRowIds*>(&ids);
  return own != nullptr ? std::optional(own->number()) : std::nullopt;
}

std::vector<Split> TargetSnapshot::Splits(const ScanFilter& filter) const {
  std::vector<Split> splits = SelectFiles(table_, filter);
  const std::scoped_lock lock(mutex_);
  // The test of partitions does not outlive its query.
  scans_.push_back({.predicates = filter.predicates});
  for (Split& split : splits) {
    const auto [entry, is_new] = numbers_.try_emplace(split.file.path, files_.size());
    if (is_new)
      files_.emplace_back(split).row_ids = RowIdsOfFile(static_cast<int64_t>(entry->second));
    split.row_ids = files_[entry->second].row_ids;
  }
  return splits;
}

void TargetSnapshot::AddTo(Reads& reads) const {
  for (const auto& [path, number] : numbers_) reads.paths.insert(path);
  reads.scans.insert(reads.scans.end(), scans_.begin(), scans_.end());
}

void RemoveRows(const RemovedRows& rows, const TargetSnapshot& target, Revision& revision,
                NewFiles& data, NewFiles* changes, const std::function<void()>& check) {
  if (rows.groups.empty()) return;
  std::vector<Removal> removals;
  std::unordered_set<std::string> paths;
  for (const auto& [key, group] : rows.groups) {
    const Split& split = target.FileNumbered(key.write);
    removals.push_back({&split, &group});
    if (!paths.insert(split.file.path).second) {
      throw Error(ErrorCode::kInternal, "The rows of {} are removed twice", split.file.path);
    }
  }
  const auto actions = RemoveFiles(paths, /*data_change=*/true, revision);
  const bool use_vectors = revision.IsActive("deletionVectors");
  const auto remove = [&](size_t index) {
    Removal& removal = removals[index];
    const SourceFile source(revision.table(), *removal.split, check);
    if (changes != nullptr) CopyChanges(source, removal, *changes);
    roaring::Roaring64Map gone = source.Deleted() | removal.rows->deleted | removal.rows->updated;
    removal.records = source.records();
    if (std::cmp_equal(gone.cardinality(), removal.records)) return;
    if (use_vectors) {
      removal.new_vector = std::move(gone);
    } else {
      const auto writer = data.NewCopyWriter(*removal.split->partition_values);
      source.CopyAllBut(std::move(gone), *writer);
      writer->Close();
    }
  };
  // One thread more than there are processors works while another waits for the disk.
  ParallelFor(removals.size(), remove, revision.table().threads + 1);
  AddVectors(removals, actions, revision);
}

std::unordered_map<std::string, FileAction> RemoveFiles(
    const std::unordered_set<std::string>& paths, bool data_change, Revision& revision) {
  std::unordered_map<std::string, FileAction> actions;
  if (paths.empty()) return actions;
  const auto remove = [&](FileAction file) {
    if (!actions.emplace(file.path, file).second) {
      throw Error(ErrorCode::kCorruptFile, "The Delta log has the file {} twice", file.path);
    }
    RequireKnownZone(file, revision);
    revision.RemoveFile(std::move(file), data_change);
  };
  ForEachFile(revision.base(), FileState::kLive, remove,
              [&](const std::string& path) { return paths.contains(path); });
  revision.Count("numRemovedFiles", std::ssize(actions));
  return actions;
}

void RemovePartitions(std::function<bool(const Row&)> test, Revision& revision) {
  const ScanFilter& scan =
      revision.reads().scans.emplace_back(ScanFilter{.wants_partition = std::move(test)});
  const FileSelector selector(revision.table(), scan);
  PartitionCache partitions(selector);
  ForEachFile(revision.base(), FileState::kLive, [&](FileAction file) {
    if (scan.wants_partition) RequireKnownZone(file, revision);
    if (!partitions.Select(file.partition)) return;
    revision.RemoveFile(std::move(file));
    revision.Count("numRemovedFiles", 1);
  });
}

}  // namespace skep::delta
