#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/cache/data_cache.h"

namespace skep {

// A file as one query reads it: FileReader's calls, served by the cache where they can be.
class CachedReader {
 public:
  CachedReader(CacheUse use, std::shared_ptr<const DataCache::File> file)
      : use_(std::move(use)), file_(std::move(file)) {}

  // Packs the columns that have earned it. `hits` gains those that the cache had already. This
  // must outlive the result.
  std::unique_ptr<BatchReader> Read(size_t section, std::span<const ColumnRequest> requests,
                                    std::atomic<int64_t>& hits) const;
  void Prefetch(size_t section, std::span<const ColumnRequest> requests, FetchedBytes& held) const;

 private:
  CacheUse use_;
  std::shared_ptr<const DataCache::File> file_;
};

}  // namespace skep
