#include "formats/parquet/file_reader.h"

#include <algorithm>

#include "formats/parquet/column_reader.h"
#include "formats/parquet/page_ranges.h"
#include "formats/parquet/row_pruning.h"
#include "formats/parquet/statistics.h"

namespace skep::parquet_format {
namespace {

// Writers make row groups of millions of rows, too few to keep every thread busy to the end.
constexpr int64_t kSectionRows = 480'000;
constexpr int64_t kLeastRowsToCut = 300'000;
constexpr int64_t kMaxSectionsPerRowGroup = 256;
// Where most writers end their pages.
constexpr int64_t kPageRows = 20'000;

class ParquetBatchReader final : public BatchReader {
 public:
  ParquetBatchReader(const RowGroupSource& source, const std::vector<SchemaNode>& columns,
                     std::vector<ColumnRequest> requests, std::vector<RowRange> rows,
                     int64_t row_group_start, FetchedBytes held)
      : held_(std::move(held)),
        source_(source),
        columns_(columns),
        requests_(std::move(requests)),
        readers_(requests_.size()),
        rows_(std::move(rows)),
        row_group_start_(row_group_start) {}

  Batch Next() override {
    if (next_range_ == rows_.size()) return {};
    RowRange& range = rows_[next_range_];
    const int64_t count = std::min<int64_t>(range.end - range.begin, kBatchRows);
    batch_start_ = range.begin;
    range.begin += count;
    if (range.begin == range.end) ++next_range_;
    return {row_group_start_ + batch_start_, static_cast<size_t>(count)};
  }

  void Read(size_t request, Selection rows, Vector& out) override {
    const SchemaNode& column = columns_[requests_[request].column];
    try {
      std::unique_ptr<ColumnReader>& reader = readers_[request];
      if (reader == nullptr) reader = MakeColumnReader(column, requests_[request].type, source_);
      reader->Read(batch_start_, rows, out);
    } catch (Error& error) {
      error.In("column " + column.field.name);
      throw;
    }
  }

  bool ReadsColumnsApart() const override { return true; }

 private:
  FetchedBytes held_;
  RowGroupSource source_;
  const std::vector<SchemaNode>& columns_;
  std::vector<ColumnRequest> requests_;
  std::vector<std::unique_ptr<ColumnReader>> readers_;
  std::vector<RowRange> rows_;  // still to come, from `next_range_` on
  size_t next_range_ = 0;
  int64_t row_group_start_;
  int64_t batch_start_ = 0;
};

class ParquetReader final : public FileReader {
 public:
  ParquetReader(std::shared_ptr<const InputFile> file, const FormatOptions& options,
                const Settings& settings)
      : footer_(std::move(file)),
        by_position_(settings.GetBool("parquet.column.index.access", false)),
        verify_checksums_(settings.GetBool("parquet.page.verify-checksum.enabled", true)),
        columns_(ConvertSchema(
            footer_.schema(), options.declared, by_position_,
            TimeRules(footer_.created_by(), footer_.key_values(), settings, options.zone))) {
    schema_.reserve(columns_.size());
    for (const SchemaNode& column : columns_) schema_.push_back(column.field);
    int64_t first_row = 0;
    for (size_t i = 0; i < footer_.row_groups().size(); ++i) {
      AddSections(i, first_row);
      first_row += footer_.row_groups()[i].rows;
    }
  }

  const Schema& schema() const override { return schema_; }
  bool MatchesByPosition() const override { return by_position_; }
  const std::vector<Section>& sections() const override { return sections_; }

  ColumnStatistics Statistics(size_t section, size_t column) const override {
    if (columns_[column].kind != SchemaNode::Kind::kLeaf) return {};
    return ChunkStatistics(footer_, places_[section].row_group, columns_[column]);
  }

  std::unique_ptr<BatchReader> Read(size_t section,
                                    std::vector<ColumnRequest> requests) const override {
    const Place& place = places_[section];
    FetchedBytes held;
    std::vector<RowRange> rows = ChooseRows(place, requests, held);
    return std::make_unique<ParquetBatchReader>(
        RowGroupSource{footer_, place.row_group, dictionaries_, verify_checksums_}, columns_,
        std::move(requests), std::move(rows), sections_[section].first_row - place.rows.begin,
        std::move(held));
  }

  void Prefetch(size_t section, std::span<const ColumnRequest> requests,
                FetchedBytes& held) const override {
    ChooseRows(places_[section], requests, held);
  }

 private:
  struct Place {
    size_t row_group;
    RowRange rows;
  };

  // The rows that the predicates may allow. Of a remote file, it starts to fetch their pages.
  std::vector<RowRange> ChooseRows(const Place& place, std::span<const ColumnRequest> requests,
                                   FetchedBytes& held) const {
    const InputFile& file = footer_.file();
    std::vector<ColumnChunk> chunks;
    if (file.IsRemote()) {
      chunks = DecodedChunks(footer_, place.row_group, columns_, requests);
      file.Fetch(IndexRanges(chunks), held);
    }
    std::vector<RowRange> rows = {place.rows};
    for (const ColumnRequest& request : requests) {
      const SchemaNode& column = columns_[request.column];
      if (column.kind == SchemaNode::Kind::kLeaf) {
        PruneRows(footer_, place.row_group, column, request.predicate, rows);
      }
    }
    if (file.IsRemote()) {
      const bool is_unpruned =
          rows.size() == 1 && rows[0].begin == place.rows.begin && rows[0].end == place.rows.end;
      file.Fetch(PageRanges(chunks, rows, /*with_neighbours=*/is_unpruned), held);
    }
    return rows;
  }

  // Whether every leaf can find a row's page without decoding the pages before it.
  bool CanSeek(const std::vector<SchemaNode>& nodes, size_t row_group) const {
    return std::ranges::all_of(nodes, [&](const SchemaNode& node) {
      if (node.kind != SchemaNode::Kind::kLeaf) return CanSeek(node.children, row_group);
      return node.nesting.repetition == 0 || footer_.Chunk(row_group, node.column).offset_index;
    });
  }

  void AddSections(size_t row_group, int64_t first_row) {
    const auto [rows, bytes] = footer_.row_groups()[row_group];
    const bool is_cut = rows >= kLeastRowsToCut && CanSeek(columns_, row_group);
    const int64_t parts =
        is_cut ? std::clamp<int64_t>(1 + (rows / kSectionRows), 2, kMaxSectionsPerRowGroup) : 1;
    const int64_t step = is_cut ? (1 + ((rows - 1) / parts / kPageRows)) * kPageRows : rows;
    for (int64_t begin = 0; begin < rows;) {
      const int64_t count = std::min(step, rows - begin);
      places_.push_back({row_group, {begin, begin + count}});
      sections_.push_back(
          {first_row + begin, count, static_cast<int64_t>(Int128{bytes} * count / rows)});
      begin += count;
    }
  }

  Footer footer_;
  bool by_position_;
  bool verify_checksums_;
  std::vector<SchemaNode> columns_;
  Schema schema_;
  std::vector<Section> sections_;
  std::vector<Place> places_;  // of each section
  mutable DictionaryCache dictionaries_;
};

}  // namespace

std::shared_ptr<const FileReader> OpenFile(std::shared_ptr<const InputFile> file,
                                           const FormatOptions& options, const Settings& settings) {
  return std::make_shared<const ParquetReader>(std::move(file), options, settings);
}

}  // namespace skep::parquet_format
