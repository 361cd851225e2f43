#include "cli/completion.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "sql/script.h"

namespace skep::cli {
namespace {

using Names = std::vector<std::string>;

constexpr std::array<std::string_view, 7> kBeforeTable = {"describe", "desc", "formatted", "from",
                                                          "into",     "join", "table"};
constexpr std::array<std::string_view, 3> kBeforeDatabase = {"database", "schema", "use"};

bool IsNamePart(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

bool Contains(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void Add(Names& names, const Names& more) { names.insert(names.end(), more.begin(), more.end()); }

// In lower case, with their qualifiers. The parser is of no use here: the text is half typed.
Names Words(std::string_view text) {
  Names words(1);
  for (const char c : ToLower(text)) {
    if (IsNamePart(c)) {
      words.back() += c;
    } else if (c != '`' && !words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

// The columns of the tables among `words`; with a qualifier, of those that it names or aliases.
Names ColumnsInScope(Session& session, const Names& words, std::string_view qualifier) {
  const Names local_tables = session.TableNames(session.database());
  Names columns;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const size_t dot = word->rfind('.');
    const bool qualified = dot != std::string::npos;
    const std::string table = qualified ? word->substr(dot + 1) : *word;
    if (!qualified && !Contains(local_tables, table)) continue;
    auto alias = word + 1;
    if (alias != words.end() && *alias == "as") ++alias;
    if (qualifier.empty() || qualifier == table || (alias != words.end() && qualifier == *alias)) {
      Add(columns,
          session.ColumnNames(qualified ? word->substr(0, dot) : session.database(), table));
    }
  }
  return columns;
}

// In the case that the user has begun with.
Names KeywordsLike(std::string_view typed) {
  const bool lower = typed == ToLower(typed);
  Names keywords;
  for (const std::string_view keyword : sql::Keywords()) {
    keywords.push_back(lower ? ToLower(keyword) : std::string(keyword));
  }
  return keywords;
}

Names NamesAfter(Session& session, std::string_view previous, const Names& words) {
  if (Contains(kBeforeDatabase, previous)) return session.DatabaseNames();
  if (Contains(kBeforeTable, previous)) {
    Names names = session.TableNames(session.database());
    Add(names, session.DatabaseNames());
    return names;
  }
  return ColumnsInScope(session, words, "");
}

Names Matching(const Names& names, std::string_view typed) {
  std::set<std::string> matches;
  for (const std::string& name : names) {
    if (EqualsIgnoreCase(std::string_view(name).substr(0, typed.size()), typed)) {
      matches.insert(name);
    }
  }
  return {matches.begin(), matches.end()};
}

}  // namespace

Completion Complete(Session& session, std::string_view statement, size_t cursor) {
  size_t start = cursor;
  while (start > 0 && IsNamePart(statement[start - 1])) --start;
  const std::string_view word = statement.substr(start, cursor - start);
  const Names words = Words(statement);

  if (const size_t dot = word.rfind('.'); dot != std::string_view::npos) {
    const std::string qualifier = ToLower(word.substr(0, dot));
    const std::string typed(word.substr(dot + 1));
    Names names = session.TableNames(qualifier);
    Add(names, ColumnsInScope(session, words, qualifier));
    Add(names, session.ColumnNames(session.database(), qualifier));
    return {.typed = typed, .candidates = Matching(names, typed)};
  }

  const Names earlier = Words(statement.substr(0, start));
  const std::string previous = earlier.empty() ? "" : earlier.back();
  Names names = Matching(NamesAfter(session, previous, words), word);
  const bool name_expected =
      Contains(kBeforeTable, previous) || Contains(kBeforeDatabase, previous);
  if (!word.empty() && (names.empty() || !name_expected)) {
    Add(names, KeywordsLike(word));
    if (!earlier.empty()) {
      Add(names, Session::FunctionNames());
      Add(names, session.TableNames(session.database()));
    }
  }
  return {.typed = std::string(word), .candidates = Matching(names, word)};
}

}  // namespace skep::cli
