#include "engine/scan/table_source.h"

#include <algorithm>

#include "fs/file_prefix.h"

namespace skep {

TableSource::TableSource(const plan::Scan& scan)
    : name_(scan.table), snapshot_(scan.snapshot), columns_(snapshot_->schema()) {
  columns_.push_back({.name = "input__file__name", .type = TypeKind::kString});
}

std::optional<size_t> TableSource::PartitionPosition(size_t column) const {
  const std::vector<size_t>& partition_columns = snapshot_->partition_columns();
  const auto found = std::ranges::find(partition_columns, column);
  if (found == partition_columns.end()) return std::nullopt;
  return found - partition_columns.begin();
}

std::shared_ptr<const FileReader> TableSource::Open(const Split& split, bool keep) {
  auto key = std::pair(split.file.path, split.layout);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = kept_.find(key); found != kept_.end()) return found->second;
  }
  FileSystem& file_system = FileSystem::For(split.file.path);
  std::shared_ptr<const InputFile> file = file_system.Open(split.file.path);
  // INSERT OVERWRITE reuses names, and a query must not mix the old files with the new.
  if (split.file.generation != FileStatus().generation && !split.readable_bytes &&
      file_system.Stat(split.file.path).value_or(FileStatus()).generation !=
          split.file.generation) {
    throw Error(ErrorCode::kStorage, "The file was replaced while the query ran")
        .Remedy("Run it again.");
  }
  if (split.readable_bytes) file = FilePrefix(file, *split.readable_bytes);
  auto reader = split.layout->format->Open(std::move(file), split.layout->options);
  if (keep) {
    const std::scoped_lock lock(mutex_);
    kept_.emplace(std::move(key), reader);
  }
  return reader;
}

void TableSource::NoteUnparsedField(size_t section_ordinal, std::function<std::string()> describe) {
  const std::scoped_lock lock(mutex_);
  if (describe_unparsed_ && unparsed_ordinal_ <= section_ordinal) return;
  unparsed_ordinal_ = section_ordinal;
  describe_unparsed_ = std::move(describe);
}

std::optional<std::string> TableSource::UnparsedField() {
  const std::scoped_lock lock(mutex_);
  return describe_unparsed_ ? std::optional(describe_unparsed_()) : std::nullopt;
}

void TableSource::Locate(const Split& split, Error& error) const {
  if (std::string_view(error.what()).find(split.file.path) == std::string_view::npos) {
    error.In("file " + split.file.path);
  }
  error.In("table " + name_);
}

}  // namespace skep
