#include "formats/orc/stripe_reader.h"

#include <algorithm>
#include <array>

#include "formats/orc/bloom_filter.h"
#include "formats/orc/column_reader.h"
#include "formats/orc/statistics.h"
#include "formats/orc/stream_ranges.h"

namespace skep::orc_format {
namespace {

// One entry per row group, or none if the index rules out nothing.
std::vector<bool> WantedRowGroups(Stripe& stripe, uint32_t parent,
                                  std::span<const ColumnRequest> requests) {
  const FileTail& tail = stripe.tail();
  std::vector<bool> wanted;
  for (const ColumnRequest& request : requests) {
    if (request.predicate.AllowsAll()) continue;
    const uint32_t column = tail.columns[parent].children[request.column];
    const std::vector<RowGroup>& index = stripe.RowIndex(column);
    if (index.empty()) continue;
    wanted.resize(index.size(), true);
    for (size_t group = 0; group < index.size(); ++group) {
      const uint64_t rows =
          std::min(tail.row_group_rows, stripe.rows() - group * tail.row_group_rows);
      wanted[group] = wanted[group] && request.predicate.MayMatch(TrustedStatistics(
                                           index[group].statistics, tail, column, rows));
    }
    ApplyBloomFilters(stripe, column, request.predicate, wanted);
  }
  return wanted;
}

// Whether the wanted row groups are few, and mostly stand alone.
bool IsSparse(const std::vector<bool>& wanted) {
  size_t groups = 0;
  size_t runs = 0;
  for (size_t group = 0; group < wanted.size(); ++group) {
    if (!wanted[group]) continue;
    ++groups;
    if (group == 0 || !wanted[group - 1]) ++runs;
  }
  return groups <= 2 * runs && 8 * groups < wanted.size();
}

class StripeReader final : public BatchReader {
 public:
  StripeReader(Stripe stripe, int64_t first_row, uint32_t parent,
               const std::vector<ColumnRequest>& requests, FetchedBytes held)
      : held_(std::move(held)),
        stripe_(std::move(stripe)),
        first_row_(first_row),
        group_rows_(stripe_.tail().row_group_rows),
        parent_(parent),
        wanted_(WantedRowGroups(stripe_, parent, requests)) {
    if (IsSparse(wanted_)) stripe_.ExpectSparseReads();
    for (const ColumnRequest& request : requests) {
      const uint32_t id = stripe_.tail().columns[parent].children[request.column];
      columns_.push_back({.id = id, .type = request.type});
    }
  }

  Batch Next() override {
    batch_start_ = batch_end_;
    while (batch_start_ < stripe_.rows() && !IsWanted(batch_start_)) {
      batch_start_ = NextGroupStart(batch_start_);
    }
    batch_start_ = std::min(batch_start_, stripe_.rows());
    batch_end_ = std::min<uint64_t>(batch_start_ + kBatchRows, stripe_.rows());
    if (!wanted_.empty()) {
      uint64_t wanted_end = batch_start_;
      while (wanted_end < batch_end_ && IsWanted(wanted_end))
        wanted_end = NextGroupStart(wanted_end);
      batch_end_ = std::min(batch_end_, wanted_end);
    }
    return {first_row_ + static_cast<int64_t>(batch_start_), batch_end_ - batch_start_};
  }

  void Read(size_t request, Selection rows, Vector& out) override {
    RequestedColumn& column = columns_[request];
    if (column.reader == nullptr) {
      column.reader = MakeColumnReader(stripe_, column.id, column.type);
      if (parent_ != 0) column.reader = MakeFieldReader(stripe_, parent_, std::move(column.reader));
    }
    // Starting at the first selected row may spare a chunk.
    const auto first = static_cast<uint32_t>(rows[0]);
    MoveTo(column, batch_start_ + first);
    std::array<uint32_t, kBatchRows> offsets;
    if (rows.offsets != nullptr) {
      for (size_t i = 0; i < rows.count; ++i) offsets[i] = rows.offsets[i] - first;
      rows = Select(offsets.data(), rows.count);
    }
    column.reader->Read(rows, {.vector = out, .is_whole = true});
    column.next_row += Extent(rows);
    duckdb::FlatVector::SetSize(out, rows.count);
  }

  // Fields share their struct's index.
  bool ReadsColumnsApart() const override { return parent_ == 0; }

 private:
  struct RequestedColumn {
    uint32_t id = 0;
    Type type;
    std::unique_ptr<ColumnReader> reader;  // made on first use
    uint64_t next_row = 0;
  };

  bool IsWanted(uint64_t row) const { return wanted_.empty() || wanted_[row / group_rows_]; }
  uint64_t NextGroupStart(uint64_t row) const { return (row / group_rows_ + 1) * group_rows_; }

  void MoveTo(RequestedColumn& column, uint64_t row) const {
    // A shorter way is cheaper to decode than to look up in the index.
    if (group_rows_ > 0 && row - column.next_row >= std::min<uint64_t>(kBatchRows, group_rows_)) {
      const uint64_t group = row / group_rows_;
      if (group * group_rows_ > column.next_row && column.reader->CanSeek(group)) {
        column.reader->Seek(group);
        column.next_row = group * group_rows_;
      }
    }
    column.reader->Skip(row - column.next_row);
    column.next_row = row;
  }

  FetchedBytes held_;
  Stripe stripe_;
  int64_t first_row_;
  uint64_t group_rows_;
  uint32_t parent_;
  std::vector<RequestedColumn> columns_;
  std::vector<bool> wanted_;  // per row group; empty when all are
  uint64_t batch_start_ = 0;
  uint64_t batch_end_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> ReadStripe(Stripe stripe, int64_t first_row, uint32_t parent,
                                        const std::vector<ColumnRequest>& requests,
                                        FetchedBytes held) {
  if (stripe.file().IsRemote()) FetchStripe(stripe, parent, requests, held);
  return std::make_unique<StripeReader>(std::move(stripe), first_row, parent, requests,
                                        std::move(held));
}

void FetchStripe(Stripe& stripe, uint32_t parent, std::span<const ColumnRequest> requests,
                 FetchedBytes& held) {
  const std::vector<uint32_t> columns = DecodedColumns(stripe.tail(), parent, requests);
  stripe.file().Fetch(IndexRanges(stripe, columns), held);
  const std::vector<bool> wanted = WantedRowGroups(stripe, parent, requests);
  if (!wanted.empty() && std::ranges::count(wanted, true) == 0) return;
  stripe.file().Fetch(DataRanges(stripe, columns, wanted), held);
}

}  // namespace skep::orc_format
