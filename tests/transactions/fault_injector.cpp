// Preloaded into skep, this stops it at one of the operations that change files, the catalog's too.
//
//   SKEP_FAULT=kill:N   the process dies at operation N; a write gets half way first
//   SKEP_FAULT=full:N   operation N and all later ones fail as on a full disk, except removals
//   SKEP_FAULT=once:N   operation N alone fails, with an I/O error
//
// Consecutive writes to one file count as one operation. A line on standard error tells that
// operation N was reached. Nothing is really synced, since the machine stays up.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <string_view>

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

template <typename Function>
Function* Real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

enum class Effect : bool { kTakesSpace, kRemoves };

// Whether the operation is to fail, in which case errno is set.
template <typename LastAct>
bool Fails(Effect effect, int written_file, LastAct last_act) {
  static std::atomic<int64_t> count = 0;
  static std::atomic<int> last_written = kNoFile;
  const Plan& plan = ThePlan();
  const bool continues = last_written.exchange(written_file) == written_file && written_file >= 0;
  const int64_t step = continues ? count.load() : ++count;
  const bool reached = !continues && step == plan.step;
  if (reached) {
    constexpr std::string_view kNotice = "fault injected\n";
    syscall(SYS_write, STDERR_FILENO, kNotice.data(), kNotice.size());
  }
  if (reached && plan.mode == "kill") {
    last_act();
    kill(getpid(), SIGKILL);
  }
  const bool full = plan.mode == "full" && step >= plan.step && effect == Effect::kTakesSpace;
  if (!full && (!reached || plan.mode != "once")) return false;
  errno = full ? ENOSPC : EIO;
  return true;
}

bool Fails(Effect effect = Effect::kTakesSpace) {
  return Fails(effect, kNoFile, [] {});
}

bool IsFile(int file) {
  struct stat status{};
  return file > STDERR_FILENO && fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  if ((flags & O_CREAT) != 0 && access(path, F_OK) != 0 && Fails()) return -1;
  return openat(AT_FDCWD, path, flags, mode);
}
int open64(const char* path, int flags, ...) __attribute__((alias("open")));

ssize_t write(int file, const void* bytes, size_t size) {
  const auto put = [&](size_t count) { return syscall(SYS_write, file, bytes, count); };
  return IsFile(file) && Fails(Effect::kTakesSpace, file, [&] { put(size / 2); }) ? -1 : put(size);
}

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  const auto put = [&](size_t count) { return syscall(SYS_pwrite64, file, bytes, count, offset); };
  return Fails(Effect::kTakesSpace, file, [&] { put(size / 2); }) ? -1 : put(size);
}
ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  return pwrite(file, bytes, size, offset);
}

int fsync(int /*file*/) { return Fails() ? -1 : 0; }
int fdatasync(int /*file*/) { return Fails() ? -1 : 0; }

int mkdir(const char* path, mode_t mode) noexcept {
  return Fails() ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int link(const char* from, const char* to) noexcept {
  return Fails() ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  return Fails() ? -1
                 : Real<decltype(renameat2)>("renameat2")(from_folder, from, to_folder, to, flags);
}
int rename(const char* from, const char* to) noexcept {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int unlinkat(int folder, const char* path, int flags) noexcept {
  return Fails(Effect::kRemoves) ? -1 : Real<decltype(unlinkat)>("unlinkat")(folder, path, flags);
}
int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }
int rmdir(const char* path) noexcept { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
int remove(const char* path) noexcept {
  return Fails(Effect::kRemoves) ? -1 : Real<decltype(remove)>("remove")(path);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
