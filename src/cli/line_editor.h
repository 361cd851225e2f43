#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cli/completion.h"

struct editline;
struct history;

namespace skep::cli {

// Reads lines from the terminal with libedit: editing, history and completion.
class LineEditor {
 public:
  using Completer = std::function<Completion(std::string_view line, size_t cursor)>;

  struct Input {
    enum class Kind : uint8_t { kLine, kInterrupt, kEnd };
    Kind kind;
    std::string line;  // with its newline
  };

  LineEditor(std::string history_path, Completer completer);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  Input Read(std::string prompt);
  // Adds an entry, of any number of lines, to the history and to its file.
  void Remember(const std::string& entry);

 private:
  using HistoryPointer = std::unique_ptr<struct history, void (*)(struct history*)>;

  static LineEditor& Owner(editline* editor);
  HistoryPointer LoadHistory() const;
  unsigned char OnTab();

  std::string history_path_;
  Completer completer_;
  std::string prompt_;
  HistoryPointer history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace skep::cli
