#include "tables/acid/deleted_rows.h"

#include <algorithm>
#include <limits>
#include <roaring/roaring64map.hh>

#include "common/error.h"

namespace skep::acid {
namespace {

using orc_format::OrcFile;
using roaring::Roaring64Map;

void AddDeletes(const OrcFile& file, const ValidIds& writes, DeleteEvents::ByWriter& events) {
  if (!file.IsAcid() && !file.sections().empty()) {
    throw Error(ErrorCode::kCorruptFile, "A file in a delete delta holds no ACID events");
  }
  // Events are sorted by writer, so most runs have the writer of the one before.
  auto writer = events.end();
  for (size_t section = 0; section < file.sections().size(); ++section) {
    ForEachEventRun(file, section, [&](const EventRun& run) {
      if (!writes.IsCommitted(run.current_write)) return;
      if (writer == events.end() || writer->first != run.writer) {
        writer = events.try_emplace(run.writer).first;
      }
      for (int64_t i = 0; i < run.count; ++i) writer->second.push_back(run.first_row_id + i);
    });
  }
}

// Adds the positions of the run's deleted rows.
void MarkDeleted(const DeleteEvents::ByWriter& events, const EventRun& run, Roaring64Map& rows) {
  const auto writer = events.find(run.writer);
  if (writer == events.end()) return;
  const std::vector<int64_t>& row_ids = writer->second;
  std::vector<uint64_t> positions;
  for (auto id = std::ranges::lower_bound(row_ids, run.first_row_id);
       id != row_ids.end() && *id - run.first_row_id < run.count; ++id) {
    positions.push_back(run.first_position + (*id - run.first_row_id));
  }
  rows.addMany(positions.size(), positions.data());
}

// Whether the statistics allow that some event deletes a row of the section.
bool MayDeleteFrom(const DeleteEvents::ByWriter& events, const OrcFile& file, size_t section) {
  const ColumnStatistics writes =
      file.Events().Statistics(section, orc_format::kOriginalTransaction);
  if (!writes.min || !writes.max) return !events.empty();
  const auto first =
      events.lower_bound({writes.min->integer(), std::numeric_limits<int32_t>::min()});
  return first != events.end() && first->first.write <= writes.max->integer();
}

class HiddenRows final : public DeletedRows {
 public:
  explicit HiddenRows(RowFilter filter) : filter_(std::move(filter)) {}

  std::shared_ptr<const Roaring64Map> InSection(const FileReader& file,
                                                size_t section) const override {
    auto rows = std::make_shared<Roaring64Map>();
    const auto* orc = dynamic_cast<const OrcFile*>(&file);
    if (orc == nullptr)
      throw Error(ErrorCode::kInternal, "An ACID table has a file that is not ORC");
    if (orc->IsAcid()) {
      MarkEvents(*orc, section, *rows);
    } else if (filter_.deletes != nullptr) {
      MarkPlainRows(file.sections()[section], *rows);
    }
    return rows->isEmpty() ? nullptr : rows;
  }

 private:
  void MarkEvents(const OrcFile& file, size_t section, Roaring64Map& rows) const {
    const DeleteEvents::ByWriter* deletes = filter_.deletes ? &filter_.deletes->Get() : nullptr;
    if (deletes != nullptr && !MayDeleteFrom(*deletes, file, section)) deletes = nullptr;
    if (deletes == nullptr && filter_.writes == nullptr) return;
    ForEachEventRun(file, section, [&](const EventRun& run) {
      if (filter_.writes != nullptr && !filter_.writes->IsCommitted(run.current_write)) {
        rows.addRange(run.first_position, run.first_position + run.count);
      } else if (deletes != nullptr) {
        MarkDeleted(*deletes, run, rows);
      }
    });
  }

  void MarkPlainRows(const Section& section, Roaring64Map& rows) const {
    const DeleteEvents::ByWriter& deletes = filter_.deletes->Get();
    const BucketFiles& bucket = *filter_.bucket;
    if (!deletes.contains(bucket.writer())) return;
    MarkDeleted(deletes,
                {.first_position = section.first_row,
                 .count = section.rows.value_or(0),
                 .writer = bucket.writer(),
                 .first_row_id = bucket.FirstRowId(filter_.file) + section.first_row},
                rows);
  }

  RowFilter filter_;
};

}  // namespace

DeleteEvents::DeleteEvents(std::vector<BucketFile> files, std::shared_ptr<const ValidIds> writes)
    : files_(std::move(files)), writes_(std::move(writes)) {}

const DeleteEvents::ByWriter& DeleteEvents::Get() const {
  const std::scoped_lock lock(mutex_);
  if (!events_) events_ = Load();
  return *events_;
}

DeleteEvents::ByWriter DeleteEvents::Load() const {
  ByWriter events;
  for (const BucketFile& file : files_) {
    const std::shared_ptr<const OrcFile> reader = OpenBucketFile(file);
    try {
      AddDeletes(*reader, *writes_, events);
    } catch (Error& error) {
      error.In("file " + file.status.path);
      throw;
    }
  }
  for (auto& [writer, row_ids] : events) {
    // A merge sort, which is quick on the few sorted runs that the files give.
    if (!std::ranges::is_sorted(row_ids)) std::ranges::stable_sort(row_ids);
  }
  return events;
}

BucketFiles::BucketFiles(std::vector<BucketFile> files, WriterKey writer)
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

std::shared_ptr<const DeletedRows> MakeDeletedRows(RowFilter filter) {
  return std::make_shared<HiddenRows>(std::move(filter));
}

}  // namespace skep::acid
