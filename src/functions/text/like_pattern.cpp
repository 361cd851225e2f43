#include "functions/text/like_pattern.h"

#include <utility>

#include "types/find_bytes.h"
#include "types/utf8.h"

namespace skep {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Most texts differ in the first byte, which spares the call of memcmp.
bool HasAt(std::string_view text, size_t at, std::string_view literal) {
  if (literal.empty()) return true;
  return literal.size() <= text.size() - at && text[at] == literal.front() &&
         std::memcmp(text.data() + at, literal.data(), literal.size()) == 0;
}

size_t SkipCharacters(std::string_view text, size_t at, size_t count) {
  for (; count > 0; --count) {
    if (at == text.size()) return kNone;
    ++at;
    while (at < text.size() && !StartsCharacter(text[at])) ++at;
  }
  return at;
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern) {
  Segment segment;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%') {
      if (!std::exchange(has_percent_, true)) {
        head_ = segment;
      } else if (!segment.empty()) {
        middle_.push_back(segment);
      }
      segment.clear();
    } else if (pattern[i] == '_') {
      if (segment.empty() || !segment.back().literal.empty()) segment.emplace_back();
      ++segment.back().wildcards;
    } else {
      const std::string_view pair = pattern.substr(i, 2);
      if (pair == "\\%" || pair == "\\_") ++i;
      if (segment.empty()) segment.emplace_back();
      segment.back().literal += pattern[i];
    }
  }
  (has_percent_ ? tail_ : head_) = std::move(segment);
  if (!head_.empty() || !tail_.empty()) return;
  for (const Segment& inner : middle_) {
    for (const Piece& piece : inner) {
      if (piece.literal.size() > inner_literal_.size()) inner_literal_ = piece.literal;
    }
  }
}

inline size_t LikePattern::MatchAt(const Segment& segment, std::string_view text, size_t at) {
  for (const Piece& piece : segment) {
    at = SkipCharacters(text, at, piece.wildcards);
    if (at == kNone || !HasAt(text, at, piece.literal)) return kNone;
    at += piece.literal.size();
  }
  return at;
}

inline size_t LikePattern::MatchAtEnd(const Segment& segment, std::string_view text) {
  size_t at = text.size();
  for (auto piece = segment.rbegin(); piece != segment.rend(); ++piece) {
    if (piece->literal.size() > at) return kNone;
    at -= piece->literal.size();
    if (!HasAt(text, at, piece->literal)) return kNone;
    for (size_t i = 0; i < piece->wildcards; ++i) {
      if (at == 0) return kNone;
      --at;
      while (at > 0 && !StartsCharacter(text[at])) --at;
    }
  }
  return at;
}

inline size_t LikePattern::Find(const Segment& segment, std::string_view text, size_t from) {
  const Piece& first = segment.front();
  for (size_t at = SkipCharacters(text, from, first.wildcards); at != kNone; ++at) {
    at = FindBytes(text, first.literal, at);
    if (at == kNone) break;
    size_t end = at + first.literal.size();
    for (size_t i = 1; i < segment.size() && end != kNone; ++i) {
      end = SkipCharacters(text, end, segment[i].wildcards);
      if (end == kNone) return kNone;
      end = HasAt(text, end, segment[i].literal) ? end + segment[i].literal.size() : kNone;
    }
    if (end != kNone) return end;
  }
  return kNone;
}

// The earliest match of each segment leaves the most room for the rest, so nothing is tried twice.
bool LikePattern::Matches(std::string_view text) const {
  size_t at = MatchAt(head_, text, 0);
  if (!has_percent_) return at == text.size();
  if (at == kNone) return false;
  const size_t end = MatchAtEnd(tail_, text);
  if (end == kNone || end < at) return false;
  text = text.substr(0, end);
  for (const Segment& segment : middle_) {
    at = Find(segment, text, at);
    if (at == kNone) return false;
  }
  return true;
}

}  // namespace skep
