#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "analyzer/expression_builder.h"
#include "analyzer/retyping.h"
#include "analyzer/scope.h"

namespace skep {

class JavaFunction;
class ViewText;

// A finished query: the columns of its plan are its outputs, under their names.
struct Block {
  plan::NodePtr plan;
  std::vector<std::string> labels;
};

// The WITH queries of one clause. Each is analysed on first use, and once.
struct WithScope {
  const std::vector<sql::WithQuery>* queries = nullptr;
  WithScope* outer = nullptr;
  std::map<const sql::WithQuery*, plan::NodePtr> plans;  // null while one is being analysed
};

// What the clauses of one statement share.
class Analysis {
 public:
  explicit Analysis(const Environment& environment, std::shared_ptr<KeySource> keys = nullptr);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Settings& settings() const { return environment.settings; }
  const TimeZone& zone() const { return context_.zone; }
  const ExpressionBuilder& build() const { return builder_; }
  Retyping& retyping() { return retyping_; }

  // Null if the call is of a built-in, or of nothing.
  const Function* FindUserFunction(const sql::Expression& call);

  plan::Column NewColumn(Type type, std::string name);
  // The rows of `input` with just these new columns.
  plan::NodePtr Project(plan::NodePtr input, TypedList expressions,
                        std::span<const std::string> names);
  // The rows of `input` with its own columns and then these.
  plan::NodePtr Extend(plan::NodePtr input, const TypedList& expressions,
                       std::span<const std::string> names);
  // The columns of `input`, cast to the types and under the same names.
  plan::NodePtr CastColumns(const plan::NodePtr& input, std::span<const Type> types);
  // BETWEEN, IN, CASE and nullif repeat their operand, but a rand() in it must be drawn once. This
  // adds such calls to `input` as columns, and makes the expressions use those.
  plan::NodePtr DrawOnce(plan::NodePtr input, std::span<Typed> expressions);
  plan::NodePtr Filter(plan::NodePtr input, Typed condition);
  plan::SortKey SortKey(const Typed& expression, const sql::SortKey& key) const;

  // Its database is a view's own while that view is being expanded.
  Environment environment;
  WithScope* with = nullptr;
  int with_depth = 0;
  // Whether Hive would print the rows straight from the table's reader, with no job in between.
  bool is_fetch = false;
  // Keyed by table and version, so that all mentions of a table see one state of it.
  std::map<std::string, std::shared_ptr<const Snapshot>> snapshots;
  std::set<std::string> tables;
  std::set<uint32_t> unqualified_tables;
  std::vector<std::string> expanding;  // the views and macros being expanded, outermost first
  ViewText* view_text = nullptr;       // set while the text of a new view is expanded

  // Null inside another view or a macro, whose positions are in other texts.
  ViewText* TextToExpand() const { return expanding.empty() ? view_text : nullptr; }

 private:
  CallContext context_;
  ExpressionBuilder builder_{context_};
  Retyping retyping_{builder_};
  plan::ColumnId next_column_ = 0;
  // By database and name.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const JavaFunction>>
      user_functions_;
};

TypedList References(std::span<const plan::Column> columns);
// The plan's columns under one alias, renamed if `names` has any.
Source Name(plan::NodePtr plan, const std::string& alias, std::span<const sql::Identifier> names);

// Sets a variable until the end of the block.
template <typename T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  ~Override() { variable_ = std::move(saved_); }
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;

 private:
  T& variable_;
  T saved_;
};

// Marks a view or macro as being expanded until the end of the block, refusing a cycle.
class Expansion {
 public:
  Expansion(Analysis& analysis, std::string what);
  ~Expansion() { analysis_.expanding.pop_back(); }
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;

  // The error as the statement should report it: its position is in another text.
  Error Relocate(const Error& error) const;

 private:
  Analysis& analysis_;
};

}  // namespace skep
