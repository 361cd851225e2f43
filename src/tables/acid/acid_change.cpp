#include "tables/acid/acid_change.h"

#include <algorithm>
#include <set>

#include "common/error.h"
#include "common/key_source.h"
#include "common/parallel.h"
#include "common/properties.h"
#include "fs/file_steps.h"
#include "fs/io_threads.h"
#include "fs/local_file_system.h"
#include "tables/acid/acid_table.h"
#include "tables/acid/event_writer.h"
#include "tables/acid/not_transactional.h"
#include "tables/acid/partition.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/partition_source.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/whole_values.h"

namespace skep {
namespace {

using Kind = ChangeRequest::Kind;
using FolderKind = acid::Folder::Kind;

// It lies in a new table's folder from before its rows are put there until the table has committed.
constexpr std::string_view kUnfinishedMarker = ".skep-unfinished";

LockMode LockModeOf(Kind kind) {
  if (kind == Kind::kAppend) return LockMode::kSharedWrite;
  return kind == Kind::kUpdate || kind == Kind::kDelete ? LockMode::kUpdate
                                                        : LockMode::kExclusiveWrite;
}

FileMaker FileMakerFor(const Table& table, Transaction::WriteId id) {
  if (IsInsertOnly(table)) return nullptr;
  return [id](std::unique_ptr<OutputFile> file, const FormatOptions& options, int32_t number) {
    return acid::NewInsertWriter(std::move(file), options,
                                 {id.id, acid::PackBucket(number, id.statement)});
  };
}

// In a full ACID table, a loaded file's name must give its rows a bucket.
std::vector<StagedFile> NamedFiles(const Table& table, const OutputFolder& output) {
  std::vector<StagedFile> files = output.change.files;
  const bool are_loaded = !output.rows;
  std::map<std::string, size_t> copies;
  std::set<std::string> taken;
  for (size_t i = 0; i < files.size(); ++i) {
    std::string& name = files[i].name;
    if (IsFullAcid(table)) {
      const bool keeps_number = !are_loaded || table.storage.bucket_count > 0;
      const auto next = static_cast<int32_t>(i % (acid::kMaxBucket + 1));
      const int32_t number = keeps_number ? acid::BucketOfFile(name).value_or(next) : next;
      name = are_loaded ? fmt::format("{:06}_0", number) : acid::BucketFileName(number);
    }
    for (const std::string first = name; !taken.insert(name).second;) {
      name = CopyName(first, ++copies[first]);
    }
  }
  return files;
}

// By their values as a query sees them; null where that does not tell two apart.
std::map<Row, const Partition*> ByValues(const Table& table, std::span<const Partition> partitions,
                                         const Settings& settings) {
  const PartitionRows rows_of(table, settings);
  std::map<Row, const Partition*> by_values;
  for (const Partition& partition : partitions) {
    const auto [entry, is_new] = by_values.try_emplace(rows_of(partition), &partition);
    if (!is_new) entry->second = nullptr;
  }
  return by_values;
}

// Folders that were put in a partition behind the catalog's back may have any ids. A base with one
// that is yet to be given out would in time hide this write.
void RefuseForeignFolders(const Table& table, std::span<const Transaction::PartitionWrite> writes,
                          int64_t own_write, Catalog& catalog, Transaction& transaction) {
  if (table.partition_columns.empty()) return;
  std::vector<PartitionValues> written;
  for (const Transaction::PartitionWrite& write : writes) written.push_back(write.partition.values);
  std::set<PartitionValues> known;
  catalog.VisitPartitions(table, written, [&](const Partition& one) { known.insert(one.values); });
  for (const Partition& own : transaction.WrittenPartitions(table)) known.insert(own.values);
  for (const Transaction::PartitionWrite& write : writes) {
    const Partition& partition = write.partition;
    if (known.contains(partition.values)) continue;
    const std::vector<acid::Folder> folders = acid::ListFolders(partition.storage.location).folders;
    if (folders.empty()) continue;
    const Visibility given = transaction.View(table);
    const auto is_foreign = [&](const acid::Folder& folder) {
      return table.temporary || folder.last_write > given.writes.high_water_mark ||
             folder.compaction > given.transactions.high_water_mark ||
             (folder.first_write <= own_write && own_write <= folder.last_write);
    };
    if (std::ranges::none_of(folders, is_foreign)) continue;
    throw Error(ErrorCode::kSemantic, "{} holds ACID folders that {} did not write",
                partition.storage.location, table.QualifiedName())
        .Remedy("MSCK REPAIR TABLE adopts them.");
  }
}

// The cleaner will delete what the folders have now.
void RequireSafeToReplace(const Table& table, std::span<const Transaction::PartitionWrite> writes,
                          Catalog& catalog) {
  const auto folder = [&](size_t i) -> const std::string& {
    return writes[i].partition.storage.location;
  };
  ForEachRequest(table.storage.location, writes.size(),
                 [&](size_t i) { RequireOwnToOverwrite(folder(i), table); });
  const auto require_unshared = [&] {
    for (size_t i = 0; i < writes.size(); ++i) {
      RequireUnshared("Overwriting", folder(i), {&table, SIZE_MAX}, catalog);
    }
  };
  // Within one change, a Hive metastore's tables are listed once.
  catalog.IsRemote() ? catalog.Atomically(require_unshared) : require_unshared();
}

void RequireEmptyFolder(const Table& table) {
  if (ListDataFiles(table.storage.location).empty()) return;
  throw Error(ErrorCode::kSemantic, "Cannot create {}, because {} already holds files",
              table.QualifiedName(), table.storage.location);
}

// The caller holds the catalog, so no table is being created there now.
void RemoveMarkedFolders(const std::string& location, Catalog& catalog) {
  FileSystem& file_system = FileSystem::For(location);
  const std::string marker = JoinPath(location, kUnfinishedMarker);
  const auto is_there = [&](const LocationUse& use) { return IsWithin(use.location, location); };
  if (!file_system.Stat(marker) || std::ranges::any_of(UsesOf(location, catalog), is_there)) return;
  std::vector<std::string> paths;
  for (FileStatus& entry : file_system.List(location)) {
    const std::string_view name = BaseName(entry.path);
    if (entry.is_directory && (acid::ParseFolder(name) || ParsePartitionFolder(name))) {
      paths.push_back(std::move(entry.path));
    }
  }
  acid::RemoveFolders(location, paths);
  file_system.Remove(marker);
}

}  // namespace

TableWrite::Mode WriteModeOf(Kind kind) {
  if (kind == Kind::kOverwrite) return TableWrite::Mode::kOverwrite;
  if (kind == Kind::kReplaceAll) return TableWrite::Mode::kReplaceAll;
  return kind == Kind::kCreate ? TableWrite::Mode::kCreate : TableWrite::Mode::kAppend;
}

AcidChange::AcidChange(const Table& table, ChangeRequest request, Catalog& catalog,
                       Transaction& transaction, const Settings& settings)
    : rules_(RulesOf(table)),
      request_(std::move(request)),
      catalog_(catalog),
      transaction_(transaction),
      settings_(settings),
      id_(Begin()),
      files_(table, WriteModeOf(request_.kind), catalog, settings,
             TableWrite::StageOnly{FileMakerFor(table, id_),
                                   acid::NamesIn(FolderOfRows(), IsFullAcid(table))}) {
  rules_.keys = id_.keys;
  files_.FixPartitionValues(request_.partition_values);
  if (request_.kind == Kind::kReplaceAll) {
    for (const Partition& partition : transaction.Partitions(table)) files_.Touch(partition.values);
  }
  if (request_.batch) last_batch_ = transaction.LastBatch(table, request_.batch->writer);
}

Transaction::WriteId AcidChange::Begin() {
  if (request_.RemovesRows() && IsInsertOnly(table())) throw NotTransactional(table());
  if (request_.batch && table().temporary) {
    throw Error(ErrorCode::kUnsupported, "A temporary table keeps no numbers of batches");
  }
  if (request_.kind == Kind::kCreate) {
    // Nobody else can see the table, so it needs no transaction.
    RemoveUnfinishedTable(table().storage.location, catalog_);
    return {.id = 1, .keys = std::make_shared<KeySource>(1)};
  }
  return transaction_.BeginWrite(
      table(), PartitionName(table().partition_columns, request_.partition_values),
      LockModeOf(request_.kind),
      /*overwrites=*/request_.kind == Kind::kOverwrite || request_.kind == Kind::kReplaceAll);
}

std::shared_ptr<const Snapshot> AcidChange::snapshot() {
  return OpenTable(table(), catalog_, transaction_, settings_);
}

std::optional<WriteOrder> AcidChange::Share() {
  std::optional<WriteOrder> order = files_.Share();
  if (order && IsFullAcid(table())) order->events = {id_.id, id_.statement};
  return order;
}

acid::Folder AcidChange::FolderOfKind(FolderKind kind) const {
  acid::Folder folder{.kind = kind, .first_write = id_.id, .last_write = id_.id};
  if (kind != FolderKind::kBase) folder.statement = id_.statement;
  return folder;
}

acid::Folder AcidChange::FolderOfRows() const {
  const bool overwrites = request_.kind == Kind::kOverwrite || request_.kind == Kind::kReplaceAll;
  return FolderOfKind(overwrites ? FolderKind::kBase : FolderKind::kDelta);
}

void AcidChange::StageDeletes(const std::function<void()>& check) {
  if (removed_.groups.empty()) return;
  std::set<Row> touched;
  for (const auto& [key, rows] : removed_.groups) touched.insert(key.partition_values);
  const PartitionSource source(table(), catalog_, transaction_.WrittenPartitions(table()));
  std::vector<Partition> partitions = source.List();
  const PartitionRows rows_of(table(), settings_);
  std::erase_if(partitions, [&](const Partition& one) { return !touched.contains(rows_of(one)); });
  partitions = source.Read(partitions);
  const std::map<Row, const Partition*> by_values = ByValues(table(), partitions, settings_);
  struct File {
    const Partition* partition = nullptr;
    int32_t bucket = 0;
    acid::DeleteEvents::ByWriter rows;
    StagedFile staged;
  };
  std::map<std::pair<const Partition*, int32_t>, size_t> index;
  std::vector<File> files;
  for (auto& [key, rows] : removed_.groups) {
    const auto found = by_values.find(key.partition_values);
    if (found == by_values.end() || found->second == nullptr) {
      throw Error(ErrorCode::kUnsupported,
                  "Two partitions of {} have values that differ only as text, such as 1 and 01",
                  table().QualifiedName())
          .Remedy("Rename one of them.");
    }
    if (!rows.updated.isEmpty()) RequireWholeValues(table(), found->second->values, settings_);
    // Hive looks for a row's delete only in the file that has the number of the row's bucket.
    const int32_t bucket = acid::UnpackBucket(key.bucket);
    const auto [entry, is_new] = index.try_emplace({found->second, bucket}, files.size());
    if (is_new) files.push_back({.partition = found->second, .bucket = bucket});
    rows.deleted |= rows.updated;
    files[entry->second].rows[{key.write, key.bucket}] = std::move(rows.deleted);
  }
  removed_ = {};

  const FormatOptions options = FormatOptionsFor(table(), nullptr, settings_);
  ParallelFor(files.size(), [&](size_t i) {
    const DirectorySyncBatch unsynced;  // the commit syncs the name that the file ends up with
    File& file = files[i];
    file.staged = acid::WriteDeletes(
        file.rows, file.bucket, id_.id, options, file.partition->storage.location,
        FolderOfKind(FolderKind::kDeleteDelta), files_.staging(), check);
  });
  std::map<const Partition*, std::vector<StagedFile>> folders;
  for (File& file : files) folders[file.partition].push_back(std::move(file.staged));
  for (auto& [partition, staged] : folders) {
    write_.folders.push_back(acid::MakeFolder(partition->storage.location,
                                              FolderOfKind(FolderKind::kDeleteDelta),
                                              std::move(staged), files_.staging()));
    write_.partitions.push_back({.partition = *partition, .deletes = true});
  }
}

void AcidChange::Prepare(const std::function<void()>& check) {
  files_.Prepare(check);
  StageDeletes(check);
}

void AcidChange::RequireMutable(const Partition& partition) {
  if (request_.kind != Kind::kAppend || !IsTrue(table().parameters, "immutable")) return;
  const std::string& location = partition.storage.location;
  if (ListPlainFiles(Choose(acid::ListFolders(location), transaction_.View(table()))).empty()) {
    return;
  }
  throw Error(ErrorCode::kReadOnly, "{} is immutable, and already has rows at {}",
              table().QualifiedName(), location)
      .Remedy("INSERT OVERWRITE can replace them.");
}

void AcidChange::Commit() {
  const bool overwrites = files_.Replaces();
  for (const auto& [values, target] : files_.targets()) {
    std::vector<StagedFile> files = NamedFiles(table(), target.output);
    const bool inserts = !files.empty();
    if (inserts && target.output.rows) RequireMutable(target.partition);
    if (inserts || overwrites) {
      write_.folders.push_back(acid::MakeFolder(target.partition.storage.location, FolderOfRows(),
                                                std::move(files), files_.staging()));
    } else if (values.empty()) {
      continue;
    }
    write_.partitions.push_back(
        {.partition = target.partition, .inserts = inserts, .overwrites = overwrites});
  }
  if (request_.kind == Kind::kCreate) {
    return catalog_.IsRemote() && !table().temporary ? CreateThenWrite() : Create();
  }
  RefuseForeignFolders(table(), write_.partitions, id_.id, catalog_, transaction_);
  if (overwrites) RequireSafeToReplace(table(), write_.partitions, catalog_);
  // There, the cleaner is not Skep's.
  if (catalog_.IsRemote()) Staging::RemoveAbandoned(ListIfPresent(table().storage.location));
  write_.depends_on_absent_rows = request_.kind == Kind::kMerge;
  if (const std::optional<BatchId>& batch = request_.batch) {
    write_.batch = StreamBatch{table().QualifiedName(), batch->writer, last_batch_, batch->number};
  }
  transaction_.AddWrite(table(), std::move(write_));
}

void AcidChange::Create() {
  const std::string& location = table().storage.location;
  FileSystem& file_system = FileSystem::For(location);
  const std::string marker = JoinPath(location, kUnfinishedMarker);
  std::vector<Partition> partitions;
  for (const Transaction::PartitionWrite& part : write_.partitions) {
    if (!part.partition.values.empty()) partitions.push_back(part.partition);
  }
  try {
    catalog_.Atomically([&] {
      RemoveMarkedFolders(location, catalog_);
      catalog_.CreateTable(table());
      catalog_.PutPartitions(table(), partitions);
      RequireEmptyFolder(table());
      AdoptTable(table(), catalog_);
      if (!table().temporary) catalog_.transactions().SeedIds(table().QualifiedName(), id_.id, 0);
      LeaveMarker(marker);
      DirectorySyncBatch syncs;
      std::vector<std::string> placed;
      acid::PlaceFolders(write_.folders, placed);
      syncs.Flush();
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) RemoveUnfinishedTable(location, catalog_);
    throw;
  }
  files_.KeepLocation();
  try {
    file_system.Remove(marker);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it means nothing in a table's folder.
  }
}

// A Hive metastore cannot keep the name free while the folders are put in place.
void AcidChange::CreateThenWrite() {
  const std::string& location = table().storage.location;
  RequireEmptyFolder(table());
  acid::TransactionNote& note = transaction_.Note();
  const bool has_rows = !write_.folders.empty();
  note.Add({.table = table(), .is_new = true, .has_rows = has_rows});
  try {
    catalog_.Atomically([&] {
      catalog_.CreateTable(table());
      AdoptTable(table(), catalog_);
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) note.Clear();  // the name may be another's
    throw;
  }
  files_.KeepLocation();
  const Table stored = catalog_.FindTable(table().database, table().name).value_or(table());
  note.Add({.table = stored, .is_new = true, .has_rows = has_rows});
  if (transaction_.BeginWrite(stored, "", LockMode::kExclusiveWrite, /*overwrites=*/false).id !=
      id_.id) {
    throw Error(ErrorCode::kCatalog, "{} was created, but another wrote to {} before its rows came",
                table().QualifiedName(), location);
  }
  transaction_.AddWrite(stored, std::move(write_));
  transaction_.Commit();
}

void RemoveUnfinishedTable(const std::string& location, Catalog& catalog) {
  // With a Hive metastore the marker can only be that of another catalog's table.
  if (catalog.IsRemote()) return;
  if (!FileSystem::For(location).Stat(JoinPath(location, kUnfinishedMarker))) return;
  catalog.Atomically([&] { RemoveMarkedFolders(location, catalog); });
}

std::unique_ptr<TableChange> BeginAcidChange(const Table& table, const ChangeRequest& request,
                                             Catalog& catalog, Transaction& transaction,
                                             const Settings& settings) {
  return std::make_unique<AcidChange>(table, request, catalog, transaction, settings);
}

}  // namespace skep
