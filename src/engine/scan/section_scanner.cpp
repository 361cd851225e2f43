#include "engine/scan/section_scanner.h"

#include <duckdb/main/client_context.hpp>

namespace skep {
namespace {

using Kind = OpenFile::Source::Kind;
using duckdb::FlatVector;

constexpr size_t kBatchesPerReorder = 8;

}  // namespace

SectionScanner::SectionScanner(duckdb::ClientContext& context, TableSource& table,
                               SectionQueue& queue, std::span<const RowTest> tests,
                               std::vector<size_t> outputs)
    : context_(context),
      table_(table),
      queue_(queue),
      outputs_(std::move(outputs)),
      filter_slots_(queue.columns().size()),
      last_uses_(queue.columns().size()) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const RowTest& test : tests) {
    filters_.push_back({RowFilter(context, test), std::make_unique<DataChunk>()});
    for (const size_t column : test.columns) {
      filters_.back().values->data.emplace_back(PhysicalType(TypeOf(column)), nullptr);
      if (filter_slots_[column]) continue;
      filter_slots_[column] = types.size();
      types.push_back(PhysicalType(TypeOf(column)));
    }
  }
  if (!types.empty()) filtered_.Initialize(context, types);
}

const Type& SectionScanner::TypeOf(size_t column) const {
  return table_.columns()[queue_.columns()[column].column].type;
}

SectionScanner::Tally SectionScanner::Try(const SectionTask& task, size_t most_batches) {
  reader_.reset();
  task_ = task;
  StartSection();
  const Section& section = task.file->reader->sections()[task.section];
  Tally tally;
  for (size_t i = 0; i < most_batches; ++i) {
    batch_ = reader_ ? reader_->Next() : Batch();
    if (batch_.rows == 0) return {section.rows.value_or(tally.covered), tally.passed};
    tally.passed += static_cast<int64_t>(ApplyFilters(live_rows_.In(batch_)).count);
    tally.covered = batch_.first_row + static_cast<int64_t>(batch_.rows) -
                    (section.rows ? section.first_row : 0);
  }
  return tally;
}

idx_t SectionScanner::Next(DataChunk& output) {
  while (true) {
    if (!reader_) {
      std::optional<SectionTask> task = queue_.Take(context_);
      if (!task) return 0;
      task_ = std::move(*task);
    }
    const idx_t rows = table_.Reading(*task_.file->split, [&] {
      if (!reader_) StartSection();
      return reader_ ? NextInSection(output) : 0;
    });
    if (auto describe = reader_ ? reader_->UnparsedField() : nullptr) {
      table_.NoteUnparsedField(task_.ordinal, std::move(describe));
    }
    if (rows > 0) return rows;
    reader_.reset();
  }
}

void SectionScanner::StartSection() {
  const OpenFile& file = *task_.file;
  active_filters_.clear();
  for (Filter& filter : filters_) {
    const RowTest& test = filter.rows.test();
    const size_t column = test.columns.empty() ? 0 : test.columns[0];
    if (test.columns.size() != 1 || test.sieve || filter.rows.may_fail() ||
        file.sources[column].kind != Kind::kConstant) {
      active_filters_.push_back(&filter);
    } else if (!filter.rows.Passes(file.sources[column].constant, TypeOf(column))) {
      ++queue_.report().sections_skipped;
      return;
    }
  }
  batches_ = 0;
  live_rows_.Reset(file.deleted != nullptr ? file.deleted->InSection(*file.reader, task_.section)
                                           : nullptr);
  row_ids_.reset();
  cut_row_.reset();
  if (file.cut && file.cut->section == task_.section) cut_row_ = file.cut->row;
  reader_ = file.cached
                ? file.cached->Read(task_.section, file.requests, queue_.report().cached_chunks)
                : file.reader->Read(task_.section, file.requests);
  ++queue_.report().sections_read;
}

idx_t SectionScanner::NextInSection(DataChunk& output) {
  for (batch_ = reader_->Next(); batch_.rows > 0; batch_ = reader_->Next()) {
    context_.InterruptCheck();
    if (cut_row_ && batch_.first_row >= *cut_row_) break;
    queue_.report().rows_decoded += static_cast<int64_t>(batch_.rows);
    const Selection rows = ApplyFilters(BeforeCut(live_rows_.In(batch_)));
    if (rows.count == 0) continue;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const size_t column = outputs_[i];
      const std::optional<size_t> slot = filter_slots_[column];
      if (slot && task_.file->sources[column].kind != Kind::kConstant) {
        output.data[i].Reference(filtered_.data[*slot]);
      } else {
        Decode(column, rows, output.data[i]);
      }
    }
    return rows.count;
  }
  return 0;
}

Selection SectionScanner::BeforeCut(Selection rows) {
  if (!cut_row_) return rows;
  size_t count = 0;
  for (; count < rows.count && std::cmp_less(rows[count], *cut_row_ - batch_.first_row); ++count) {
    offsets_[count] = static_cast<uint32_t>(rows[count]);
  }
  return count == rows.count ? rows : Selection{offsets_.data(), count};
}

Selection SectionScanner::Among(Selection rows, const duckdb::SelectionVector& passed, idx_t kept) {
  const duckdb::sel_t* const places = passed.data();
  uint32_t* const offsets = offsets_.data();
  if (places == nullptr) return {rows.offsets, kept};
  if (rows.offsets == nullptr) {
    std::copy_n(places, kept, offsets);
  } else {
    for (idx_t row = 0; row < kept; ++row) offsets[row] = rows.offsets[places[row]];
  }
  return {offsets, kept};
}

void SectionScanner::OrderFilters() {
  std::ranges::stable_sort(active_filters_, {},
                           [](const Filter* filter) { return filter->rows.Rank(); });
  for (size_t i = 0; i < active_filters_.size(); ++i) {
    for (const size_t column : active_filters_[i]->rows.test().columns) last_uses_[column] = i;
  }
  for (const size_t column : outputs_) last_uses_[column] = active_filters_.size();
}

Selection SectionScanner::ApplyFilters(Selection rows) {
  if (active_filters_.empty()) return rows;
  if (batches_++ % kBatchesPerReorder == 0) OrderFilters();
  filtered_.Reset();
  decoded_.clear();
  const auto vector_of = [&](size_t column) -> Vector& {
    return filtered_.data[filter_slots_[column].value_or(0)];
  };
  for (size_t i = 0; i < active_filters_.size() && rows.count > 0; ++i) {
    auto& [filter, values] = *active_filters_[i];
    for (size_t at = 0; const size_t column : filter.test().columns) {
      if (std::ranges::find(decoded_, column) == decoded_.end()) {
        Decode(column, rows, vector_of(column));
        decoded_.push_back(column);
      }
      values->data[at++].Reference(vector_of(column));
    }
    values->SetCardinalityUnsafe(rows.count);
    duckdb::SelectionVector passed;
    const idx_t kept = filter.Select(*values, passed);
    if (kept == rows.count) continue;
    rows = Among(rows, passed, kept);
    for (const size_t column : decoded_) {
      if (kept > 0 && last_uses_[column] > i) vector_of(column).Slice(passed, kept);
    }
  }
  return rows;
}

void SectionScanner::Decode(size_t column, Selection rows, Vector& out) {
  const OpenFile::Source& source = task_.file->sources[column];
  if (source.kind == Kind::kConstant) SetConstant(source.constant, TypeOf(column), rows.count, out);
  if (source.kind == Kind::kByteOffset) WriteByteOffsets(rows, out);
  if (source.kind == Kind::kRowId) WriteRowIds(rows, out);
  if (!source.adapter) return;
  if (source.adapter->IsIdentity()) {
    reader_->Read(source.request, rows, out);
    return;
  }
  Vector stored(PhysicalType(source.adapter->request_type()));
  reader_->Read(source.request, rows, stored);
  source.adapter->Convert(stored, rows.count, out);
}

// Like Hive's readers of columnar formats, this takes all of their rows to be of one size.
void SectionScanner::WriteByteOffsets(Selection rows, Vector& out) const {
  const Section& last = task_.file->reader->sections().back();
  const int64_t file_rows = std::max<int64_t>(last.first_row + last.rows.value_or(0), 1);
  auto* offsets = FlatVector::GetDataMutable<int64_t>(out);
  for (size_t i = 0; i < rows.count; ++i) {
    if (const std::optional<int64_t> offset = reader_->ByteOffset(rows[i])) {
      offsets[i] = *offset;
    } else if (last.rows) {
      const Int128 position = Int128{batch_.first_row} + rows[i];
      offsets[i] = static_cast<int64_t>(position * task_.file->split->file.size / file_rows);
    } else {
      throw Error(ErrorCode::kUnsupported, "This format has no BLOCK__OFFSET__INSIDE__FILE");
    }
  }
  FlatVector::SetSize(out, rows.count);
}

void SectionScanner::WriteRowIds(Selection rows, Vector& out) {
  const OpenFile& file = *task_.file;
  if (!row_ids_) row_ids_ = file.split->row_ids->InSection(*file.reader, task_.section);
  auto& fields = duckdb::StructVector::GetEntries(out);
  auto* writes = FlatVector::GetDataMutable<int64_t>(fields[0]);
  auto* buckets = FlatVector::GetDataMutable<int32_t>(fields[1]);
  auto* numbers = FlatVector::GetDataMutable<int64_t>(fields[2]);
  const auto position = [&](size_t i) { return batch_.first_row + static_cast<int64_t>(rows[i]); };
  const auto end_of = [](const RowIds::Run& run) { return run.first_position + run.count; };
  auto run = std::ranges::upper_bound(*row_ids_, position(0), {}, end_of);
  for (size_t i = 0; i < rows.count; ++i) {
    while (run != row_ids_->end() && end_of(*run) <= position(i)) ++run;
    if (run == row_ids_->end() || run->first_position > position(i)) {
      throw Error(ErrorCode::kCorruptFile, "Row {} has no identity", position(i));
    }
    writes[i] = run->first.write;
    buckets[i] = run->first.bucket;
    numbers[i] = run->first.row + (position(i) - run->first_position);
  }
  FlatVector::SetSize(out, rows.count);
}

}  // namespace skep
