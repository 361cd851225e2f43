#include "tables/hive/folder_lock.h"

#include <exception>
#include <set>
#include <string>
#include <utility>

#include "common/error.h"

namespace skep {
namespace {

struct FolderIsBusy : std::exception {
  explicit FolderIsBusy(std::string_view path) : folder(path) {}

  std::string folder;
};

// It tells a folder from a later one at the same path.
uint64_t GenerationOf(std::string_view folder) {
  return FileSystem::For(folder).Stat(folder).value_or(FileStatus()).generation;
}

// The lock that was waited for is kept for the next attempt, which others could otherwise starve.
class Attempts {
 public:
  static inline thread_local Attempts* current = nullptr;

  Attempts() { current = this; }
  ~Attempts() { current = nullptr; }
  Attempts(const Attempts&) = delete;
  Attempts& operator=(const Attempts&) = delete;

  std::unique_ptr<DirectoryLock> Take(std::string_view folder) {
    if (awaited_ && folder == folder_ && GenerationOf(folder) == generation_) {
      return std::move(awaited_);
    }
    std::unique_ptr<DirectoryLock> lock = FileSystem::For(folder).Lock(folder, /*wait=*/false);
    if (!lock && !without_locks_.contains(ParentPath(folder))) throw FolderIsBusy(folder);
    return lock;
  }

  void Await(const std::string& folder) {
    awaited_.reset();
    folder_ = folder;
    generation_ = GenerationOf(folder);
    try {
      awaited_ = FileSystem::For(folder).Lock(folder, /*wait=*/true);
      if (!awaited_) without_locks_.emplace(ParentPath(folder));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFileNotFound) throw;
    }
  }

 private:
  std::unique_ptr<DirectoryLock> awaited_;
  std::string folder_;
  uint64_t generation_ = 0;
  // Those whose folders cannot be locked, and so always look busy.
  std::set<std::string, std::less<>> without_locks_;
};

}  // namespace

std::unique_ptr<DirectoryLock> LockFolder(std::string_view folder) {
  FileSystem& file_system = FileSystem::For(folder);
  if (Attempts::current != nullptr && !file_system.IsRemote()) {
    return Attempts::current->Take(folder);
  }
  return file_system.Lock(folder, /*wait=*/true);
}

void YieldingToFolders(const std::function<void()>& attempt) {
  if (Attempts::current != nullptr) return attempt();
  Attempts attempts;
  while (true) {
    try {
      return attempt();
    } catch (const FolderIsBusy& busy) {
      attempts.Await(busy.folder);
    }
  }
}

}  // namespace skep
