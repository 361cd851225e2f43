// Cuts a script into statements, without parsing them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace skep::sql {

struct ScriptStatement {
  std::string text;  // Without leading comments, surrounding space or the semicolon; never empty.
  int line = 1;      // The script's line on which `text` starts.
};

// Takes text in pieces of any size and yields each statement once its semicolon has arrived.
// A semicolon in quotes or in a comment ends nothing, and neither does `\;`. The value of a SET is
// raw text: a quote that its line does not close is an ordinary character there.
class ScriptSplitter {
 public:
  void Append(std::string_view text);

  // The next complete statement, if there is one.
  std::optional<ScriptStatement> Next();

  // At the end of the input, once Next() has nothing: the last statement, if it had no semicolon.
  // Leaves the splitter empty, so a shell can also call it to discard what was typed.
  std::optional<ScriptStatement> Finish();

  // Once Next() has nothing: whether a statement has begun and awaits its end.
  bool InStatement() const { return start_ || state_ == State::kBlockComment; }

 private:
  enum class State : uint8_t { kCode, kQuoted, kLineComment, kBlockComment };

  bool Scan(bool at_end);
  // These give the count of characters to pass, which is 0 when more text is needed.
  size_t StepInCode(std::string_view rest, bool at_end);
  size_t StepOutsideCode(std::string_view rest);
  bool InCommand() const;
  ScriptStatement Take(size_t end);

  std::string buffer_;
  size_t cursor_ = 0;
  std::optional<size_t> start_;
  State state_ = State::kCode;
  char quote_ = 0;
  int line_ = 1;
  int start_line_ = 1;
};

// HiveQL's keywords, reserved or not, in upper case and sorted.
std::span<const std::string_view> Keywords();

}  // namespace skep::sql
