#include "interchange/batch_snapshot.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "common/error.h"
#include "interchange/array_reader.h"
#include "vector/physical.h"

namespace skep {
namespace {

constexpr int64_t kSectionRows = 32 * kBatchRows;

// All batches, as if they were one file.
class BatchFile final : public FileReader {
 public:
  BatchFile(Schema schema, ArrowBatches batches)
      : schema_(std::move(schema)), batches_(std::move(batches)) {
    for (const auto& batch : batches_) {
      ends_.push_back(rows_ += batch->num_rows());
      bytes_ += arrow::util::TotalBufferSize(*batch);
    }
    for (int64_t first = 0; first < rows_; first += kSectionRows) {
      const int64_t rows = std::min(kSectionRows, rows_ - first);
      sections_.push_back({.first_row = first, .rows = rows, .bytes = bytes_ / rows_ * rows});
    }
  }

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }

  const Schema& schema() const override { return schema_; }
  bool MatchesByPosition() const override { return true; }
  const std::vector<Section>& sections() const override { return sections_; }
  ColumnStatistics Statistics(size_t /*section*/, size_t /*column*/) const override { return {}; }
  std::unique_ptr<BatchReader> Read(size_t section,
                                    std::vector<ColumnRequest> requests) const override {
    return std::make_unique<Rows>(*this, sections_[section], std::move(requests));
  }

 private:
  class Rows final : public BatchReader {
   public:
    Rows(const BatchFile& file, const Section& section, std::vector<ColumnRequest> requests)
        : file_(file),
          requests_(std::move(requests)),
          next_(section.first_row),
          end_(next_ + section.rows.value_or(0)) {}

    Batch Next() override {
      if (next_ == end_) return {};
      const auto batch_end = std::ranges::upper_bound(file_.ends_, next_);
      batch_ = file_.batches_[batch_end - file_.ends_.begin()].get();
      first_in_batch_ = next_ - (*batch_end - batch_->num_rows());
      const int64_t count = std::min({end_, *batch_end, next_ + int64_t{kBatchRows}}) - next_;
      return {std::exchange(next_, next_ + count), static_cast<size_t>(count)};
    }

    void Read(size_t request, Selection rows, Vector& out) override {
      const ColumnRequest& wanted = requests_[request];
      try {
        ReadArray(batch_->column_data()[wanted.column], wanted.type, first_in_batch_, rows, out);
      } catch (Error& error) {
        error.In("column " + file_.schema_[wanted.column].name);
        throw;
      }
    }

   private:
    const BatchFile& file_;
    std::vector<ColumnRequest> requests_;
    int64_t next_;
    int64_t end_;
    const arrow::RecordBatch* batch_ = nullptr;
    int64_t first_in_batch_ = 0;
  };

  Schema schema_;
  ArrowBatches batches_;
  std::vector<int64_t> ends_;  // the rows up to the end of each batch
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::vector<Section> sections_;
};

// It is also the format of its one split, whose file is never opened.
class BatchSnapshot final : public Snapshot, FileFormat {
 public:
  explicit BatchSnapshot(std::shared_ptr<const BatchFile> file)
      : file_(std::move(file)),
        split_{.file = {.path = "(Arrow data)", .size = file_->bytes()},
               .layout = std::make_shared<FileLayout>(
                   FileLayout{.format = this, .stored = file_->schema()}),
               .partition_values = std::make_shared<Row>(),
               .rows = file_->rows()} {}

  const Schema& schema() const override { return file_->schema(); }
  const std::vector<size_t>& partition_columns() const override { return no_columns_; }
  std::vector<Split> Splits(const ScanFilter& /*filter*/) const override { return {split_}; }

 private:
  std::shared_ptr<const FileReader> Open(std::shared_ptr<const InputFile> /*file*/,
                                         const FormatOptions& /*options*/) const override {
    return file_;
  }

  std::unique_ptr<ChunkWriter> Create(std::unique_ptr<OutputFile> /*file*/,
                                      const FormatOptions& /*options*/) const override {
    throw Error(ErrorCode::kReadOnly, "Arrow data cannot be changed");
  }

  std::shared_ptr<const BatchFile> file_;
  Split split_;
  std::vector<size_t> no_columns_;
};

}  // namespace

std::shared_ptr<const Snapshot> SnapshotOfBatches(Schema schema, ArrowBatches batches) {
  return std::make_shared<BatchSnapshot>(
      std::make_shared<BatchFile>(std::move(schema), std::move(batches)));
}

}  // namespace skep
