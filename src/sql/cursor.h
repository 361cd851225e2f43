#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"

namespace skep::sql {

// The parser's place in a statement's tokens. A `phrase` is one or more token keys separated by
// spaces, such as "IF NOT EXISTS" or ", LATERAL", and must outlive the cursor.
class Cursor {
 public:
  Cursor(std::string_view text, DoubleQuotes quotes, std::span<const Parameter> parameters = {});

  // Past the end, this is the end token.
  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();
  SourcePosition position() const { return Peek().position; }
  // How far ahead the token after the parenthesis that opens at `ahead` is.
  size_t PastCloser(size_t ahead) const { return Peek(ahead).closer + 1 - index_; }

  bool At(std::string_view phrase, size_t ahead = 0) const { return Match(phrase, ahead) > 0; }
  bool AtAny(std::initializer_list<std::string_view> phrases, size_t ahead = 0) const;
  bool AtName(size_t ahead = 0) const;
  bool AtString() const { return Peek().kind == TokenKind::kString; }
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);
  void Expect(std::string_view phrase);
  void ExpectEnd();

  Identifier Name();
  // After a point, where a reserved word is a name too.
  Identifier FieldName();
  // These two also take a parameter of their type. The first joins adjacent literals.
  std::string String();
  int64_t Integer();

  // The source from `start` to the end of the last token taken, with quoted names in back quotes.
  std::string TextSince(SourcePosition start) const;

  // A syntax error at the next token. Names the keyword that was probably meant, if there is one.
  [[noreturn]] void Fail(std::string_view expected) const;
  // An error for valid HiveQL, at the next token.
  [[noreturn]] void Refuse(std::string_view feature) const;

  // Items separated by commas, each read by `parse`.
  template <typename Parse>
  auto List(Parse parse) {
    std::vector<decltype(parse(*this))> items;
    do {
      items.push_back(parse(*this));
    } while (Accept(","));
    return items;
  }
  template <typename Parse>
  auto ListInParentheses(Parse parse) {
    Expect("(");
    auto items = List(parse);
    Expect(")");
    return items;
  }

  // Held while a nested part is parsed. Together with Reach and Grow it bounds both the parser's
  // recursion and the height of the tree, which loops can raise too (a + b + c ...).
  class Level {
   public:
    explicit Level(Cursor& cursor);
    ~Level();
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    Cursor& cursor_;
    int outer_height_;
  };
  // The height of what has been built in the current level.
  int height() const { return height_; }
  void Reach(int height);
  void Grow() { Reach(height_ + 1); }

  // For Statement::properties.
  std::vector<std::pair<std::string, std::string>> properties_read;

 private:
  // The count of tokens matched, or 0.
  size_t Match(std::string_view phrase, size_t ahead) const;

  std::string_view text_;
  std::vector<Token> tokens_;
  size_t index_ = 0;
  // The phrases that were looked for in vain at this token and at the one before.
  std::vector<std::string_view> tried_;
  std::vector<std::string_view> tried_before_;
  int depth_ = 0;
  int height_ = 0;
};

}  // namespace skep::sql
