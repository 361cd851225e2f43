#include "tables/delta/checkpoint.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/delta/checkpoint_columns.h"
#include "types/value_text.h"

namespace skep::delta {
namespace {

// Most checkpoints are one row group, so threads share one, if each gets at least this many rows.
constexpr int64_t kMinRowsPerThread = 32'768;

template <typename Body>
void InFile(std::string_view path, const Body& body) {
  try {
    body();
  } catch (Error& error) {
    error.In(fmt::format("Delta checkpoint {}", path));
    throw;
  }
}

std::shared_ptr<const FileReader> OpenParquet(std::string_view path, const FormatOptions& options) {
  return ParquetFormat().Open(FileSystem::For(path).Open(path), options);
}

// Tells the Parquet reader which of the parsed bounds are instants.
Schema DeclaredBounds(std::span<const SkippingColumn> columns) {
  if (columns.empty()) return {};
  Schema fields;
  for (const SkippingColumn& column : columns) fields.push_back(column.stored);
  const Type bounds = Type::Struct(std::move(fields));
  const Type parsed = Type::Struct({{"minValues", bounds}, {"maxValues", bounds}});
  return {{"add", Type::Struct({{"stats_parsed", parsed}})}};
}

bool IsBytes(const Type& type) { return type.IsText() || type.Is(TypeKind::kBinary); }

// Narrows the rows of a section down to the files that a scan needs, a few fields at a time.
class AddReader {
 public:
  AddReader(const FileReader& file, size_t section, const FileSelector& selector,
            const std::unordered_set<std::string>& superseded)
      : schema_(file.schema()),
        selector_(selector),
        superseded_(superseded),
        partitions_(selector) {
    for (const CheckpointColumn* text : {&path_, &json_, &vector_type_, &vector_path_}) {
      text->Require(IsBytes(text->type()));
    }
    const Type& map = partition_.type();
    partition_.Require(map.Is(TypeKind::kMap) && IsBytes(map.child(0)) && IsBytes(map.child(1)));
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
      if (partitioned && !partition_.IsNull(i)) SetPartition(partition_.vector(), i);
      const std::shared_ptr<const Row>& partition = partitions_.Select();
      candidates_[rows_[i]].partition = &partition;
      if (partition) rows_[kept++] = rows_[i];
    }
    rows_.resize(kept);
  }

  void SetPartition(const Vector& maps, size_t row) {
    const auto& texts = duckdb::StructVector::GetEntries(duckdb::ListVector::GetChild(maps));
    const auto [offset, length] = duckdb::FlatVector::GetData<duckdb::list_entry_t>(maps)[row];
    for (idx_t entry = offset; entry < offset + length; ++entry) {
      partitions_.Set(TextAt(texts[0], entry), TextAt(texts[1], entry));
    }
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
    for (CheckpointColumn* column : {&path_, &modified_, &vector_type_, &vector_path_,
                                     &vector_offset_, &vector_size_, &vector_cardinality_}) {
      column->Read(*reader_, Selected());
    }
    for (size_t i = 0; i < rows_.size(); ++i) {
      const Candidate& candidate = candidates_[rows_[i]];
      // Some writers fill the rows of other actions with an `add` whose fields are all NULL.
      if (path_.IsNull(i) && candidate.size == 0) continue;
      FileAction file{.size = candidate.size, .modified_millis = modified_.Count(i).value_or(0)};
      // Some writers give a file without a deletion vector one whose fields are empty.
      if (!vector_type_.Text(i).empty()) {
        file.deletion_vector = {std::string(vector_type_.Text(i)),
                                std::string(vector_path_.Text(i)), vector_offset_.Count(i),
                                vector_size_.Count(i).value_or(0),
                                vector_cardinality_.Count(i).value_or(0)};
      }
      std::string path = ResolveUri(selector_.table().root, path_.Text(i));
      if (!superseded_.empty() && superseded_.contains(ReplayKey(path, file.deletion_vector)))
        continue;
      splits.push_back(
          selector_.MakeSplit(std::move(path), file, *candidate.partition, candidate.records));
    }
  }

  const Schema& schema_;
  const FileSelector& selector_;
  const std::unordered_set<std::string>& superseded_;
  PartitionCache partitions_;
  std::vector<ColumnRequest> requests_;
  CheckpointColumn size_ = Column({"add", "size"});
  CheckpointColumn partition_ = Column({"add", "partitionValues"});
  CheckpointColumn json_ = Column({"add", "stats"});
  CheckpointColumn records_ = Column({"add", "stats_parsed", "numRecords"});
  CheckpointColumn path_ = Column({"add", "path"});
  CheckpointColumn modified_ = Column({"add", "modificationTime"});
  CheckpointColumn vector_type_ = Column({"add", "deletionVector", "storageType"});
  CheckpointColumn vector_path_ = Column({"add", "deletionVector", "pathOrInlineDv"});
  CheckpointColumn vector_offset_ = Column({"add", "deletionVector", "offset"});
  CheckpointColumn vector_size_ = Column({"add", "deletionVector", "sizeInBytes"});
  CheckpointColumn vector_cardinality_ = Column({"add", "deletionVector", "cardinality"});
  std::vector<ParsedColumn> parsed_;
  std::unique_ptr<BatchReader> reader_;
  std::vector<uint32_t> rows_;
  std::vector<Candidate> candidates_ = std::vector<Candidate>(kBatchRows);
  LoggedStatistics statistics_;
};

// Appends an action of a checkpoint as the line that a commit would have for it.
void AppendAction(std::string_view kind, const Value& action, const Type& type,
                  std::string& lines) {
  lines += fmt::format("{{\"{}\":", kind);
  AppendJson(action, type, TimeZone(), lines);
  lines += "}\n";
}

// Finds the actions of one kind by a field that each of them has, and reads only those rows.
void AppendActions(const FileReader& file, std::string_view kind, std::string_view key_field,
                   bool at_most_one, std::string& lines) {
  std::vector<ColumnRequest> requests;
  CheckpointColumn key(file.schema(), {kind, key_field}, requests);
  CheckpointColumn action(file.schema(), {kind}, requests);
  for (size_t section = 0; key.exists() && section < file.sections().size(); ++section) {
    const std::unique_ptr<BatchReader> reader = file.Read(section, requests);
    for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
      key.Read(*reader, {.count = batch.rows});
      std::vector<uint32_t> rows;
      const duckdb::ValidityMask& present = duckdb::FlatVector::Validity(key.vector());
      for (uint32_t row = 0; row < batch.rows; ++row) {
        if (present.RowIsValid(row)) rows.push_back(row);
      }
      if (rows.empty()) continue;
      action.Read(*reader, {rows.data(), rows.size()});
      for (size_t i = 0; i < rows.size(); ++i)
        AppendAction(kind, action.ValueAt(i), action.type(), lines);
      if (at_most_one) return;
    }
  }
}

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

Actions ReadCheckpointHead(std::string_view path) {
  Actions head;
  InFile(path, [&] {
    const auto file = OpenParquet(path, {});
    std::string lines;
    AppendActions(*file, "protocol", "minReaderVersion", true, lines);
    AppendActions(*file, "metaData", "schemaString", true, lines);
    AppendActions(*file, "sidecar", "path", false, lines);
    ParseActions(std::move(lines), head);
  });
  return head;
}

std::vector<std::vector<Split>> SelectFromCheckpoint(
    std::span<const std::string> paths, const FileSelector& selector,
    const std::unordered_set<std::string>& superseded, size_t threads) {
  const size_t threads_per_file = std::max<size_t>(1, threads / std::max<size_t>(1, paths.size()));
  std::vector<std::vector<std::vector<Split>>> by_file(paths.size());
  FormatOptions options = selector.table().layout->options;
  options.declared = DeclaredBounds(selector.skipping());
  const auto select_from = [&](size_t index) {
    const auto file = OpenParquet(paths[index], options);
    const std::vector<Task> tasks = DivideFile(*file, threads_per_file);
    by_file[index].resize(tasks.size());
    const auto run = [&](size_t task) {
      AddReader(*file, tasks[task].section, selector, superseded)
          .Select(tasks[task].first_row, tasks[task].end_row, by_file[index][task]);
    };
    ParallelFor(tasks.size(), run, threads_per_file);
  };
  ParallelFor(
      paths.size(), [&](size_t index) { InFile(paths[index], [&] { select_from(index); }); },
      threads);
  std::vector<std::vector<Split>> pieces;
  for (auto& file : by_file) std::ranges::move(file, std::back_inserter(pieces));
  return pieces;
}

}  // namespace skep::delta
