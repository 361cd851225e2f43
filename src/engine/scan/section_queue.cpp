#include "engine/scan/section_queue.h"

#include <cmath>

#include "engine/scan/counted_file.h"

namespace skep {
namespace {

int64_t CountRows(const FileReader& file, size_t section) {
  if (const std::optional<int64_t> rows = file.sections()[section].rows) return *rows;
  const std::unique_ptr<BatchReader> reader = file.Read(section, {});
  int64_t rows = 0;
  while (const size_t count = reader->Next().rows) rows += static_cast<int64_t>(count);
  return rows;
}

// The sections count by their bytes, and the rows of the last one all alike.
OpenFile::Cut CutAt(const FileReader& file, double share) {
  const std::vector<Section>& sections = file.sections();
  const auto weight = [&](size_t i) {
    return std::max(1.0, static_cast<double>(sections[i].bytes));
  };
  double left = 0;
  for (size_t i = 0; i < sections.size(); ++i) left += weight(i) * share;
  size_t last = 0;
  for (; last + 1 < sections.size() && left > weight(last); ++last) left -= weight(last);
  const double rows = static_cast<double>(CountRows(file, last)) * left / weight(last);
  // The share is itself rounded, and 10% of 100 rows should not be 11.
  constexpr double kRoundingError = 1e-12;
  return {last, sections[last].first_row + std::llround(std::ceil(rows * (1 - kRoundingError)))};
}

}  // namespace

SectionQueue::SectionQueue(std::vector<ScanColumn> columns, ScanWork work,
                           std::shared_ptr<ScanReport> report)
    : report_(std::move(report)),
      table_(*report_->table),
      columns_(std::move(columns)),
      work_(std::move(work)),
      only_counts_(std::ranges::all_of(columns_, [&](const ScanColumn& column) {
        return table_.AsVirtual(column.column) == plan::VirtualColumn::kFileName ||
               table_.PartitionPosition(column.column);
      })) {
  for (const Split& split : work_.splits) total_bytes_ += split.file.size;
}

double SectionQueue::FractionTaken() const {
  return std::min(1.0, static_cast<double>(taken_bytes_) / static_cast<double>(total_bytes_ + 1));
}

OpenFile::Source SectionQueue::SourceOf(const ScanColumn& column, OpenFile& file) const {
  using Kind = OpenFile::Source::Kind;
  const Split& split = *file.split;
  if (const auto which = table_.AsVirtual(column.column)) {
    if (which == plan::VirtualColumn::kByteOffset) return {.kind = Kind::kByteOffset};
    if (which == plan::VirtualColumn::kRowId) return {.kind = Kind::kRowId};
    const std::string& path = split.file.path;
    return {.constant = Value::Bytes(path.starts_with('/') ? "file://" + path : path)};
  }
  if (const auto partition = table_.PartitionPosition(column.column)) {
    return {.constant = (*split.partition_values)[*partition]};
  }
  auto found = FindInFile(table_.snapshot().partition_columns(), column.column, column.uses,
                          *split.layout, *file.reader);
  if (!found) return {};
  file.requests.push_back({found->position, found->adapter.request_type(),
                           found->adapter.KeepsValues() ? column.predicate : Predicate()});
  return {.kind = Kind::kStored,
          .adapter = std::move(found->adapter),
          .request = file.requests.size() - 1};
}

std::shared_ptr<const OpenFile> SectionQueue::Open(const Split& split) const {
  auto file = std::make_shared<OpenFile>();
  file->split = &split;
  const double share =
      work_.partial && work_.partial->path == split.file.path ? work_.partial->share : 1;
  if (only_counts_ && split.rows && share == 1) {
    file->reader = std::make_shared<CountedFile>(*split.rows);
  } else {
    file->reader = table_.Open(split);
    file->deleted = split.deleted.get();
  }
  const FileReader& reader = *file->reader;
  if (reader.sections().empty()) return file;

  for (const ScanColumn& column : columns_) file->sources.push_back(SourceOf(column, *file));
  if (share < 1) file->cut = CutAt(reader, share);
  for (size_t section = 0; section < reader.sections().size(); ++section) {
    const auto may_match = [&](const ColumnRequest& request) {
      return request.predicate.AllowsAll() ||
             request.predicate.MayMatch(reader.Statistics(section, request.column));
    };
    if ((!file->cut || section <= file->cut->section) &&
        std::ranges::all_of(file->requests, may_match)) {
      file->sections.push_back(section);
    } else {
      ++report_->sections_skipped;
    }
  }
  return file;
}

void SectionQueue::CountAsRead(const Split& split) {
  ++report_->files;
  auto& partitions = report_->partitions;
  if (partitions.empty() || partitions.back() != split.partition_values) {
    partitions.push_back(split.partition_values);
  }
}

std::optional<SectionTask> SectionQueue::Take() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (!slots_.empty() && slots_.front().failure) std::rethrow_exception(slots_.front().failure);
    if (!slots_.empty() && slots_.front().file) {
      const std::shared_ptr<const OpenFile>& file = slots_.front().file;
      if (next_section_ < file->sections.size()) {
        if (next_section_ == 0) CountAsRead(*file->split);
        const size_t section = file->sections[next_section_++];
        taken_bytes_ += file->split->file.size / static_cast<int64_t>(file->sections.size());
        return SectionTask{file, section, next_ordinal_++};
      }
      slots_.pop_front();
      next_section_ = 0;
    } else if (next_split_ < work_.splits.size() && slots_.size() < most_files_ahead_) {
      const Split& split = work_.splits[next_split_++];
      // The reference stays valid: a slot is removed only once it is filled.
      Slot& slot = slots_.emplace_back();
      Slot filled;
      lock.unlock();
      try {
        filled.file = table_.Reading(split, [&] { return Open(split); });
      } catch (...) {
        filled.failure = std::current_exception();
      }
      lock.lock();
      slot = std::move(filled);
      opened_.notify_all();
    } else if (slots_.empty()) {
      return std::nullopt;
    } else {
      opened_.wait(lock);
    }
  }
}

}  // namespace skep
