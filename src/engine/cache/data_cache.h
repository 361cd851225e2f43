#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "common/recent_cache.h"
#include "formats/file_format.h"

namespace duckdb {
class BufferManager;
}

namespace skep {

class ListedFile;
struct PackedColumn;

// Keeps the footers and decoded columns of ORC and Parquet files from one query for the next. Safe
// on any thread.
//
// A column is taken in only when an earlier query has read most of it, so a first read pays
// nothing, and one large scan displaces nothing. It displaces only columns that were last used
// before that earlier read, so a repeated scan of more than fits keeps a steady part of it.
class DataCache {
  struct Resident;

 public:
  using QueryNumber = uint64_t;

  // What is known of one column in one section.
  class Slot {
    friend DataCache;

    std::weak_ptr<Resident> resident_;
    QueryNumber last_query_ = 0;
    QueryNumber earlier_query_ = 0;
    int64_t rows_read_ = 0;
    int64_t rows_read_earlier_ = 0;
    size_t known_bytes_ = 0;
    bool is_claimed_ = false;
  };

  // One state of a file, as it is read under one set of options.
  struct File {
    std::shared_ptr<const ListedFile> file;
    std::shared_ptr<const FileReader> reader;
    size_t memory = 0;  // a guess
    mutable std::atomic<QueryNumber> last_query = 0;
    // By section and column, under the cache's lock.
    mutable std::map<std::pair<size_t, size_t>, Slot> slots;
  };

  DataCache(size_t capacity, size_t threads, duckdb::BufferManager& buffers);

  size_t capacity() const { return capacity_; }
  // What one thread may hold, outside the memory limit, while it packs columns.
  size_t most_packing_bytes() const { return most_packing_bytes_; }
  duckdb::BufferManager& buffers() const { return buffers_; }
  QueryNumber NumberQuery() { return ++queries_; }

  // Both take the file's size.
  std::shared_ptr<const File> FindFile(std::string_view key, int64_t size, QueryNumber query);
  // Returns false if the room is taken by files that recent queries have used.
  bool KeepFile(std::string key, int64_t size, std::shared_ptr<const File> file, QueryNumber query);

  // It lasts as long as the file.
  Slot& SlotOf(const File& file, size_t section, size_t column, QueryNumber query);
  std::shared_ptr<const PackedColumn> Find(Slot& slot);
  void CountRead(Slot& slot, int64_t rows);
  // Whether to pack the column now. If so, `budget` loses its size, and Settle must follow.
  bool Claim(Slot& slot, int64_t section_rows, size_t least_bytes, size_t& budget);
  // With no column, it was given up when its packer held `packing_bytes`.
  void Settle(Slot& slot, std::shared_ptr<const PackedColumn> column, size_t packing_bytes);
  // For a column whose block has been dropped.
  void Forget(Slot& slot);

 private:
  using Residents = std::list<std::shared_ptr<Resident>>;

  RecentCache<File>& FilesOfSize(int64_t size);
  bool HasRoom(size_t bytes, QueryNumber since) const;
  void Evict(Residents::iterator resident);

  const size_t capacity_;
  const size_t most_column_bytes_;
  const size_t most_packing_bytes_;
  duckdb::BufferManager& buffers_;
  RecentCache<File> files_;
  // Apart, as a stream of short-lived deltas would fill any room that it is given.
  RecentCache<File> small_files_;
  std::atomic<QueryNumber> queries_ = 0;

  std::mutex mutex_;
  Residents residents_;  // the latest used first
  size_t column_bytes_ = 0;
};

// One query's use of the cache, which is null if there is none.
struct CacheUse {
  std::shared_ptr<DataCache> cache;
  DataCache::QueryNumber query = 0;
};

}  // namespace skep
