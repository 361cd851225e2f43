#include "tables/acid/deleted_rows.h"

#include <algorithm>
#include <limits>

#include "common/error.h"
#include "common/parallel.h"
#include "common/recent_cache.h"
#include "fs/io_threads.h"
#include "tables/acid/event_batch.h"

namespace skep::acid {
namespace {

using orc_format::OrcFile;
using roaring::Roaring64Map;

constexpr size_t kMostCachedBytes = size_t{32} << 20;

// By write id: whether it has committed.
using Verdicts = std::map<int64_t, bool>;

const OrcFile& AsOrc(const FileReader& file) {
  if (const auto* orc = dynamic_cast<const OrcFile*>(&file)) return *orc;
  throw Error(ErrorCode::kInternal, "A full ACID table has a file that is not ORC");
}

// Adds to a bitmap many values at a time, which is far quicker than one by one.
class BitmapFiller {
 public:
  explicit BitmapFiller(Roaring64Map& bitmap) : bitmap_(bitmap) {}

  void Add(uint64_t value) {
    values_.push_back(value);
    if (values_.size() == kMostValues) Flush();
  }

  void Flush() {
    bitmap_.addMany(values_.size(), values_.data());
    values_.clear();
  }

 private:
  static constexpr size_t kMostValues = 4096;

  Roaring64Map& bitmap_;
  std::vector<uint64_t> values_;
};

// Unites the events of many files. Bitmaps unite much faster together than in pairs.
class EventUnion {
 public:
  void Add(DeleteEvents::ByWriter events) {
    constexpr size_t kMostPendingBytes = 16 << 20;
    for (auto& [writer, row_ids] : events) {
      pending_bytes_ += row_ids.getSizeInBytes();
      parts_[writer].push_back(std::move(row_ids));
    }
    if (pending_bytes_ > kMostPendingBytes) Unite();
  }

  DeleteEvents::ByWriter Finish() && {
    Unite();
    DeleteEvents::ByWriter all;
    for (auto& [writer, parts] : parts_) all.emplace_hint(all.end(), writer, std::move(parts[0]));
    return all;
  }

 private:
  void Unite() {
    for (auto& [writer, parts] : parts_) {
      if (parts.size() == 1) continue;
      std::vector<const Roaring64Map*> inputs;
      inputs.reserve(parts.size());
      for (const Roaring64Map& part : parts) inputs.push_back(&part);
      parts[0] = Roaring64Map::fastunion(inputs.size(), inputs.data());
      parts.resize(1);
    }
    pending_bytes_ = 0;
  }

  std::map<WriterKey, std::vector<Roaring64Map>> parts_;
  size_t pending_bytes_ = 0;
};

DeleteEvents::ByWriter ReadDeletes(const OrcFile& file, const ValidIds& writes,
                                   Verdicts& verdicts) {
  if (!file.IsAcid() && !file.sections().empty()) {
    throw Error(ErrorCode::kCorruptFile, "A file in a delete delta holds no ACID events");
  }
  DeleteEvents::ByWriter events;
  const auto add = [&](const EventBatch& batch) {
    for (size_t first = 0, end = 1; first < batch.count; first = end++) {
      while (end < batch.count && batch.DifferOnlyInRowId(first, end)) ++end;
      const int64_t write = batch.currents[first];
      if (!(verdicts[write] = writes.IsCommitted(write))) continue;
      events[batch.WriterAt(first)].addMany(
          end - first, reinterpret_cast<const uint64_t*>(batch.row_ids + first));
    }
  };
  for (size_t section = 0; section < file.sections().size(); ++section) {
    ForEachEventBatch(file, section, add);
  }
  return events;
}

// Whether the statistics allow that some event deletes a row of the section.
bool MayDeleteFrom(const DeleteEvents::ByWriter& events, const OrcFile& file, size_t section) {
  if (!file.IsAcid()) return !events.empty();
  const ColumnStatistics writes =
      file.Events().Statistics(section, orc_format::kOriginalTransaction);
  if (!writes.min || !writes.max) return !events.empty();
  const auto first =
      events.lower_bound({writes.min->integer(), std::numeric_limits<int32_t>::min()});
  return first != events.end() && first->first.write <= writes.max->integer();
}

// Walks the deleted row ids along with the runs of a file.
class DeleteCursor {
 public:
  explicit DeleteCursor(const DeleteEvents::ByWriter& events) : events_(events) {}

  // The deleted row ids of the run's writer, or null.
  const Roaring64Map* Seek(const EventRun& run) {
    if (run.writer != writer_ || run.first_row_id < passed_) {
      writer_ = run.writer;
      const auto found = events_.find(run.writer);
      ids_ = found == events_.end() ? nullptr : &found->second;
      if (ids_ != nullptr) {
        next_.emplace(ids_->begin());
        end_.emplace(ids_->end());
      }
    }
    passed_ = run.first_row_id + run.count;
    return ids_;
  }

  // After a Seek that found some.
  void MarkPositions(const EventRun& run, BitmapFiller& positions) {
    auto& next = *next_;      // NOLINT(bugprone-unchecked-optional-access)
    const auto& end = *end_;  // NOLINT(bugprone-unchecked-optional-access)
    const auto first = static_cast<uint64_t>(run.first_row_id);
    if (next != end && *next < first) next.move_equalorlarger(first);
    for (; next != end && *next - first < static_cast<uint64_t>(run.count); ++next) {
      positions.Add(run.first_position + (*next - first));
    }
  }

 private:
  const DeleteEvents::ByWriter& events_;
  std::optional<WriterKey> writer_;
  int64_t passed_ = 0;
  const Roaring64Map* ids_ = nullptr;
  std::optional<Roaring64Map::const_iterator> next_;
  std::optional<Roaring64Map::const_iterator> end_;
};

class HiddenRows final : public DeletedRows {
 public:
  explicit HiddenRows(RowFilter filter) : filter_(std::move(filter)) {}

  const RowFilter& filter() const { return filter_; }

  std::shared_ptr<const Roaring64Map> InSection(const FileReader& file,
                                                size_t section) const override {
    std::optional<DeleteCursor> deletes;
    if (filter_.deletes && MayDeleteFrom(filter_.deletes->Get(), AsOrc(file), section)) {
      deletes.emplace(filter_.deletes->Get());
    }
    if (!deletes && filter_.writes == nullptr) return nullptr;

    auto rows = std::make_shared<Roaring64Map>();
    const Roaring64Map* same_as_ids = nullptr;
    BitmapFiller filler(*rows);
    filter_.bucket->ForEachRun(filter_.file, file, section, [&](const EventRun& run) {
      if (filter_.writes != nullptr && !filter_.writes->IsCommitted(run.current_write)) {
        return rows->addRange(run.first_position, run.first_position + run.count);
      }
      const Roaring64Map* ids = deletes ? deletes->Seek(run) : nullptr;
      if (ids == nullptr) return;
      if (run.count == file.sections()[section].rows && run.first_row_id == run.first_position) {
        same_as_ids = ids;
      } else {
        deletes->MarkPositions(run, filler);
      }
    });
    if (same_as_ids != nullptr) return {filter_.deletes, same_as_ids};
    filler.Flush();
    return rows->isEmpty() ? nullptr : rows;
  }

 private:
  RowFilter filter_;
};

class FileRowIds final : public RowIds {
 public:
  FileRowIds(std::shared_ptr<const BucketFiles> bucket, size_t file)
      : bucket_(std::move(bucket)), file_(file) {}

  RowFilter filter() const { return {bucket_, file_}; }

  std::vector<Run> InSection(const FileReader& file, size_t section) const override {
    std::vector<Run> runs;
    bucket_->ForEachRun(file_, file, section, [&](const EventRun& run) {
      runs.push_back(
          {run.first_position, run.count, {run.writer.write, run.writer.bucket, run.first_row_id}});
    });
    return runs;
  }

 private:
  std::shared_ptr<const BucketFiles> bucket_;
  size_t file_;
};

}  // namespace

DeleteEvents::DeleteEvents(std::vector<BucketFile> files, std::shared_ptr<const ValidIds> writes)
    : files_(std::move(files)), writes_(std::move(writes)) {}

struct DeleteEvents::Loaded {
  ByWriter events;
  Verdicts verdicts;  // on all the write ids in the files, which is all that a snapshot decides
};

const DeleteEvents::ByWriter& DeleteEvents::Get() const {
  static RecentCache<Loaded> cache(kMostCachedBytes);
  const std::scoped_lock lock(mutex_);
  if (loaded_) return loaded_->events;
  std::string key;
  for (const BucketFile& file : files_) key += IdentityOf(file);
  const auto holds = [&](const auto& verdict) {
    return writes_->IsCommitted(verdict.first) == verdict.second;
  };
  if (auto cached = cache.Find(key); cached && std::ranges::all_of(cached->verdicts, holds)) {
    loaded_ = std::move(cached);
    return loaded_->events;
  }
  loaded_ = Load();
  constexpr size_t kBytesPerEntry = 256;
  size_t bytes =
      key.size() + (1 + loaded_->events.size() + loaded_->verdicts.size()) * kBytesPerEntry;
  for (const auto& [writer, row_ids] : loaded_->events) bytes += row_ids.getSizeInBytes();
  cache.Put(std::move(key), loaded_, bytes);
  return loaded_->events;
}

std::shared_ptr<const DeleteEvents::Loaded> DeleteEvents::Load() const {
  auto loaded = std::make_shared<Loaded>();
  EventUnion all;
  std::mutex mutex;
  const auto read = [&](size_t index) {
    const std::shared_ptr<const OrcFile> reader = OpenBucketFile(files_[index]);
    ByWriter events;
    Verdicts verdicts;
    try {
      events = ReadDeletes(*reader, *writes_, verdicts);
    } catch (Error& error) {
      error.In("file " + files_[index].status.path);
      throw;
    }
    const std::scoped_lock lock(mutex);
    all.Add(std::move(events));
    loaded->verdicts.merge(verdicts);
  };
  if (!files_.empty()) ForEachRequest(files_[0].status.path, files_.size(), read, ProcessorCount());
  loaded->events = std::move(all).Finish();
  return loaded;
}

BucketFiles::BucketFiles(std::vector<BucketFile> files, std::optional<WriterKey> writer)
    : files_(std::move(files)), writer_(writer) {}

int64_t BucketFiles::FirstRowId(size_t file) const {
  const std::scoped_lock lock(mutex_);
  while (first_row_ids_.size() <= file) {
    const auto earlier = OpenBucketFile(files_[first_row_ids_.size() - 1]);
    int64_t next = first_row_ids_.back();
    for (const Section& section : earlier->sections()) next += section.rows.value_or(0);
    first_row_ids_.push_back(next);
  }
  return first_row_ids_[file];
}

void BucketFiles::ForEachRun(size_t file, const FileReader& reader, size_t section,
                             const std::function<void(const EventRun&)>& visit) const {
  if (!writer_) RefuseFileWithoutBucket(files_[file]);
  if (AsOrc(reader).IsAcid()) return ForEachEventRun(AsOrc(reader), section, visit);
  const Section& rows = reader.sections()[section];
  visit({.first_position = rows.first_row,
         .count = rows.rows.value_or(0),
         .writer = *writer_,
         .first_row_id = FirstRowId(file) + rows.first_row,
         .current_write = writer_->write});
}

std::shared_ptr<const DeletedRows> MakeDeletedRows(RowFilter filter) {
  return std::make_shared<HiddenRows>(std::move(filter));
}

std::shared_ptr<const RowIds> MakeRowIds(std::shared_ptr<const BucketFiles> bucket, size_t file) {
  return std::make_shared<FileRowIds>(std::move(bucket), file);
}

std::optional<RowFilter> FilterOf(const DeletedRows& rows) {
  const auto* hidden = dynamic_cast<const HiddenRows*>(&rows);
  return hidden != nullptr ? std::optional(hidden->filter()) : std::nullopt;
}

std::optional<RowFilter> FilterOf(const RowIds& ids) {
  const auto* own = dynamic_cast<const FileRowIds*>(&ids);
  return own != nullptr ? std::optional(own->filter()) : std::nullopt;
}

void RefuseFileWithoutBucket(const BucketFile& file) {
  throw Error(ErrorCode::kCorruptFile,
              "The name of {} gives no bucket number, so its rows cannot be identified",
              file.status.path);
}

}  // namespace skep::acid
