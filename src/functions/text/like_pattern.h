#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace skep {

// A pattern of LIKE: % is any text and _ any character. A backslash escapes only those two.
class LikePattern {
 public:
  explicit LikePattern(std::string_view pattern);

  bool Matches(std::string_view text) const;
  // The longest bytes that every match has. Empty if the pattern is tied to an end of the text,
  // which is then quicker to look at.
  std::string_view InnerLiteral() const { return inner_literal_; }

 private:
  // Some characters of any kind, then exact bytes.
  struct Piece {
    size_t wildcards = 0;
    std::string literal;
  };
  // What lies between two percent signs.
  using Segment = std::vector<Piece>;

  // These return where the match ends, or npos.
  static size_t MatchAt(const Segment& segment, std::string_view text, size_t at);
  static size_t Find(const Segment& segment, std::string_view text, size_t from);
  // Where a match that ends with the text begins, or npos.
  static size_t MatchAtEnd(const Segment& segment, std::string_view text);

  Segment head_;
  std::vector<Segment> middle_;
  Segment tail_;
  std::string inner_literal_;
  bool has_percent_ = false;
};

}  // namespace skep
