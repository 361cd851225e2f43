#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/parse.h"

namespace skep::sql {

enum class TokenKind : uint8_t { kWord, kQuotedName, kString, kNumber, kSymbol, kEnd };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  LiteralKind number = LiteralKind::kInteger;
  SourcePosition position;
  uint32_t end = 0;  // The offset just past the token.
  // For "(", the index of its ")", or of the end token if it has none.
  uint32_t closer = 0;
  // A name without its quotes, a string unescaped, a number without its suffix.
  std::string text;
  // What the grammar matches: a word in upper case, or a symbol's usual spelling. Otherwise empty.
  std::string key;
  // For a ?.
  std::shared_ptr<const Parameter> parameter;
};

// Drops comments, hints among them. The last token is a kEnd.
std::vector<Token> Tokenize(std::string_view text, DoubleQuotes quotes);

// Whether an upper-case word needs back quotes to be a name.
bool IsReserved(std::string_view word);
bool IsKeyword(std::string_view word);

[[noreturn]] void ThrowTooDeep(SourcePosition position);

}  // namespace skep::sql
