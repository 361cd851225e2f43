#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "engine/cache/cached_reader.h"
#include "engine/cache/file_key.h"
#include "engine/cache/listed_file.h"

namespace skep {

// Opens the files of one snapshot for one query, and can keep their parsed footers. A kept footer
// holds no file open. The file is opened again when it is next read, and refused if it has changed,
// so a footer is never used with other bytes than its own. Safe on any thread.
class FileCache {
 public:
  enum class Keep : uint8_t {
    kNothing,
    kFooter,  // if the format has one, and there is room
    kAlways,  // for a file that the caller keeps open
  };

  struct Opened {
    std::shared_ptr<const FileReader> reader;  // the file stays open for as long as it lives
    std::optional<CachedReader> cached;        // if the data cache knows the file
  };

  explicit FileCache(CacheUse use) : use_(std::move(use)) {}

  Opened Open(const Split& split, Keep keep);
  // Holds fetched bytes for the next scan, if there is room.
  void KeepFetched(const FetchedBytes& bytes, int64_t most_bytes);

 private:
  struct Entry {
    std::shared_ptr<const FileLayout> layout;
    std::shared_ptr<const DataCache::File> parsed;
    bool is_shared = false;  // with other queries
  };

  const std::optional<ReadingOptions>& OptionsOf(const std::shared_ptr<const FileLayout>& layout);
  std::shared_ptr<const ListedFile> Listed(const FileStatus& file, const Split& split);
  Entry Load(const Split& split, std::shared_ptr<ListedFile::Lease>& lease);

  CacheUse use_;
  std::mutex mutex_;
  std::map<std::shared_ptr<const FileLayout>, std::optional<ReadingOptions>> options_;
  std::multimap<std::string, Entry> entries_;  // by path; partitions can share a folder
  size_t bytes_ = 0;
  // So that scans which have a file open at once share what they fetch.
  std::map<std::string, std::weak_ptr<const ListedFile>> remote_files_;
  FetchedBytes fetched_;
};

}  // namespace skep
