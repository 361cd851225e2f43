#include "engine/cache/data_cache.h"

#include <ranges>

#include "engine/cache/packed_column.h"

namespace skep {
namespace {

// DuckDB rounds a block up to whole pages.
size_t Footprint(size_t bytes) { return duckdb::BufferManager::GetAllocSize(bytes); }

size_t BytesForFooters(size_t capacity) { return std::min(capacity / 8, size_t{512} << 20); }
size_t BytesForSmallFiles(size_t capacity) { return std::min(capacity / 16, size_t{8} << 20); }

}  // namespace

struct DataCache::Resident {
  std::shared_ptr<const PackedColumn> column;
  QueryNumber last_query = 0;
  Residents::iterator place;
};

DataCache::DataCache(size_t capacity, size_t threads, duckdb::BufferManager& buffers)
    : capacity_(capacity),
      most_column_bytes_(capacity - BytesForFooters(capacity)),
      most_packing_bytes_(std::min(capacity / (2 * std::max<size_t>(threads, 2)), size_t{1} << 30)),
      buffers_(buffers),
      files_(BytesForFooters(capacity) - BytesForSmallFiles(capacity)),
      small_files_(BytesForSmallFiles(capacity)) {}

RecentCache<DataCache::File>& DataCache::FilesOfSize(int64_t size) {
  constexpr int64_t kLargestSmallFile = 16 << 10;
  return size <= kLargestSmallFile ? small_files_ : files_;
}

std::shared_ptr<const DataCache::File> DataCache::FindFile(std::string_view key, int64_t size,
                                                           QueryNumber query) {
  std::shared_ptr<const File> file = FilesOfSize(size).Find(key);
  if (file) file->last_query = query;
  return file;
}

bool DataCache::KeepFile(std::string key, int64_t size, std::shared_ptr<const File> file,
                         QueryNumber query) {
  constexpr QueryNumber kRecentQueries = 100;
  file->last_query = query;
  const size_t memory = file->memory;
  return FilesOfSize(size).Offer(std::move(key), std::move(file), memory, [&](const File& kept) {
    return kept.last_query + kRecentQueries > query;
  });
}

DataCache::Slot& DataCache::SlotOf(const File& file, size_t section, size_t column,
                                   QueryNumber query) {
  const std::scoped_lock lock(mutex_);
  Slot& slot = file.slots[{section, column}];
  if (query > slot.last_query_) {
    slot.earlier_query_ = std::exchange(slot.last_query_, query);
    slot.rows_read_earlier_ = slot.rows_read_;
  }
  return slot;
}

std::shared_ptr<const PackedColumn> DataCache::Find(Slot& slot) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Resident> resident = slot.resident_.lock();
  if (!resident) return nullptr;
  resident->last_query = slot.last_query_;
  residents_.splice(residents_.begin(), residents_, resident->place);
  return resident->column;
}

void DataCache::CountRead(Slot& slot, int64_t rows) {
  const std::scoped_lock lock(mutex_);
  slot.rows_read_ += rows;
}

bool DataCache::HasRoom(size_t bytes, QueryNumber since) const {
  size_t kept = column_bytes_;
  for (const auto& resident : std::views::reverse(residents_)) {
    if (kept + bytes <= most_column_bytes_ || resident->last_query >= since) break;
    kept -= Footprint(resident->column->bytes);
  }
  return kept + bytes <= most_column_bytes_;
}

bool DataCache::Claim(Slot& slot, int64_t section_rows, size_t least_bytes, size_t& budget) {
  const std::scoped_lock lock(mutex_);
  const size_t bytes = std::max(slot.known_bytes_, least_bytes);
  if (slot.is_claimed_ || !slot.resident_.expired() || slot.rows_read_earlier_ * 2 < section_rows ||
      bytes > budget || !HasRoom(Footprint(bytes), slot.earlier_query_)) {
    return false;
  }
  budget -= bytes;
  slot.is_claimed_ = true;
  return true;
}

void DataCache::Settle(Slot& slot, std::shared_ptr<const PackedColumn> column,
                       size_t packing_bytes) {
  const std::scoped_lock lock(mutex_);
  slot.is_claimed_ = false;
  slot.known_bytes_ = packing_bytes;
  // If it is lost, it has to earn its place anew.
  slot.rows_read_ = slot.rows_read_earlier_ = 0;
  if (!column) return;
  const size_t bytes = Footprint(column->bytes);
  if (!HasRoom(bytes, slot.earlier_query_)) return;
  while (column_bytes_ + bytes > most_column_bytes_) Evict(std::prev(residents_.end()));
  column_bytes_ += bytes;
  residents_.push_front(std::make_shared<Resident>(std::move(column), slot.last_query_));
  residents_.front()->place = residents_.begin();
  slot.resident_ = residents_.front();
}

void DataCache::Forget(Slot& slot) {
  const std::scoped_lock lock(mutex_);
  if (const std::shared_ptr<Resident> resident = slot.resident_.lock()) Evict(resident->place);
}

void DataCache::Evict(Residents::iterator resident) {
  column_bytes_ -= Footprint((*resident)->column->bytes);
  residents_.erase(resident);
}

}  // namespace skep
