#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace skep {

// A java.util.regex pattern together with its matcher, so it serves one thread.
class Regex {
 public:
  // Throws for a wrong pattern.
  explicit Regex(std::string_view pattern);
  ~Regex();

  // Begins to search a text, which must outlive the search. Returns it as the positions below count
  // in it, which differs only if it is not valid UTF-8.
  std::string_view Start(std::string_view text);
  // Moves to the next match. Throws if it takes unreasonably long.
  bool Find();

  size_t group_count() const { return group_count_; }
  size_t begin() const { return begin_; }
  size_t end() const { return end_; }
  // Empty for a group that took no part in the match. Throws if there is no such group.
  std::optional<std::string_view> Group(int64_t number) const;
  // Appends a replacement, in which $1 and ${name} are groups and a backslash escapes.
  void Expand(std::string_view replacement, std::string& out) const;

 private:
  struct Program;

  Program& ProgramFor(bool ascii);
  bool Match(size_t from);

  std::string pattern_;
  std::optional<std::string> literal_;
  std::array<std::unique_ptr<Program>, 2> programs_;
  Program* program_ = nullptr;
  size_t group_count_ = 0;
  std::string repaired_;
  std::string_view text_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool started_ = false;
};

}  // namespace skep
