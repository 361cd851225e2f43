#include "tables/acid/partition.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/acid/deleted_rows.h"

namespace skep::acid {
namespace {

constexpr std::string_view kSideFileSuffix = "_flush_length";

using FilesByBucket = std::map<std::optional<int32_t>, std::vector<BucketFile>>;

// A side file lists the length of a file that is being streamed to, after each flush, as 8
// big-endian bytes. Nullopt if the writer has just closed the file and removed it.
std::optional<int64_t> LastFlushedLength(const std::string& side_file) {
  std::string lengths;
  try {
    lengths = ReadWholeFile(side_file);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kFileNotFound) return std::nullopt;
    throw;
  }
  if (lengths.size() < 8) return 0;
  uint64_t length = 0;
  for (const char byte : lengths.substr(lengths.size() / 8 * 8 - 8, 8)) {
    length = length << 8 | static_cast<uint8_t>(byte);
  }
  return static_cast<int64_t>(length);
}

// `listing` is sorted by path, and so is each bucket's list.
void AddFiles(const std::vector<FileStatus>& listing, FilesByBucket& buckets) {
  for (const FileStatus& status : listing) {
    if (status.path.ends_with(kSideFileSuffix)) continue;
    BucketFile file{.status = status};
    const std::string side_file = status.path + std::string(kSideFileSuffix);
    if (std::ranges::binary_search(listing, side_file, {}, &FileStatus::path)) {
      file.readable_bytes = LastFlushedLength(side_file);
    }
    if (file.readable_bytes.value_or(status.size) != 0) {
      buckets[BucketOfFile(BaseName(status.path))].push_back(std::move(file));
    }
  }
}

// Before Hive 3, deltas held updates and deletes too, which no later Hive reads.
void RequireOnlyInserts(const BucketFile& delta) {
  const auto file = OpenBucketFile(delta);
  const Value insert = Value::Integer(static_cast<int64_t>(Operation::kInsert));
  for (size_t section = 0; file->IsAcid() && section < file->sections().size(); ++section) {
    if (file->Events().Statistics(section, orc_format::kOperation).max == insert) continue;
    ForEachEventRun(*file, section, [&](const EventRun& run) {
      if (run.operation == insert.integer()) return;
      throw Error(ErrorCode::kUnsupported,
                  "ACID deltas with Hive 2's updates or deletes are not supported")
          .In("file " + delta.status.path)
          .Remedy("Run a major compaction in Hive 2 first, as an upgrade to Hive 3 requires.");
    });
  }
}

class PartitionLister {
 public:
  PartitionLister(std::string_view path, const Visibility& visibility)
      : path_(path), writes_(std::make_shared<ValidIds>(visibility.writes)) {
    std::vector<Folder> folders;
    for (FileStatus& entry : FileSystem::For(path).List(path)) {
      const std::string_view name = BaseName(entry.path);
      if (IsHiddenName(name)) continue;
      if (auto folder = entry.is_directory ? ParseFolder(name) : std::nullopt) {
        folders.push_back(std::move(*folder));
      } else {
        originals_.push_back(std::move(entry));
      }
    }
    choice_ = ChooseFolders(std::move(folders), visibility);
  }

  std::vector<DataFile> List() && {
    FindDeletes();
    if (choice_.base) {
      AddFolder(*choice_.base, FilesOf(*choice_.base));
    } else {
      AddFolder({}, OriginalFiles());
    }
    const size_t first_delta = files_.size();
    for (const Folder& delta : choice_.deltas) {
      if (delta.kind == Folder::Kind::kDelta) AddFolder(delta, FilesOf(delta));
    }
    ParallelFor(files_.size() - first_delta,
                [&](size_t index) { RequireOnlyInserts(files_[first_delta + index].file); });
    return std::move(files_);
  }

 private:
  std::vector<FileStatus> FilesOf(const Folder& folder) const {
    return ListDataFiles(JoinPath(path_, folder.name));
  }

  std::vector<FileStatus> OriginalFiles() const {
    std::vector<FileStatus> files;
    for (const FileStatus& entry : originals_) {
      const auto found = entry.is_directory ? ListDataFiles(entry.path) : std::vector{entry};
      files.insert(files.end(), found.begin(), found.end());
    }
    std::ranges::sort(files, {}, &FileStatus::path);
    return files;
  }

  void FindDeletes() {
    FilesByBucket buckets;
    for (const Folder& delta : choice_.deltas) {
      if (delta.kind == Folder::Kind::kDeleteDelta) AddFiles(FilesOf(delta), buckets);
    }
    for (auto& [bucket, files] : buckets) {
      const auto number = RequireBucket(bucket, files);
      deletes_[number] = std::make_shared<DeleteEvents>(std::move(files), writes_);
    }
  }

  static int32_t RequireBucket(std::optional<int32_t> bucket,
                               const std::vector<BucketFile>& files) {
    if (bucket) return *bucket;
    throw Error(ErrorCode::kCorruptFile,
                "The name of {} gives no bucket number, so deletes cannot be matched to rows",
                files.front().status.path);
  }

  void AddFolder(const Folder& folder, const std::vector<FileStatus>& listing) {
    FilesByBucket buckets;
    AddFiles(listing, buckets);
    for (auto& [bucket, files] : buckets) {
      const int32_t number = deletes_.empty() ? 0 : RequireBucket(bucket, files);
      const WriterKey writer{
          folder.first_write,
          PackBucket(number, static_cast<int32_t>(folder.statement.value_or(0)))};
      RowFilter filter{.bucket = std::make_shared<BucketFiles>(std::move(files), writer)};
      // Hive, too, looks for a row's delete only in the files numbered like its own.
      if (const auto found = deletes_.find(number); found != deletes_.end()) {
        filter.deletes = found->second;
      }
      if (folder.kind == Folder::Kind::kDelta &&
          !writes_->AllCommitted(folder.first_write, folder.last_write)) {
        filter.writes = writes_;
      }
      const bool may_hide_rows = filter.deletes != nullptr || filter.writes != nullptr;
      for (const BucketFile& file : filter.bucket->files()) {
        files_.push_back(
            {file, folder.last_write, may_hide_rows ? MakeDeletedRows(filter) : nullptr});
        ++filter.file;
      }
    }
  }

  std::string path_;
  std::shared_ptr<const ValidIds> writes_;
  std::vector<FileStatus> originals_;  // files, and folders of them
  FolderChoice choice_;
  std::map<int32_t, std::shared_ptr<const DeleteEvents>> deletes_;
  std::vector<DataFile> files_;
};

}  // namespace

std::vector<DataFile> ListPartition(std::string_view path, const Visibility& visibility) {
  return PartitionLister(path, visibility).List();
}

}  // namespace skep::acid
