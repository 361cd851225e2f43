#include "tables/hive/staging.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <random>

#include "common/error.h"
#include "common/identity.h"
#include "common/strings.h"
#include "fs/file_steps.h"
#include "fs/object_store.h"
#include "tables/hive/folder_commit.h"
#include "types/hash.h"
#include "types/number_text.h"

namespace skep {
namespace {

constexpr std::string_view kPrefix = ".skep-staging-";
// In a local staging folder that is outside its root, this file has the root's path.
constexpr std::string_view kRootNote = "root";

// It ends the name of a local staging folder in its own root. Whether that is in use shows by its
// lock, and whether a commit needs it by the root's journal. Locks may not reach across machines.
const std::string& MarkOfThisMachine() {
  static const std::string mark =
      fmt::format("-{:08x}", static_cast<uint32_t>(HiveMurmur3(HostName())));
  return mark;
}

// Returns whether it was missing.
bool CreateFolder(const std::string& path) {
  const std::optional<FileStatus> status = FileSystem::For(path).Stat(path);
  if (status && !status->is_directory) RefuseFileAsFolder(path);
  if (!status) PrepareFolder(path);
  return !status;
}

uint64_t LocalGeneration(const std::string& path) {
  if (IsRemotePath(path)) return 0;
  return FileSystem::For(path).Stat(path).value_or(FileStatus()).generation;
}

std::string RootOfStaging(const std::string& folder) {
  const std::string note = JoinPath(folder, kRootNote);
  return FileSystem::For(note).Stat(note) ? ReadWholeFile(note) : std::string(ParentPath(folder));
}

// Hive's AcidUtils.ORIGINAL_PATTERN_COPY allows any attempt, and any copy that is an int.
std::string NewStamp() {
  const int64_t micros =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  std::random_device random;
  return fmt::format("{}_copy_{:06}{:03}", micros / 1'000'000, micros % 1'000'000, random() % 1000);
}

}  // namespace

bool Publish(const StagedFile& file, const std::string& path) {
  FileSystem& file_system = FileSystem::For(path);
  if (file_system.AsObjectStore() == nullptr) return file_system.RenameIfAbsent(file.path, path);
  if (!file.pending) {
    if (file_system.Stat(path)) return false;
    CopyFile(file.path, path);
  } else if (file.path == path) {
    file.pending->Publish();
  } else {
    throw Error(ErrorCode::kInternal, "The upload of {} cannot become {}", file.path, path);
  }
  return true;
}

void PublishNew(const StagedFile& file, const std::string& path) {
  if (Publish(file, path)) return;
  throw Error(ErrorCode::kStorage, "Another program created {} during the statement", path);
}

void PrepareFolder(std::string_view folder) {
  FileSystem& file_system = FileSystem::For(folder);
  if (file_system.AsObjectStore() == nullptr) file_system.CreateDirectories(folder);
}

int64_t SizeOf(const StagedFile& file) {
  if (file.pending) return file.pending->size();
  return FileSystem::For(file.path).Open(file.path)->size();
}

std::string UniqueName(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('.'));
  const std::string_view extension = name.substr(stem.size());
  const std::vector<std::string_view> words = SplitAt(stem, '_');
  const bool is_buckets = (words.size() == 2 || (words.size() == 4 && words[2] == "copy")) &&
                          words[0].size() == 6 && words[0].starts_with('0') &&
                          ParseInteger(words[0]) && ParseInteger(words[1]);
  std::string stamp = NewStamp();
  if (is_buckets) return fmt::format("{}_{}{}", words[0], stamp, extension);
  std::erase_if(stamp, [](char c) { return c < '0' || c > '9'; });
  return fmt::format("{}_copy_{}{}", stem, stamp, extension);
}

void LeaveMarker(const std::string& path) {
  if (!FileSystem::For(path).Stat(path)) WriteWholeFile(path, "");
}

void RefuseFileAsFolder(std::string_view path) {
  throw Error(ErrorCode::kReadOnly, "Cannot write to {}, which is a file and not a folder", path);
}

Staging::Staging(std::string root)
    : root_(std::move(root)), name_(std::string(kPrefix) + RandomName()), stamp_(NewStamp()) {
  made_root_ = CreateFolder(root_) && FileSystem::For(root_).AsObjectStore() == nullptr;
  root_generation_ = LocalGeneration(root_);
}

Staging::~Staging() {
  std::error_code ignored;
  if (!scratch_.empty()) std::filesystem::remove_all(scratch_, ignored);
  if (keep_) return;
  const auto attempt = [](const auto& step) {
    try {
      step();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): RemoveAbandoned will try again.
    }
  };
  for (const auto& entry : folders_) {
    attempt([&] { FileSystem::For(entry.first).Remove(entry.first); });
  }
  if (made_root_ && std::uncaught_exceptions() > exceptions_at_start_) {
    attempt([&] { FileSystem::For(root_).RemoveIfEmpty(root_); });
  }
}

void Staging::RequireRoot() const {
  FileSystem& file_system = FileSystem::For(root_);
  if (file_system.AsObjectStore() != nullptr || file_system.Stat(root_)) return;
  throw Error(ErrorCode::kStorage, "{} was moved or removed while the statement ran", root_);
}

Staging::NewFile Staging::Create(std::string_view folder, std::string_view relative_path) {
  NewFile file{.staged = {.name = std::string(BaseName(relative_path))}};
  StagedFile& staged = file.staged;
  FileSystem& file_system = FileSystem::For(folder);
  if (ObjectStore* store = file_system.AsObjectStore()) {
    staged.path = JoinPath(folder, relative_path);
    staged.pending = store->CreatePending(staged.path);
    file.output = OutputTo(staged.pending, staged.path, /*publishes=*/false);
  } else {
    const size_t dot = std::min(staged.name.find('.'), staged.name.size());
    staged.path = NewPath(folder, staged.name.substr(dot));
    file.output = file_system.Create(staged.path);
  }
  return file;
}

std::string Staging::DataFileName(std::string_view folder, int32_t number,
                                  std::string_view extension) const {
  return fmt::format("{:06}_{}{}", number, IsRemotePath(folder) ? stamp_ : "0", extension);
}

std::string Staging::NewScratchPath() {
  if (!IsRemotePath(root_)) return NewPath(root_);
  const std::scoped_lock lock(mutex_);
  if (scratch_.empty()) scratch_ = MakeTemporaryFolder();
  return fmt::format("{}/{}", scratch_, next_path_++);
}

std::string Staging::NewPath(std::string_view folder, std::string_view extension) {
  const std::string home(IsWithin(folder, root_) ? root_ : folder);
  const bool is_marked = home == root_ && !IsRemotePath(home);
  const std::string staging = JoinPath(home, is_marked ? name_ + MarkOfThisMachine() : name_);
  FileSystem& file_system = FileSystem::For(staging);
  const std::scoped_lock lock(mutex_);
  while (!folders_.contains(staging)) {
    if (home == root_) {
      RequireRoot();
    } else {
      CreateFolder(home);
    }
    try {
      CreateFolder(staging);
      // If the root went away just then, that has made it anew.
      made_root_ |= home == root_ && LocalGeneration(root_) != root_generation_;
      std::unique_ptr<DirectoryLock> held = file_system.Lock(staging, /*wait=*/true);
      // Until it was locked, it looked abandoned.
      if (!is_marked || file_system.Stat(staging)) folders_[staging] = std::move(held);
      if (home != root_ && !IsRemotePath(home) && !IsRemotePath(root_)) {
        WriteWholeFile(JoinPath(staging, kRootNote), root_);
      }
    } catch (const Error& error) {
      if (!is_marked || error.code() != ErrorCode::kFileNotFound) throw;
    }
  }
  return fmt::format("{}/{}{}", staging, next_path_++, extension);
}

bool Staging::IsFolder(std::string_view path) { return BaseName(path).starts_with(kPrefix); }

std::string_view Staging::HomeOf(std::string_view staged_path) {
  const std::string_view folder = ParentPath(staged_path);
  return IsFolder(folder) ? ParentPath(folder) : std::string_view();
}

void Staging::RemoveAbandoned(const std::vector<FileStatus>& entries) {
  const auto cutoff = std::chrono::system_clock::now() - std::chrono::hours(24);
  const auto is_old = [&](const FileStatus& entry) {
    return std::chrono::milliseconds(entry.modified_millis) <= cutoff.time_since_epoch();
  };
  for (const FileStatus& entry : entries) {
    if (!entry.is_directory || !IsFolder(entry.path)) continue;
    FileSystem& file_system = FileSystem::For(entry.path);
    if (!is_old(entry) && !entry.path.ends_with(MarkOfThisMachine())) continue;
    try {
      // Where there are no locks, a statement shows by its files that it lives.
      if (!file_system.IsRemote()) {
        const std::unique_ptr<DirectoryLock> lock = file_system.Lock(entry.path, /*wait=*/false);
        // It has the replaced files of a commit that is yet to be undone.
        if (lock && !file_system.Stat(JoinPath(RootOfStaging(entry.path), kJournalName))) {
          file_system.Remove(entry.path);
        }
      } else if (const auto files = file_system.ListTree(entry.path, /*with_hidden=*/true);
                 !files.empty() && std::ranges::all_of(files, is_old)) {
        file_system.Remove(entry.path);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may be another user's.
    }
  }
}

}  // namespace skep
