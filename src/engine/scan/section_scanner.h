#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "engine/scan/column_taker.h"
#include "engine/scan/row_filter.h"
#include "engine/scan/section_queue.h"
#include "tables/live_rows.h"

namespace skep {

// One thread of a scan. In each batch it drops deleted rows, decodes the filtered columns one by
// one for the rows that are left, and only then decodes the other columns.
class SectionScanner {
 public:
  // Both `tests`, which must outlive it, and `outputs` refer to positions in the queue's columns.
  // With a `taker`, the outputs go there.
  SectionScanner(duckdb::ClientContext& context, TableSource& table, SectionQueue& queue,
                 std::span<const RowTest> tests, std::vector<size_t> outputs,
                 ColumnTaker::Thread* taker = nullptr);

  // Fills the leading columns of `output`, and returns its number of rows: 0 at the end.
  idx_t Next(DataChunk& output);
  // The SectionTask::ordinal and the split of the last rows returned.
  size_t ordinal() const { return task_.ordinal; }
  const Split& split() const { return *task_.file->split; }

  struct Tally {
    int64_t covered = 0;  // with the rows that the file's indexes ruled out
    int64_t passed = 0;
  };
  // In place of Next: counts the rows that pass at the start of a section.
  Tally Try(const SectionTask& task, size_t most_batches);

 private:
  struct Filter {
    RowFilter rows;
    std::unique_ptr<DataChunk> values;
  };

  void StartSection();
  size_t OutputOfTurn(size_t turn) const;
  size_t EndOfPass() const { return std::min(passed_outputs_ + pass_width_, outputs_.size()); }
  std::span<const ColumnRequest> RequestsOfPass();
  void OpenReader();
  bool StartNextPass();
  idx_t NextInSection(DataChunk& output);
  Selection BeforeCut(Selection rows);
  Selection Among(Selection rows, const duckdb::SelectionVector& passed, idx_t kept);
  void OrderFilters();
  Selection ApplyFilters(Selection rows);
  const Type& TypeOf(size_t column) const;
  void Fill(size_t column, Selection rows, Vector& out);
  void FillAll(Selection rows, DataChunk& output);
  bool HandOverUnread(size_t output, idx_t rows);
  void HandOver(Selection rows, DataChunk& output);
  void Decode(size_t column, Selection rows, Vector& out);
  void WriteByteOffsets(Selection rows, Vector& out) const;
  void WriteRowIds(Selection rows, Vector& out);

  duckdb::ClientContext& context_;
  size_t threads_;
  TableSource& table_;
  SectionQueue& queue_;
  std::vector<Filter> filters_;
  std::vector<size_t> outputs_;
  ColumnTaker::Thread* taker_;
  std::vector<std::optional<ColumnStatistics>> bounds_;  // of the outputs in the section, if asked
  std::map<duckdb::PhysicalType, DataChunk> taken_by_type_;
  std::vector<DataChunk*> taken_;  // by output: the vector that it shares with all of its type

  SectionTask task_;
  // If there are several passes: the reader's requests, and each of the file's place among them.
  std::vector<ColumnRequest> requests_;
  std::vector<std::optional<size_t>> request_places_;
  std::unique_ptr<BatchReader> reader_;
  std::shared_ptr<const roaring::Roaring64Map> deleted_;
  Batch batch_;
  std::optional<int64_t> cut_row_;
  std::optional<std::vector<RowIds::Run>> row_ids_;  // of the section, once they are needed
  LiveRows live_rows_;
  std::vector<Filter*> active_filters_;              // those on decoded columns, cheapest first
  std::vector<std::optional<size_t>> filter_slots_;  // by column: its vector in `filtered_`
  std::vector<size_t> last_uses_;  // by column: the last active filter that needs it, or past them
  std::vector<size_t> decoded_;    // the columns that the batch's filters have needed so far
  DataChunk filtered_;
  std::array<uint32_t, kBatchRows> offsets_{};
  size_t batches_ = 0;
  // The taker gets a wide section in passes over some of the outputs each.
  size_t pass_width_ = 0;
  size_t passed_outputs_ = 0;
};

}  // namespace skep
