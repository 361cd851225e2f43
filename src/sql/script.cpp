#include "sql/script.h"

#include "common/strings.h"
#include "sql/command.h"

namespace skep::sql {

void ScriptSplitter::Append(std::string_view text) {
  const size_t finished = start_.value_or(cursor_);
  if (finished > buffer_.size() / 2) {
    buffer_.erase(0, finished);
    cursor_ -= finished;
    if (start_) start_ = 0;
  }
  buffer_ += text;
}

std::optional<ScriptStatement> ScriptSplitter::Next() {
  if (!Scan(/*at_end=*/false)) return std::nullopt;
  return Take(cursor_++);
}

std::optional<ScriptStatement> ScriptSplitter::Finish() {
  Scan(/*at_end=*/true);
  std::optional<ScriptStatement> last;
  if (start_) {
    last = Take(cursor_);
  } else if (state_ == State::kBlockComment) {
    // A comment that is never closed may hide statements; the parser reports it.
    last = {.text = "/*", .line = line_};
  }
  buffer_.clear();
  cursor_ = 0;
  state_ = State::kCode;
  return last;
}

ScriptStatement ScriptSplitter::Take(size_t end) {
  const std::string_view text = Trim(std::string_view(buffer_).substr(*start_, end - *start_));
  ScriptStatement statement{.text = std::string(text), .line = start_line_};
  if (InCommand()) {
    for (size_t at = 0; (at = statement.text.find("\\;", at)) != std::string::npos;) {
      statement.text.erase(at, 1);
    }
  }
  start_.reset();
  return statement;
}

bool ScriptSplitter::InCommand() const {
  constexpr size_t kEnoughToTell = 32;
  return start_ && IsCommand(std::string_view(buffer_).substr(*start_, kEnoughToTell));
}

// Stops at the semicolon that ends a statement and says so, or else where more text is needed.
bool ScriptSplitter::Scan(bool at_end) {
  while (cursor_ < buffer_.size()) {
    const std::string_view rest = std::string_view(buffer_).substr(cursor_);
    const bool may_start_pair = std::string_view("-/*\\").find(rest[0]) != std::string_view::npos;
    if (rest.size() == 1 && may_start_pair && !at_end) return false;
    if (state_ == State::kCode && rest[0] == ';' && start_) return true;
    const size_t size = state_ == State::kCode ? StepInCode(rest, at_end) : StepOutsideCode(rest);
    if (size == 0) return false;
    for (const char c : rest.substr(0, size)) {
      line_ += c == '\n' ? 1 : 0;
      ++cursor_;
    }
  }
  return false;
}

size_t ScriptSplitter::StepInCode(std::string_view rest, bool at_end) {
  if (rest.starts_with("--")) {
    state_ = State::kLineComment;
    return 2;
  }
  if (rest.starts_with("/*") && !InCommand()) {
    state_ = State::kBlockComment;
    return 2;
  }
  const char first = rest[0];
  if (static_cast<unsigned char>(first) <= ' ' || first == ';') return 1;
  if (!start_) {
    start_ = cursor_;
    start_line_ = line_;
  }
  if (first != '\'' && first != '"' && first != '`') return rest.starts_with("\\;") ? 2 : 1;
  if (!InCommand()) {
    state_ = State::kQuoted;
    quote_ = first;
    return 1;
  }
  const size_t end = rest.find_first_of(std::string{first, '\n'}, 1);
  if (end == std::string_view::npos) return at_end ? 1 : 0;
  return rest[end] == first ? end + 1 : 1;
}

size_t ScriptSplitter::StepOutsideCode(std::string_view rest) {
  if (state_ == State::kQuoted && quote_ != '`' && rest[0] == '\\') return 2;
  const std::string_view closer = state_ == State::kQuoted        ? std::string_view(&quote_, 1)
                                  : state_ == State::kLineComment ? "\n"
                                                                  : "*/";
  if (!rest.starts_with(closer)) return 1;
  state_ = State::kCode;
  return closer.size();
}

}  // namespace skep::sql
