#include "analyzer/view_text.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/clauses.h"

namespace skep {
namespace {

using Kind = sql::ExpressionKind;

// Nothing if no name reaches just this column, as when a subquery has two of one name.
std::optional<std::string> FullName(const NamedColumn& named, const Scope& scope) {
  // The parser's name for a query in parentheses.
  const bool has_table = !named.table.empty() && named.table != "_u";
  bool needs_database = false;
  for (const NamedColumn& other : scope.columns()) {
    if (other.table != named.table || other.column.id == named.column.id) continue;
    if (other.database != named.database) {
      needs_database = true;
    } else if (other.column.name == named.column.name) {
      return std::nullopt;
    }
  }
  std::string name;
  if (needs_database && !named.database.empty()) name = sql::QuoteIdentifier(named.database) + ".";
  if (has_table) name += sql::QuoteIdentifier(named.table) + ".";
  return name + sql::QuoteIdentifier(named.column.name);
}

}  // namespace

ViewText::ViewText(std::string text)
    : text_(std::move(text)), tokens_(sql::Tokenize(text_, sql::DoubleQuotes::kString)) {}

size_t ViewText::TokenAt(uint32_t offset) const {
  return std::ranges::lower_bound(tokens_, offset, {},
                                  [](const sql::Token& token) { return token.position.offset; }) -
         tokens_.begin();
}

bool ViewText::HasKey(size_t token, std::string_view key) const {
  return token < tokens_.size() && tokens_[token].key == key;
}

void ViewText::QualifyColumn(const sql::Expression& name, const plan::Column& column,
                             const Scope& scope) {
  const sql::Token& token = tokens_.at(TokenAt(name.position.offset));
  if (token.text != name.text) return;
  for (const Scope* block = &scope; block != nullptr; block = block->outer()) {
    for (const NamedColumn& named : block->columns()) {
      if (&named.column != &column) continue;
      if (auto full = FullName(named, *block)) edits_[token.position.offset] = {token.end, *full};
    }
  }
}

void ViewText::ListColumns(const sql::Expression& written, std::span<const NamedColumn> columns,
                           const Scope& scope) {
  size_t first = TokenAt(written.position.offset);
  size_t last = first;
  if (written.kind == Kind::kCall) {
    while (last < tokens_.size() && !HasKey(last, "*")) ++last;
    first = last;
  } else if (written.kind == Kind::kStar && !written.name.empty()) {
    last += 2;
    if (!written.text.empty()) first -= 2;
  } else if (written.kind == Kind::kField) {
    first -= 2;
  }
  const bool is_pattern = written.kind == Kind::kName || written.kind == Kind::kField;
  if (columns.empty() || (!is_pattern && !HasKey(last, "*"))) return;
  std::vector<std::string> names;
  for (const NamedColumn& named : columns) {
    std::optional<std::string> name = FullName(named, scope);
    if (!name) return;
    names.push_back(*std::move(name));
  }
  edits_[tokens_[first].position.offset] = {tokens_[last].end,
                                            fmt::to_string(fmt::join(names, ", "))};
}

void ViewText::QualifyByDatabase(uint32_t offset, const std::string& database) {
  edits_[offset] = {offset, sql::QuoteIdentifier(database) + "."};
}

std::string ViewText::Edited() const {
  std::string edited;
  uint32_t copied = 0;
  for (const auto& [start, edit] : edits_) {
    edited.append(text_, copied, start - copied).append(edit.second);
    copied = edit.first;
  }
  return edited.append(text_, copied);
}

ExpandedQuery ExpandQuery(const std::string& text, const Environment& environment) {
  ViewText edits(text);
  Analysis analysis(environment);
  analysis.view_text = &edits;
  const Block block = AnalyzeQueryBlock(analysis, *sql::ParseQuery(text), nullptr);
  for (const uint32_t offset : analysis.unqualified_tables) {
    edits.QualifyByDatabase(offset, environment.database);
  }
  ExpandedQuery expanded{edits.Edited()};
  for (const plan::Column& column : block.plan->columns) {
    expanded.column_names.push_back(column.name);
  }
  return expanded;
}

}  // namespace skep
