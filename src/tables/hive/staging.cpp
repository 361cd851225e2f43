#include "tables/hive/staging.h"

#include <chrono>
#include <random>

#include "common/error.h"

namespace skep {
namespace {

constexpr std::string_view kPrefix = ".skep-staging-";

void CreateFolder(const std::string& path) {
  FileSystem& file_system = FileSystem::For(path);
  if (const auto status = file_system.Stat(path); status && !status->is_directory) {
    throw Error(ErrorCode::kReadOnly, "Cannot write to {}, which is a file and not a folder", path);
  }
  file_system.CreateDirectories(path);
}

}  // namespace

Staging::Staging(std::string root) : root_(std::move(root)) {
  std::random_device random;
  name_ = fmt::format("{}{:08x}{:08x}", kPrefix, random(), random());
  CreateFolder(root_);
}

Staging::~Staging() {
  if (keep_) return;
  for (const auto& [folder, lock] : folders_) {
    try {
      FileSystem::For(folder).Remove(folder);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): RemoveAbandoned will try again.
    }
  }
}

std::string Staging::NewPath(std::string_view folder, std::string_view extension) {
  const std::string home(IsWithin(folder, root_) ? root_ : folder);
  const std::string staging = JoinPath(home, name_);
  const std::scoped_lock lock(mutex_);
  if (!folders_.contains(staging)) {
    CreateFolder(home);
    CreateFolder(staging);
    folders_[staging] = FileSystem::For(staging).Lock(staging, /*wait=*/true);
  }
  return fmt::format("{}/{}{}", staging, next_path_++, extension);
}

std::string_view Staging::HomeOf(std::string_view staged_path) {
  const std::string_view folder = ParentPath(staged_path);
  return BaseName(folder).starts_with(kPrefix) ? ParentPath(folder) : std::string_view();
}

void Staging::RemoveAbandoned(const std::vector<FileStatus>& entries) {
  // A new folder is not locked yet, and locks may not reach across machines.
  const auto cutoff = std::chrono::system_clock::now() - std::chrono::hours(24);
  for (const FileStatus& entry : entries) {
    if (!entry.is_directory || !BaseName(entry.path).starts_with(kPrefix) ||
        std::chrono::milliseconds(entry.modified_millis) > cutoff.time_since_epoch()) {
      continue;
    }
    FileSystem& file_system = FileSystem::For(entry.path);
    try {
      if (file_system.Lock(entry.path, /*wait=*/false)) file_system.Remove(entry.path);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may be another user's.
    }
  }
}

}  // namespace skep
