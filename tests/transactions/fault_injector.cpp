// Preloaded into skep, this stops it at one of the operations that change files, the catalog's too,
// or at a call that changes a metastore.
//
//   SKEP_FAULT=kill:N   the process dies at operation N; a write gets half way first
//   SKEP_FAULT=power:N  it dies there and what it has not synced is lost, or else at its exit
//   SKEP_FAULT=full:N   operation N and all later ones fail as on a full disk, except removals and
//   calls SKEP_FAULT=once:N   operation N alone fails, with an I/O error SKEP_FAULT=stop:N   the
//   process stops before operation N, until it gets SIGCONT SKEP_NO_LOCKS=1     folders cannot be
//   locked, as on NFS
//
// Consecutive writes to one file count as one operation. A line on standard error tells that
// operation N was reached. Nothing is really synced, since the machine stays up.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>

#include "unsynced_changes.h"

namespace {

constexpr int kNoFile = -1;

struct Plan {
  std::string_view mode;
  int64_t step = 0;
};

const Plan& ThePlan() {
  static const Plan plan = [] {
    const char* text = std::getenv("SKEP_FAULT");
    if (text == nullptr) return Plan{};
    const std::string_view mode(text, std::string_view(text).find(':'));
    return Plan{mode, std::strtol(text + mode.size() + 1, nullptr, 10)};
  }();
  return plan;
}

// Null unless the power is to be lost. It outlives all other objects.
UnsyncedChanges* Unsynced() {
  static UnsyncedChanges* const changes = ThePlan().mode == "power" ? new UnsyncedChanges : nullptr;
  return changes;
}

[[gnu::destructor]] void LosePowerAtExit() {
  if (Unsynced() != nullptr) Unsynced()->Lose(/*keeps_last=*/false);
}

enum class Effect : uint8_t { kNames, kRemoves, kWrites, kSyncs, kCalls };

// Outside Attempt, each of whose instances would otherwise count by itself.
std::mutex mutex;
int64_t step = 0;
int last_written = kNoFile;
bool changed_folder = false;

// Runs an operation, unless it is to fail. `file` is the one that it writes. Called with true,
// `operation` need only get half way.
template <typename Operation>
auto Attempt(Effect effect, int file, const Operation& operation) -> decltype(operation(false)) {
  const std::scoped_lock lock(mutex);
  const Plan& plan = ThePlan();
  const bool continues = std::exchange(last_written, file) == file && file != kNoFile;
  const bool reached = !continues && ++step == plan.step;
  if (reached) {
    constexpr std::string_view kNotice = "fault injected\n";
    syscall(SYS_write, STDERR_FILENO, kNotice.data(), kNotice.size());
    if (plan.mode == "kill" && effect == Effect::kWrites) operation(true);
    if (plan.mode == "power") Unsynced()->Lose(/*keeps_last=*/changed_folder);
    if (plan.mode == "kill" || plan.mode == "power") kill(getpid(), SIGKILL);
    if (plan.mode == "stop") raise(SIGSTOP);
  }
  const bool full = plan.mode == "full" && step >= plan.step && effect != Effect::kRemoves &&
                    effect != Effect::kCalls;
  if (full || (reached && plan.mode == "once")) {
    errno = full ? ENOSPC : EIO;
    return -1;
  }
  if (Unsynced() != nullptr && effect == Effect::kWrites) Unsynced()->BeforeWrite(file);
  const auto result = operation(false);
  changed_folder = result >= 0 && (effect == Effect::kNames || effect == Effect::kRemoves);
  return result;
}

template <typename Operation>
int Create(int base, const char* path, const Operation& operation) {
  return Attempt(Effect::kNames, kNoFile, [&](bool /*half*/) {
    const auto result = static_cast<int>(operation());
    if (result >= 0 && Unsynced() != nullptr) Unsynced()->Created(base, path);
    return result;
  });
}

bool IsFile(int file) {
  struct stat status{};
  return file > STDERR_FILENO && fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

// In Thrift's binary protocol, a call starts with a version and then its name's length and text.
bool IsChangingCall(std::string_view message) {
  constexpr size_t kStartOfName = 8;
  if (!message.starts_with("\x80\x01") || message.size() < kStartOfName) return false;
  const std::string_view name = message.substr(kStartOfName);
  return !name.starts_with("get_") && !name.starts_with("fetch_") && !name.starts_with("heartbeat");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  const auto real = [&] { return openat(AT_FDCWD, path, flags, mode); };
  return (flags & O_CREAT) != 0 && access(path, F_OK) != 0 ? Create(AT_FDCWD, path, real) : real();
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

ssize_t write(int file, const void* bytes, size_t size) {
  const auto put = [&](bool half) {
    return syscall(SYS_write, file, bytes, half ? size / 2 : size);
  };
  return IsFile(file) ? Attempt(Effect::kWrites, file, put) : put(false);
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return Attempt(Effect::kWrites, file, [&](bool half) {
    return syscall(SYS_pwrite64, file, bytes, half ? size / 2 : size, offset);
  });
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return pwrite(file, bytes, size, offset);
}

ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  const auto real = [&](bool /*half*/) {
    return syscall(SYS_sendto, socket, bytes, size, flags, nullptr, 0);
  };
  const bool counts = IsChangingCall({static_cast<const char*>(bytes), size});
  return counts ? Attempt(Effect::kCalls, kNoFile, real) : real(false);
}

int fsync(int file) {
  return Attempt(Effect::kSyncs, kNoFile, [&](bool /*half*/) {
    if (Unsynced() != nullptr) Unsynced()->Synced(file);
    return 0;
  });
}
int fdatasync(int file) { return fsync(file); }

int refuse_lock(int file, int operation) __asm__("flock");  // a struct has that name too
int refuse_lock(int file, int operation) {
  const bool refuses = std::getenv("SKEP_NO_LOCKS") != nullptr;
  return static_cast<int>(syscall(SYS_flock, refuses ? kNoFile : file, operation));
}

int mkdir(const char* path, mode_t mode) noexcept {
  return Create(AT_FDCWD, path, [&] { return mkdirat(AT_FDCWD, path, mode); });
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return Create(to_folder, to,
                [&] { return syscall(SYS_linkat, from_folder, from, to_folder, to, flags); });
}
int link(const char* from, const char* to) noexcept {
  return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  return Attempt(Effect::kNames, kNoFile, [&](bool /*half*/) {
    if (syscall(SYS_renameat2, from_folder, from, to_folder, to, flags) != 0) return -1;
    if (UnsyncedChanges* changes = Unsynced()) {
      changes->Renamed(changes->EntryAt(from_folder, from), changes->EntryAt(to_folder, to));
    }
    return 0;
  });
}
int rename(const char* from, const char* to) noexcept {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return Attempt(Effect::kRemoves, kNoFile, [&](bool /*half*/) {
    if (Unsynced() != nullptr && Unsynced()->Remove(folder, path, flags)) return 0;
    return static_cast<int>(syscall(SYS_unlinkat, folder, path, flags));
  });
}
int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char* path) noexcept { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
int remove(const char* path) noexcept {
  struct stat status{};
  return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) ? rmdir(path) : unlink(path);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
