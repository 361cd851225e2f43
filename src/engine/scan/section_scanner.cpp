#include "engine/scan/section_scanner.h"

#include <duckdb/main/client_context.hpp>
#include <duckdb/parallel/task_scheduler.hpp>

namespace skep {
namespace {

using Kind = OpenFile::Source::Kind;
using duckdb::FlatVector;

constexpr size_t kBatchesPerReorder = 8;
// So many columns of a batch take longer than it takes to start a thread.
constexpr size_t kColumnsPerThread = 128;
constexpr size_t kColumnsPerTurn = 16;
// The pages of so many columns stay in the processor's cache from one batch to the next.
constexpr size_t kColumnsPerPass = 128;
// Each pass decodes the filtered columns again.
constexpr size_t kPassColumnsPerFiltered = 32;

}  // namespace

SectionScanner::SectionScanner(duckdb::ClientContext& context, TableSource& table,
                               SectionQueue& queue, std::span<const RowTest> tests,
                               std::vector<size_t> outputs, ColumnTaker::Thread* taker)
    : context_(context),
      threads_(duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads()),
      table_(table),
      queue_(queue),
      outputs_(std::move(outputs)),
      taker_(taker),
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
  for (size_t i = 0; taker != nullptr && i < outputs_.size(); ++i) {
    const duckdb::LogicalType type = PhysicalType(TypeOf(outputs_[i]));
    DataChunk& values = *taken_.emplace_back(&taken_by_type_[type.InternalType()]);
    if (values.ColumnCount() == 0) values.Initialize(context, {type});
  }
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
      ++queue_.readers();
    }
    const idx_t rows = table_.Reading(*task_.file->split, [&] {
      if (!reader_) StartSection();
      return reader_ ? NextInSection(output) : 0;
    });
    if (auto describe = reader_ ? reader_->UnparsedField() : nullptr) {
      table_.NoteUnparsedField(task_.ordinal, std::move(describe));
    }
    if (rows > 0) return rows;
    --queue_.readers();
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
  if (taker_ != nullptr) bounds_.assign(outputs_.size(), std::nullopt);
  deleted_ =
      file.deleted != nullptr ? file.deleted->InSection(*file.reader, task_.section) : nullptr;
  row_ids_.reset();
  cut_row_.reset();
  if (file.cut && file.cut->section == task_.section) cut_row_ = file.cut->row;
  passed_outputs_ = 0;
  pass_width_ = outputs_.size();
  const bool is_columnar = file.reader->sections()[task_.section].rows.has_value();
  if (taker_ != nullptr && is_columnar) {
    const size_t least =
        std::max(kColumnsPerPass, kPassColumnsPerFiltered * filtered_.ColumnCount());
    const size_t passes = std::max<size_t>(outputs_.size() / least, 1);
    pass_width_ = (outputs_.size() + passes - 1) / passes;
  }
  OpenReader();
  ++queue_.report().sections_read;
}

// Threads that start at different columns can spare each other some.
size_t SectionScanner::OutputOfTurn(size_t turn) const {
  const size_t count = outputs_.size();
  return ((task_.ordinal % threads_ * count / threads_) + turn) % count;
}

std::span<const ColumnRequest> SectionScanner::RequestsOfPass() {
  const OpenFile& file = *task_.file;
  requests_.clear();
  request_places_.clear();
  if (pass_width_ == outputs_.size()) return file.requests;
  request_places_.resize(file.requests.size());
  const auto add = [&](size_t column) {
    const OpenFile::Source& source = file.sources[column];
    if (!source.adapter || request_places_[source.request]) return;
    request_places_[source.request] = requests_.size();
    requests_.push_back(file.requests[source.request]);
  };
  for (size_t column = 0; column < filter_slots_.size(); ++column) {
    if (filter_slots_[column] || !queue_.columns()[column].predicate.AllowsAll()) add(column);
  }
  for (size_t turn = passed_outputs_; turn < EndOfPass(); ++turn) add(outputs_[OutputOfTurn(turn)]);
  return requests_;
}

void SectionScanner::OpenReader() {
  const OpenFile& file = *task_.file;
  reader_.reset();
  batches_ = 0;
  live_rows_.Reset(deleted_);
  const std::span<const ColumnRequest> requests = RequestsOfPass();
  reader_ = file.cached ? file.cached->Read(task_.section, requests, queue_.report().cached_chunks)
                        : file.reader->Read(task_.section, {requests.begin(), requests.end()});
}

bool SectionScanner::StartNextPass() {
  passed_outputs_ += pass_width_;
  if (passed_outputs_ >= outputs_.size()) return false;
  OpenReader();
  return true;
}

idx_t SectionScanner::NextInSection(DataChunk& output) {
  do {
    const bool is_first_pass = passed_outputs_ == 0;
    for (batch_ = reader_->Next(); batch_.rows > 0; batch_ = reader_->Next()) {
      context_.InterruptCheck();
      if (cut_row_ && batch_.first_row >= *cut_row_) break;
      if (is_first_pass) queue_.report().rows_decoded += static_cast<int64_t>(batch_.rows);
      const Selection rows = ApplyFilters(BeforeCut(live_rows_.In(batch_)));
      if (rows.count == 0) continue;
      taker_ != nullptr ? HandOver(rows, output) : FillAll(rows, output);
      if (is_first_pass) return rows.count;
    }
  } while (StartNextPass());
  return 0;
}

void SectionScanner::Fill(size_t column, Selection rows, Vector& out) {
  const std::optional<size_t> slot = filter_slots_[column];
  if (slot && task_.file->sources[column].kind != Kind::kConstant) {
    out.Reference(filtered_.data[*slot]);
  } else {
    Decode(column, rows, out);
  }
}

// The threads that have no section left to read share the columns of a wide one.
void SectionScanner::FillAll(Selection rows, DataChunk& output) {
  const size_t count = outputs_.size();
  const auto fill = [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) Fill(outputs_[i], rows, output.data[i]);
  };
  if (count < 2 * kColumnsPerThread || !reader_->ReadsColumnsApart()) return fill(0, count);
  ParallelFor((count + kColumnsPerTurn - 1) / kColumnsPerTurn,
              [&](size_t turn) {
                fill(turn * kColumnsPerTurn, std::min((turn + 1) * kColumnsPerTurn, count));
              },
              std::min(count / kColumnsPerThread, threads_ / queue_.readers()));
}

bool SectionScanner::HandOverUnread(size_t output, idx_t rows) {
  if (!taker_->HeedsStatistics(output)) return false;
  const OpenFile& file = *task_.file;
  const OpenFile::Source& source = file.sources[outputs_[output]];
  if (!source.adapter || !source.adapter->KeepsValues()) return false;
  std::optional<ColumnStatistics>& bounds = bounds_[output];
  if (!bounds)
    bounds = file.reader->Statistics(task_.section, file.requests[source.request].column);
  return taker_->TakeUnread(output, *bounds, rows);
}

void SectionScanner::HandOver(Selection rows, DataChunk& output) {
  for (size_t turn = passed_outputs_; turn < EndOfPass(); ++turn) {
    const size_t i = OutputOfTurn(turn);
    if (HandOverUnread(i, rows.count)) continue;
    DataChunk& values = *taken_[i];
    values.Reset();
    Fill(outputs_[i], rows, values.data[0]);
    taker_->Take(i, values.data[0], rows.count);
  }
  for (Vector& unused : output.data)
    duckdb::ConstantVector::SetNull(unused, duckdb::count_t(rows.count));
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
  const size_t request =
      request_places_.empty() ? source.request : request_places_[source.request].value_or(0);
  if (source.adapter->IsIdentity()) {
    reader_->Read(request, rows, out);
    return;
  }
  Vector stored(PhysicalType(source.adapter->request_type()));
  reader_->Read(request, rows, stored);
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
