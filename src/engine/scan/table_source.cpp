#include "engine/scan/table_source.h"

#include <algorithm>

namespace skep {

TableSource::TableSource(const plan::Scan& scan, CacheUse cache)
    : name_(scan.table),
      snapshot_(scan.snapshot),
      columns_(plan::ScanColumns(*snapshot_)),
      distinct_counts_(scan.distinct_counts),
      require_readable_(scan.require_readable),
      files_(std::move(cache)) {}

void TableSource::RequireReadable(std::span<const Split> splits) const {
  if (!require_readable_) return;
  for (const Split& split : splits) require_readable_(split.file.path);
}

std::optional<plan::VirtualColumn> TableSource::AsVirtual(size_t column) const {
  const size_t stored = snapshot_->schema().size();
  if (column < stored) return std::nullopt;
  return static_cast<plan::VirtualColumn>(column - stored);
}

size_t TableSource::PositionOf(plan::VirtualColumn column) const {
  return snapshot_->schema().size() + static_cast<size_t>(column);
}

int64_t TableSource::DistinctCount(size_t column) const {
  return column < distinct_counts_.size() ? distinct_counts_[column] : 0;
}

std::optional<size_t> TableSource::PartitionPosition(size_t column) const {
  const std::vector<size_t>& partition_columns = snapshot_->partition_columns();
  const auto found = std::ranges::find(partition_columns, column);
  if (found == partition_columns.end()) return std::nullopt;
  return found - partition_columns.begin();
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
