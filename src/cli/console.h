#pragma once

#include <mutex>
#include <string_view>

namespace skep::cli {

// Standard output and standard error, kept clear of the progress line. Safe on any thread.
class Console {
 public:
  // To standard output, unbuffered. Throws kStorage.
  void WriteRows(std::string_view text);
  // A line to standard error.
  void Say(std::string_view message);

  // Draws over the last progress line. An empty text erases it.
  void ShowProgress(std::string_view text);

  // Whether the program that read standard output has ended, as `head` does.
  bool reader_gone() const { return reader_gone_; }

 private:
  void EraseProgress();

  std::mutex mutex_;
  bool progress_shown_ = false;
  bool reader_gone_ = false;
};

}  // namespace skep::cli
