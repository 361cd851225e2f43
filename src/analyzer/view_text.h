#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "analyzer/scope.h"
#include "sql/lexer.h"

namespace skep {

// A query whose meaning does not change when its tables gain columns: each * and pattern is a list
// of columns, and columns, tables and functions are qualified (Hive's viewExpandedText).
struct ExpandedQuery {
  std::string text;
  std::vector<std::string> column_names;
};

ExpandedQuery ExpandQuery(const std::string& text, const Environment& environment);

// The text by which a view runs.
inline const std::string& DefinitionOf(const Table& view) {
  return view.view_expanded_text.empty() ? view.view_text : view.view_expanded_text;
}

// Collects the edits that make such a text, while the original is analysed. Nodes that the parser
// made up, and so have no tokens of their own, are left alone.
class ViewText {
 public:
  explicit ViewText(std::string text);

  void QualifyColumn(const sql::Expression& name, const plan::Column& column, const Scope& scope);
  // `written` is a *, a column pattern, or a call f(*).
  void ListColumns(const sql::Expression& written, std::span<const NamedColumn> columns,
                   const Scope& scope);
  void QualifyByDatabase(uint32_t offset, const std::string& database);

  std::string Edited() const;

 private:
  size_t TokenAt(uint32_t offset) const;
  bool HasKey(size_t token, std::string_view key) const;

  std::string text_;
  std::vector<sql::Token> tokens_;
  // By the offset of its start: the end of the text to replace, and what takes its place.
  std::map<uint32_t, std::pair<uint32_t, std::string>> edits_;
};

}  // namespace skep
