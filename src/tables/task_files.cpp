#include "tables/task_files.h"

#include <mutex>

#include "catalog/embedded_catalog.h"
#include "common/error.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "tables/acid/event_writer.h"
#include "tables/delta/new_files.h"
#include "tables/hive/table_write.h"
#include "tables/row_matches.h"

namespace skep {
namespace {

class BorrowedWriter final : public ChunkWriter {
 public:
  explicit BorrowedWriter(ChunkWriter& writer) : writer_(writer) {}

  void Write(DataChunk& chunk) override { writer_.Write(chunk); }
  void Close() override {}

 private:
  ChunkWriter& writer_;
};

// With one writer for all threads, a router makes one file for each partition and bucket.
class OneWriterFiles : public TaskFiles, ChunkWriter {
 public:
  ChunkWriter& writer() final { return *this; }

 protected:
  void Open(std::unique_ptr<ChunkWriter> writer) { writer_ = std::move(writer); }
  void Close() final { writer_->Close(); }

 private:
  void Write(DataChunk& chunk) final {
    const std::scoped_lock lock(mutex_);
    writer_->Write(chunk);
  }

  std::mutex mutex_;
  std::unique_ptr<ChunkWriter> writer_;
};

// It writes as if to a new table of the same definition, in the attempt's folder.
class HiveFiles final : public OneWriterFiles {
 public:
  HiveFiles(const WriteOrder& order, size_t task, const Settings& settings)
      : order_(order),
        task_(static_cast<int32_t>(task)),
        folder_(NewAttemptFolder(order.folder, task)),
        write_(InFolder(order.table), TableWrite::Mode::kCreate, *no_catalog_, settings,
               TableWrite::StageOnly{EventFiles(), [](int32_t number, std::string_view extension) {
                                       return fmt::format("{}{}", number, extension);
                                     }}) {
    write_.FixPartitionValues(order.fixed_values);
    Open(write_.NewWriter());
  }

  TaskReport Finish(const std::function<void()>& check) override {
    Close();
    write_.Prepare(check);
    const DirectorySyncBatch unsynced;  // the commit syncs the names that the files end up with
    TaskReport report{.folder = folder_};
    for (size_t count = 0; const auto& [values, target] : write_.targets()) {
      auto& partition = report.hive.emplace_back(values, target.output.rows.value_or(0));
      for (const StagedFile& file : target.output.change.files) {
        const std::string path = KeepAt(file, fmt::format("{}/{}", folder_, count++));
        const size_t dot = std::min(file.name.find('.'), file.name.size());
        partition.files.push_back({path, NumberOf(std::stoi(file.name)), file.name.substr(dot)});
      }
    }
    return report;
  }

 private:
  Table InFolder(Table table) const {
    table.storage.location = folder_;
    return table;
  }

  int32_t NumberOf(int32_t bucket) const { return order_.HasBuckets() ? bucket : task_; }

  FileMaker EventFiles() const {
    if (!order_.events) return nullptr;
    return [this, id = *order_.events](std::unique_ptr<OutputFile> file,
                                       const FormatOptions& options, int32_t bucket) {
      return acid::NewInsertWriter(std::move(file), options,
                                   {id.write, acid::PackBucket(NumberOf(bucket), id.statement)});
    };
  }

  const WriteOrder& order_;
  int32_t task_;
  std::string folder_;
  std::unique_ptr<Catalog> no_catalog_ = MakeMemoryCatalog();
  TableWrite write_;
};

class DeltaFiles final : public OneWriterFiles {
 public:
  DeltaFiles(const WriteOrder::Delta& table, const std::string& folder, const Settings& settings)
      : revision_(std::make_shared<delta::TableVersion>(delta::TableVersion{
                      .root = folder,
                      .number = 0,
                      .protocol = table.protocol,
                      .metadata = table.metadata,
                      .schema = delta::ReadableSchema(table.protocol, table.metadata)}),
                  settings),
        files_(revision_, delta::NewFiles::Kind::kData) {
    Open(files_.NewWriter());
  }

  TaskReport Finish(const std::function<void()>& check) override {
    Close();
    return files_.Report(check);
  }

 private:
  delta::Revision revision_;
  delta::NewFiles files_;
};

// The new rows of an UPDATE, DELETE or MERGE go to files, and the old ones' identities to the
// report.
class ChangeFiles final : public OneWriterFiles {
 public:
  ChangeFiles(const WriteOrder& order, size_t width, std::unique_ptr<TaskFiles> new_rows)
      : new_rows_(std::move(new_rows)), matches_(width, order.table.partition_columns) {
    Open(matches_.NewWriter([this](RowAction) { return Borrow(new_rows_->writer()); }));
  }

  TaskReport Finish(const std::function<void()>& check) override {
    Close();
    TaskReport report = new_rows_->Finish(check);
    report.matches = matches_.Encode();
    return report;
  }

 private:
  std::unique_ptr<TaskFiles> new_rows_;
  RowMatches matches_;
};

}  // namespace

std::unique_ptr<TaskFiles> TaskFiles::Begin(const WriteOrder& order, size_t task,
                                            const Settings& settings) {
  if (order.events && task >= kMostWritingTasks) {
    throw Error(ErrorCode::kLimitExceeded,
                "At most {} tasks can write to the ACID table {} at once", kMostWritingTasks,
                order.table.QualifiedName())
        .Remedy("Give the rows fewer partitions, as with coalesce.");
  }
  std::unique_ptr<TaskFiles> files;
  if (order.delta) {
    files =
        std::make_unique<DeltaFiles>(*order.delta, NewAttemptFolder(order.folder, task), settings);
  } else {
    files = std::make_unique<HiveFiles>(order, task, settings);
  }
  if (!order.new_row_width) return files;
  return std::make_unique<ChangeFiles>(order, *order.new_row_width, std::move(files));
}

std::string NewAttemptFolder(const std::string& folder, size_t task) {
  return fmt::format("{}/{}-{}", folder, task, RandomName());
}

std::string KeepAt(const StagedFile& file, const std::string& path) {
  const std::string& kept = file.pending ? file.path : path;
  PublishNew(file, kept);
  return kept;
}

std::unique_ptr<ChunkWriter> Borrow(ChunkWriter& writer) {
  return std::make_unique<BorrowedWriter>(writer);
}

}  // namespace skep
