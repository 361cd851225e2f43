#include "sql/cursor.h"

#include <algorithm>
#include <charconv>

#include "common/strings.h"
#include "sql/parameter.h"
#include "sql/parse.h"

namespace skep::sql {
namespace {

std::string NearestKeyword(const Token& token, std::span<const std::string_view> phrases) {
  if (token.kind != TokenKind::kWord || token.key.size() < 3) return "";
  std::vector<std::string> words;
  for (const std::string_view phrase : phrases) {
    const std::string_view word = phrase.substr(0, phrase.find(' '));
    if (word.size() > 2 && word != token.key) words.emplace_back(word);
  }
  return SuggestName(token.key, words);
}

}  // namespace

Cursor::Cursor(std::string_view text, DoubleQuotes quotes, std::span<const Parameter> parameters)
    : text_(text), tokens_(Tokenize(text, quotes)) {
  size_t bound = 0;
  for (Token& token : tokens_) {
    if (token.key != "?") continue;
    if (bound == parameters.size()) {
      throw Error(ErrorCode::kSyntax, "No value was given for parameter {}", bound + 1)
          .At(token.position);
    }
    token.parameter = std::make_shared<Parameter>(parameters[bound++]);
  }
  if (bound < parameters.size()) {
    throw Error(ErrorCode::kSyntax, "The statement has {} parameters, but {} values were given",
                bound, parameters.size())
        .Remedy("A parameter is written ?, outside quotes.");
  }
}

const Token& Cursor::Peek(size_t ahead) const {
  return tokens_[std::min(index_ + ahead, tokens_.size() - 1)];
}

const Token& Cursor::Next() {
  const Token& token = Peek();
  if (token.kind != TokenKind::kEnd) ++index_;
  tried_.swap(tried_before_);
  tried_.clear();
  return token;
}

size_t Cursor::Match(std::string_view phrase, size_t ahead) const {
  for (size_t count = 1;; ++count) {
    const std::string& key = Peek(ahead + count - 1).key;
    if (key.empty() || !phrase.starts_with(key)) return 0;
    if (phrase.size() == key.size()) return count;
    if (phrase[key.size()] != ' ') return 0;
    phrase.remove_prefix(key.size() + 1);
  }
}

bool Cursor::AtAny(std::initializer_list<std::string_view> phrases, size_t ahead) const {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return At(phrase, ahead); });
}

bool Cursor::AtName(size_t ahead) const {
  const Token& token = Peek(ahead);
  return token.kind == TokenKind::kQuotedName ||
         (token.kind == TokenKind::kWord && !IsReserved(token.key));
}

bool Cursor::Accept(std::string_view phrase) {
  const size_t count = Match(phrase, 0);
  if (count == 0) tried_.push_back(phrase);
  for (size_t i = 0; i < count; ++i) Next();
  return count > 0;
}

bool Cursor::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Accept(phrase); });
}

void Cursor::Expect(std::string_view phrase) {
  if (Accept(phrase)) return;
  for (const std::string_view key : SplitAt(phrase, ' ')) {
    if (!Accept(key)) Fail(key.size() == 1 ? fmt::format("'{}'", key) : std::string(key));
  }
}

void Cursor::ExpectEnd() {
  if (At(";")) Next();
  if (Peek().kind != TokenKind::kEnd) Fail("the end of the statement");
}

Identifier Cursor::Name() {
  if (AtName()) return FieldName();
  if (Peek().kind != TokenKind::kWord) Fail("a name");
  throw Error(ErrorCode::kSyntax, "Expected a name but found the keyword {}", Peek().key)
      .At(position())
      .Remedy("To use it as a name, put it in back quotes.");
}

Identifier Cursor::FieldName() {
  if (Peek().kind != TokenKind::kWord && Peek().kind != TokenKind::kQuotedName) Fail("a name");
  const Token& token = Next();
  return {.name = ToLower(token.text), .position = token.position};
}

std::string Cursor::String() {
  if (const auto& given = Peek().parameter;
      given && given->type.IsText() && !given->value.IsNull()) {
    return Next().parameter->value.bytes();
  }
  if (!AtString()) Fail("a string in quotes");
  std::string text;
  while (AtString()) text += Next().text;
  return text;
}

int64_t Cursor::Integer() {
  const Token& token = Peek();
  if (const auto& given = token.parameter;
      given && given->type.IsInteger() && !given->value.IsNull() && given->value.integer() >= 0) {
    return Next().parameter->value.integer();
  }
  if (token.kind != TokenKind::kNumber || token.number != LiteralKind::kInteger) {
    Fail("a whole number");
  }
  int64_t value = 0;
  if (std::from_chars(token.text.data(), token.text.data() + token.text.size(), value).ec !=
      std::errc()) {
    Fail("a smaller number");
  }
  Next();
  return value;
}

std::string Cursor::TextSince(SourcePosition start) const {
  size_t first = index_;
  while (first > 0 && tokens_[first - 1].position.offset >= start.offset) --first;
  std::string text;
  size_t copied = start.offset;
  for (const Token& token : std::span(tokens_).subspan(first, index_ - first)) {
    if (token.parameter) {
      throw Error(ErrorCode::kSemantic, "A definition that is kept as text cannot have parameters")
          .At(token.position);
    }
    if (token.kind != TokenKind::kQuotedName) continue;
    text.append(text_.substr(copied, token.position.offset - copied));
    text.append(QuoteIdentifier(token.text));
    copied = token.end;
  }
  return text.append(text_.substr(copied, tokens_[index_ - 1].end - copied));
}

void Cursor::Fail(std::string_view expected) const {
  constexpr size_t kLongestShown = 40;
  const Token& token = Peek();
  const size_t size = std::min<size_t>(token.end - token.position.offset, kLongestShown);
  const std::string_view source = text_.substr(token.position.offset, size);
  std::string found = fmt::format("'{}'", source.substr(0, source.find('\n')));
  if (token.kind == TokenKind::kString) found = "a string";
  if (token.kind == TokenKind::kEnd) found = "the end of the statement";
  Error error(ErrorCode::kSyntax, "Expected {} but found {}", expected, found);

  std::string suggestion = NearestKeyword(token, tried_);
  if (suggestion.empty() && index_ > 0) {
    // A misspelt keyword is often taken for an alias, and the error shows one token later.
    const Token& before = tokens_[index_ - 1];
    std::vector<std::string_view> phrases = tried_;
    phrases.insert(phrases.end(), tried_before_.begin(), tried_before_.end());
    if (!IsKeyword(before.key)) suggestion = NearestKeyword(before, phrases);
    if (!suggestion.empty()) {
      error = Error(ErrorCode::kSyntax, "Expected {} but found '{}' and {}", expected, before.text,
                    found);
      error.At(before.position);
    }
  }
  if (!suggestion.empty()) error.Remedy(suggestion);
  throw error.At(token.position);
}

void Cursor::Refuse(std::string_view feature) const {
  throw Error(ErrorCode::kUnsupported, "Skep does not support {}", feature).At(position());
}

Cursor::Level::Level(Cursor& cursor) : cursor_(cursor), outer_height_(cursor.height_) {
  if (cursor.depth_ >= kMaxNesting) ThrowTooDeep(cursor.position());
  ++cursor.depth_;
  cursor.height_ = 0;
}

Cursor::Level::~Level() {
  --cursor_.depth_;
  cursor_.height_ = std::max(outer_height_, cursor_.height_);
}

void Cursor::Reach(int height) {
  height_ = std::max(height_, height);
  if (height_ > kMaxNesting) ThrowTooDeep(position());
}

}  // namespace skep::sql
