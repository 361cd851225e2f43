#include "cli/console.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "common/error.h"

namespace skep::cli {
namespace {

bool Write(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

void Console::WriteRows(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  EraseProgress();
  if (Write(stdout, text)) return;
  reader_gone_ = errno == EPIPE;
  throw Error(ErrorCode::kStorage, "Cannot write to standard output: {}",
              std::generic_category().message(errno));
}

void Console::Say(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  EraseProgress();
  Write(stderr, fmt::format("{}{}", message, message.ends_with('\n') ? "" : "\n"));
}

void Console::ShowProgress(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (text.empty()) {
    EraseProgress();
    return;
  }
  Write(stderr, fmt::format("\r{}\x1b[K", text));
  progress_shown_ = true;
}

void Console::EraseProgress() {
  if (progress_shown_) Write(stderr, "\r\x1b[K");
  progress_shown_ = false;
}

}  // namespace skep::cli
