#include "tables/delta/checkpoint.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/delta/checkpoint_columns.h"
#include "tables/delta/file_selector.h"

namespace skep::delta {
namespace {

// Most checkpoints are one row group, so threads share one, if each gets at least this many rows.
constexpr int64_t kMinRowsPerThread = 32'768;

// Narrows the rows of a section down to the files that a scan needs, a few fields at a time.
class AddReader {
 public:
  AddReader(const FileReader& file, size_t section, const FileSelector& selector)
      : schema_(file.schema()),
        selector_(selector),
        superseded_(selector.table().version->replay.superseded),
        partitions_(selector) {
    for (const CheckpointColumn* text : {&path_, &json_}) text->RequireText();
    partition_.RequireTextMap();
    for (const SkippingColumn& column : selector.skipping()) {
      const std::string_view name = column.stored.name;
      parsed_.push_back({Column({"add", "stats_parsed", "minValues", name}),
                         Column({"add", "stats_parsed", "maxValues", name}),
                         Column({"add", "stats_parsed", "nullCount", name})});
    }
    if (!FindField(schema_, "add")) return;
    if (!path_.exists() || !size_.exists()) {
      throw Error(ErrorCode::kCorruptFile, "The field add.path or add.size is missing");
    }
    reader_ = file.Read(section, requests_);
  }

  // Reads the batches that start in [first_row, end_row).
  void Select(int64_t first_row, int64_t end_row, std::vector<Split>& splits) {
    if (!reader_) return;
    for (Batch batch = reader_->Next(); batch.rows > 0 && batch.first_row < end_row;
         batch = reader_->Next()) {
      if (batch.first_row < first_row) continue;
      SelectByPartition(batch.rows);
      if (!rows_.empty()) SelectByStatistics();
      if (!rows_.empty()) MakeSplits(splits);
    }
  }

 private:
  struct ParsedColumn {
    CheckpointColumn min;
    CheckpointColumn max;
    CheckpointColumn nulls;
  };

  // What is known of a row of the batch.
  struct Candidate {
    const std::shared_ptr<const Row>* partition = nullptr;
    int64_t size = 0;
    std::optional<int64_t> records;
  };

  CheckpointColumn Column(FieldPath path) { return {schema_, path, requests_}; }
  Selection Selected() const { return {rows_.data(), rows_.size()}; }

  void SelectByPartition(size_t count) {
    size_.Read(*reader_, {.count = count});
    rows_.clear();
    for (uint32_t row = 0; row < count; ++row) {
      if (!size_.HasAction(row)) continue;
      rows_.push_back(row);
      candidates_[row].size = size_.Count(row).value_or(0);
    }
    if (rows_.empty()) return;
    const bool partitioned = !selector_.table().schema.partition_columns.empty();
    if (partitioned) partition_.Read(*reader_, Selected());
    size_t kept = 0;
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (partitioned) {
        partition_.ForEachEntry(i, [&](auto name, auto text) { partitions_.Set(name, text); });
      }
      const std::shared_ptr<const Row>& partition = partitions_.Select();
      candidates_[rows_[i]].partition = &partition;
      if (partition) rows_[kept++] = rows_[i];
    }
    rows_.resize(kept);
  }

  // A writer may give a file's statistics as JSON, parsed, or both.
  void SelectByStatistics() {
    const std::span<const SkippingColumn> skipping = selector_.skipping();
    records_.Read(*reader_, Selected());
    bool all_parsed = true;
    for (size_t i = 0; i < rows_.size(); ++i) all_parsed = all_parsed && !records_.IsNull(i);
    if (!all_parsed) json_.Read(*reader_, Selected());
    for (ParsedColumn& column : parsed_) {
      for (CheckpointColumn* part : {&column.min, &column.max, &column.nulls}) {
        part->Read(*reader_, Selected());
      }
    }
    size_t kept = 0;
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (records_.IsNull(i)) {
        ParseStatistics(json_.Text(i), skipping, statistics_);
      } else {
        TakeParsed(i);
      }
      candidates_[rows_[i]].records = statistics_.records;
      if (MayMatch(statistics_, skipping)) rows_[kept++] = rows_[i];
    }
    rows_.resize(kept);
  }

  void TakeParsed(size_t row) {
    statistics_.records = records_.Count(row);
    statistics_.columns.resize(parsed_.size());
    for (size_t i = 0; i < parsed_.size(); ++i) {
      const Type& type = selector_.skipping()[i].stored.type;
      // The checkpoint may be from before the column's type was widened.
      const auto bound = [&](CheckpointColumn& column) {
        const bool same = column.type() == type || (column.type().IsInteger() && type.IsInteger());
        return same ? column.ValueAt(row) : Value();
      };
      statistics_.columns[i] = {bound(parsed_[i].min), bound(parsed_[i].max),
                                parsed_[i].nulls.Count(row)};
    }
  }

  void MakeSplits(std::vector<Split>& splits) {
    path_.Read(*reader_, Selected());
    modified_.Read(*reader_, Selected());
    vector_.Read(*reader_, Selected());
    for (size_t i = 0; i < rows_.size(); ++i) {
      const Candidate& candidate = candidates_[rows_[i]];
      // Some writers fill the rows of other actions with an `add` whose fields are all NULL.
      if (path_.IsNull(i) && candidate.size == 0) continue;
      const FileAction file{.path = ResolveUri(selector_.table().version->root, path_.Text(i)),
                            .size = candidate.size,
                            .modified_millis = modified_.Count(i).value_or(0),
                            .deletion_vector = vector_.At(i)};
      if (!superseded_.empty() && superseded_.contains(&file)) continue;
      splits.push_back(selector_.MakeSplit(file, *candidate.partition, candidate.records));
    }
  }

  const Schema& schema_;
  const FileSelector& selector_;
  const LogicalFiles& superseded_;
  PartitionCache partitions_;
  std::vector<ColumnRequest> requests_;
  CheckpointColumn size_ = Column({"add", "size"});
  CheckpointColumn partition_ = Column({"add", "partitionValues"});
  CheckpointColumn json_ = Column({"add", "stats"});
  CheckpointColumn records_ = Column({"add", "stats_parsed", "numRecords"});
  CheckpointColumn path_ = Column({"add", "path"});
  CheckpointColumn modified_ = Column({"add", "modificationTime"});
  DeletionVectorColumns vector_{schema_, "add", requests_};
  std::vector<ParsedColumn> parsed_;
  std::unique_ptr<BatchReader> reader_;
  std::vector<uint32_t> rows_;
  std::vector<Candidate> candidates_ = std::vector<Candidate>(kBatchRows);
  LoggedStatistics statistics_;
};

// Rows of one section of a checkpoint's file.
struct Task {
  size_t section = 0;
  int64_t first_row = 0;
  int64_t end_row = 0;
};

std::vector<Task> DivideFile(const FileReader& file, size_t threads) {
  std::vector<Task> tasks;
  int64_t total = 0;
  for (const Section& section : file.sections()) total += section.rows.value_or(0);
  const int64_t share = std::max(kMinRowsPerThread, total / static_cast<int64_t>(threads) + 1);
  for (size_t i = 0; i < file.sections().size(); ++i) {
    const Section& section = file.sections()[i];
    const int64_t end = section.first_row + section.rows.value_or(0);
    for (int64_t row = section.first_row; row < end; row += share)
      tasks.push_back({i, row, row + share});
  }
  return tasks;
}

}  // namespace

std::vector<Split> CheckpointFile::Select(const FileSelector& selector, size_t threads) const {
  Schema bounded;
  for (const SkippingColumn& column : selector.skipping()) bounded.push_back(column.stored);
  std::vector<std::vector<Split>> pieces;
  Reading(std::move(bounded), [&](const FileReader& file) {
    const std::vector<Task> tasks = DivideFile(file, threads);
    pieces.resize(tasks.size());
    const auto run = [&](size_t task) {
      AddReader(file, tasks[task].section, selector)
          .Select(tasks[task].first_row, tasks[task].end_row, pieces[task]);
    };
    ParallelFor(tasks.size(), run, threads);
  });
  return Concatenate(std::move(pieces));
}

}  // namespace skep::delta
