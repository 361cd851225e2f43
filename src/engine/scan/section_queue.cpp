#include "engine/scan/section_queue.h"

namespace skep {
namespace {

constexpr size_t kMostFilesAhead = 64;

}  // namespace

SectionQueue::SectionQueue(TableSource& table, std::vector<ScanColumn> columns,
                           std::vector<Split> splits)
    : table_(table), columns_(std::move(columns)), splits_(std::move(splits)) {
  for (const Split& split : splits_) total_bytes_ += split.file.size;
}

double SectionQueue::FractionTaken() const {
  return std::min(1.0, static_cast<double>(taken_bytes_) / static_cast<double>(total_bytes_ + 1));
}

std::shared_ptr<const OpenFile> SectionQueue::Open(const Split& split) const {
  auto file = std::make_shared<OpenFile>();
  file->split = &split;
  file->reader = table_.Open(split, false);
  const FileReader& reader = *file->reader;
  ++table_.counters().files;
  if (reader.sections().empty()) return file;

  for (const ScanColumn& column : columns_) {
    OpenFile::Source& source = file->sources.emplace_back();
    if (column.column == table_.file_name_column()) {
      const std::string& path = split.file.path;
      source.constant = Value::Bytes(path.starts_with('/') ? "file://" + path : path);
    } else if (const auto partition = table_.PartitionPosition(column.column)) {
      source.constant = (*split.partition_values)[*partition];
    } else if (auto found = FindInFile(table_.snapshot().partition_columns(), column.column,
                                       column.uses, *split.layout, reader)) {
      source.request = file->requests.size();
      file->requests.push_back({found->position, found->adapter.request_type(),
                                found->adapter.KeepsValues() ? column.predicate : Predicate()});
      source.adapter = std::move(found->adapter);
    }
  }
  for (size_t section = 0; section < reader.sections().size(); ++section) {
    if (std::ranges::all_of(file->requests, [&](const ColumnRequest& request) {
          return request.predicate.AllowsAll() ||
                 request.predicate.MayMatch(reader.Statistics(section, request.column));
        })) {
      file->sections.push_back(section);
    } else {
      ++table_.counters().sections_skipped;
    }
  }
  return file;
}

std::optional<SectionTask> SectionQueue::Take() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (!slots_.empty() && slots_.front().failure) std::rethrow_exception(slots_.front().failure);
    if (!slots_.empty() && slots_.front().file) {
      const std::shared_ptr<const OpenFile>& file = slots_.front().file;
      if (next_section_ < file->sections.size()) {
        const size_t section = file->sections[next_section_++];
        taken_bytes_ += file->split->file.size / static_cast<int64_t>(file->sections.size());
        return SectionTask{file, section, next_ordinal_++};
      }
      slots_.pop_front();
      next_section_ = 0;
    } else if (next_split_ < splits_.size() && slots_.size() < kMostFilesAhead) {
      const Split& split = splits_[next_split_++];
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
