#include "engine/spill_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "common/error.h"
#include "fs/local_file_system.h"

namespace skep {
namespace {

constexpr std::string_view kPattern = "skep-spill-XXXXXX";

// The parent is often open to all users, so a link or another's folder is never touched.
bool IsOwnSpillFolder(const std::filesystem::path& path) {
  const std::string name = path.filename();
  struct stat status{};
  return name.size() == kPattern.size() &&
         name.starts_with(kPattern.substr(0, kPattern.find('X'))) &&
         ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         (status.st_mode & ALLPERMS) == S_IRWXU && status.st_uid == ::geteuid();
}

// Null if another holds the lock, or the folder has gone.
std::unique_ptr<DirectoryLock> TryLock(const std::string& path, bool wait) {
  try {
    return LocalFileSystem().Lock(path, wait);
  } catch (const Error&) {
    return nullptr;
  }
}

void RemoveAbandoned(const std::string& parent) {
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(parent, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    if (!IsOwnSpillFolder(entry->path())) continue;
    std::error_code ignored;
    if (const auto lock = TryLock(entry->path(), /*wait=*/false)) {
      std::filesystem::remove_all(entry->path(), ignored);
    }
  }
}

}  // namespace

SpillFolder::SpillFolder(const std::string& parent) {
  RemoveAbandoned(parent);
  // Until it is locked, a new folder looks abandoned to other processes.
  for (std::error_code ignored; !std::filesystem::exists(path_, ignored);) {
    path_ = JoinPath(parent, kPattern);
    if (::mkdtemp(path_.data()) == nullptr) {
      path_.clear();
      return;
    }
    lock_ = TryLock(path_, /*wait=*/true);
  }
}

SpillFolder::~SpillFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace skep
