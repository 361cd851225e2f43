#include "tables/acid/compactor.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "formats/write_buffer.h"
#include "fs/local_file_system.h"
#include "tables/acid/event_writer.h"
#include "tables/column_adapter.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/write_memory.h"

namespace skep::acid {
namespace {

// Copies the live rows of one bucket's files, in the table's present columns, to one new file.
class BucketCopier {
 public:
  BucketCopier(const FileLayout& layout, const FormatOptions& output_options,
               std::function<Staging::NewFile()> create, const std::function<void()>& check)
      : layout_(layout),
        output_options_(output_options),
        create_(std::move(create)),
        check_(check) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const Field& column : layout.stored) types.push_back(PhysicalType(column.type));
    rows_.Initialize(duckdb::Allocator::DefaultAllocator(), types);
  }

  void Copy(const DataFile& data) {
    const auto file = OpenBucketFile(data.file, layout_.options);
    try {
      if (file->sections().empty()) return;
      std::vector<ColumnRequest> requests;
      columns_.clear();
      for (size_t i = 0; i < layout_.stored.size(); ++i) {
        if (const auto& found = columns_.emplace_back(FindInFile({}, i, {}, layout_, *file))) {
          requests.push_back({found->position, found->adapter.request_type()});
        }
      }
      for (size_t section = 0; section < file->sections().size(); ++section) {
        CopySection(*file->Read(section, requests), data.row_ids->InSection(*file, section),
                    data.deleted ? data.deleted->InSection(*file, section) : nullptr);
      }
    } catch (Error& error) {
      error.In("file " + data.file.status.path);
      throw;
    }
  }

  // Nullopt if no row was left.
  std::optional<StagedFile> Close() {
    if (!writer_) return std::nullopt;
    writer_->Close();
    return file_.staged;
  }

 private:
  void CopySection(BatchReader& reader, const std::vector<RowIds::Run>& runs,
                   const std::shared_ptr<const roaring::Roaring64Map>& deleted) {
    auto run = runs.begin();
    for (Batch batch = reader.Next(); batch.rows > 0; batch = reader.Next()) {
      check_();
      offsets_.clear();
      ids_.clear();
      for (uint32_t offset = 0; offset < batch.rows; ++offset) {
        const int64_t position = batch.first_row + offset;
        while (position >= run->first_position + run->count) ++run;
        if (deleted && deleted->contains(static_cast<uint64_t>(position))) continue;
        offsets_.push_back(offset);
        ids_.push_back(run->first);
        ids_.back().row += position - run->first_position;
      }
      if (ids_.empty()) continue;
      Decode(reader, {ids_.size() == batch.rows ? nullptr : offsets_.data(), ids_.size()});
      if (!writer_) {
        file_ = create_();
        writer_.emplace(std::move(file_.output), output_options_);
      }
      writer_->Write(ids_, &rows_);
    }
  }

  void Decode(BatchReader& reader, Selection rows) {
    rows_.Reset();
    size_t request = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::optional<FileColumn>& column = columns_[i];
      if (!column) {
        SetConstant(Value(), layout_.stored[i].type, rows.count, rows_.data[i]);
      } else if (column->adapter.IsIdentity()) {
        reader.Read(request++, rows, rows_.data[i]);
      } else {
        Vector stored(PhysicalType(column->adapter.request_type()));
        reader.Read(request++, rows, stored);
        column->adapter.Convert(stored, rows.count, rows_.data[i]);
      }
    }
    rows_.SetCardinalityUnsafe(rows.count);
  }

  const FileLayout& layout_;
  const FormatOptions& output_options_;
  std::function<Staging::NewFile()> create_;
  Staging::NewFile file_;
  const std::function<void()>& check_;
  std::vector<std::optional<FileColumn>> columns_;
  std::vector<uint32_t> offsets_;
  std::vector<RowId> ids_;
  DataChunk rows_;
  std::optional<EventWriter> writer_;
};

// The events take one write id of the range, as all who see the compaction see the whole range.
int64_t LastCommitted(const Folder& range, const ValidIds& writes) {
  int64_t write = range.last_write;
  while (write > range.first_write && !writes.IsCommitted(write)) --write;
  return write;
}

Folder DeleteDeltaOf(Folder output) {
  output.kind = Folder::Kind::kDeleteDelta;
  return output;
}

std::map<int32_t, std::vector<const DataFile*>> ByBucket(const PartitionFiles& files) {
  std::map<int32_t, std::vector<const DataFile*>> by_bucket;
  for (const DataFile& data : files.data) {
    if (!data.bucket) RefuseFileWithoutBucket(data.file);
    by_bucket[*data.bucket].push_back(&data);
  }
  for (const auto& [bucket, events] : files.deletes) by_bucket.try_emplace(bucket);
  return by_bucket;
}

}  // namespace

std::map<int32_t, int64_t> BytesByBucket(const Compaction& compaction) {
  const PartitionFiles files = ListFiles(compaction.plan.sources, compaction.writes);
  std::map<int32_t, int64_t> sizes;
  for (const auto& [bucket, sources] : ByBucket(files)) {
    int64_t& bytes = sizes[bucket];
    for (const DataFile* data : sources) bytes += data->file.status.size;
  }
  return sizes;
}

CompactedFiles CompactBuckets(const Compaction& compaction, std::optional<int32_t> only,
                              const Settings& settings, Staging& staging, const std::string& home,
                              const std::function<void()>& check) {
  const auto& [table, partition, plan, writes] = compaction;
  const FileLayout layout{.format = &OrcFormat(),
                          .options = FormatOptionsFor(table, &partition, settings),
                          .stored = table.storage.columns};
  FormatOptions output_options = layout.options;
  output_options.declared = table.storage.columns;
  const WriteMemory memory = WriteMemory::For(output_options.properties);
  output_options.properties[kWriteBufferBytes] = std::to_string(memory.bytes_per_file);

  const PartitionFiles files = ListFiles(plan.sources, writes);
  std::vector<std::pair<int32_t, std::vector<const DataFile*>>> buckets;
  for (auto& [bucket, sources] : ByBucket(files)) {
    if (only.value_or(bucket) == bucket) buckets.emplace_back(bucket, std::move(sources));
  }

  std::mutex mutex;
  CompactedFiles made;
  const auto add = [&](std::vector<StagedFile>& staged, StagedFile file) {
    const std::scoped_lock lock(mutex);
    staged.push_back(std::move(file));
  };
  const auto compact_bucket = [&](size_t index) {
    const DirectorySyncBatch unsynced;  // the commit syncs the names that the files end up with
    const auto& [bucket, sources] = buckets[index];
    const std::string path = JoinPath(FolderName(plan.output), BucketFileName(bucket));
    BucketCopier copier(layout, output_options, [&] { return staging.Create(home, path); }, check);
    for (const DataFile* data : sources) copier.Copy(*data);
    if (const std::optional<StagedFile> file = copier.Close()) add(made.rows, *file);

    const auto events = files.deletes.find(bucket);
    if (plan.output.kind == Folder::Kind::kBase || events == files.deletes.end()) return;
    DeleteEvents::ByWriter older = events->second->Get();
    std::erase_if(older,
                  [&](const auto& entry) { return entry.first.write >= plan.output.first_write; });
    if (older.empty()) return;
    add(made.deletes,
        WriteDeletes(older, bucket, LastCommitted(plan.output, writes), output_options, home,
                     DeleteDeltaOf(plan.output), staging, check));
  };
  ParallelFor(buckets.size(), compact_bucket, memory.threads);
  return made;
}

std::vector<NewFolder> FoldersOf(const Compaction& compaction, CompactedFiles files,
                                 Staging& staging) {
  const std::string& location = compaction.partition.storage.location;
  const Folder& output = compaction.plan.output;
  auto& [rows, deletes] = files;
  std::vector<NewFolder> folders;
  if (!rows.empty() || deletes.empty()) {
    folders.push_back(MakeFolder(location, output, std::move(rows), staging));
  }
  if (!deletes.empty()) {
    folders.push_back(MakeFolder(location, DeleteDeltaOf(output), std::move(deletes), staging));
  }
  return folders;
}

}  // namespace skep::acid
