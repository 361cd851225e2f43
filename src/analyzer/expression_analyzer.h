#pragma once

#include <functional>
#include <string_view>

#include "analyzer/analysis.h"

namespace skep {

class Grouping;
class Windows;

// What an expression may contain, and name, where it stands.
struct Clause {
  std::string_view name;  // for errors
  Grouping* grouping = nullptr;
  Windows* windows = nullptr;
  // Tried before the scope for a bare name; gives null to pass.
  std::function<Typed(const std::string&)> alias;
  // In the argument of a window call: its window, which a bare lead or lag takes as its own.
  const sql::Window* enclosing_window = nullptr;
};

// Types the expressions of one clause over the columns of its FROM. Aggregates and window calls are
// handed to the clause's collectors, and stand in the result as columns.
class ExpressionAnalyzer {
 public:
  ExpressionAnalyzer(Analysis& analysis, Scope& scope, Clause clause)
      : analysis_(analysis), build_(analysis.build()), scope_(scope), clause_(std::move(clause)) {}

  Typed Analyze(const sql::Expression& expression);
  // Expands each * among them, as among the arguments of a call.
  TypedList Analyze(std::span<const sql::ExpressionPtr> expressions);
  Typed Condition(const sql::Expression& expression);
  // A call of a table-generating function, as an array of its rows.
  Typed Generator(const sql::Expression& call);
  // Those of f(*) are all the columns.
  TypedList ArgumentsOf(const sql::Expression& call);
  Binding BindUserGenerator(const sql::Expression& call, const TypedList& arguments);
  std::vector<NamedColumn> Star(const sql::Expression& star);

  static bool IsGenerator(Analysis& analysis, const sql::Expression& expression);

  Analysis& analysis() const { return analysis_; }
  // For the arguments of an aggregate or a window call.
  ExpressionAnalyzer Within(Clause clause) const { return {analysis_, scope_, std::move(clause)}; }
  const Clause& clause() const { return clause_; }

 private:
  Typed Dispatch(const sql::Expression& expression);
  // The columns that a *, or a call f(*), stands for among arguments.
  TypedList StarArguments(const sql::Expression& written);
  Typed Name(const sql::Expression& name);
  Typed Field(const sql::Expression& field);
  Typed Call(const sql::Expression& call);
  Typed CallUserFunction(const Function& function, TypedList arguments) const;
  Typed Pinned(Typed argument) const;
  Typed Aggregate(const sql::Expression& call, const Function& function);
  Typed ExpandMacro(const sql::Expression& call, const Macro& macro);
  Typed Subquery(const sql::Expression& expression);
  Typed Quantified(plan::Comparison comparison, const Typed& value, const plan::NodePtr& rows);

  // special_forms.cpp
  Typed SpecialForm(const sql::Expression& call);
  Typed InList(const sql::Expression& call);
  Typed IsMissing(const Typed& value) const;

  Analysis& analysis_;
  const ExpressionBuilder& build_;
  Scope& scope_;
  Clause clause_;
};

std::optional<plan::Comparison> FindComparison(std::string_view name);

// An expression outside any query, over the given named values.
Typed AnalyzeOver(Analysis& analysis, const sql::Expression& expression, std::string_view clause,
                  std::span<const Field> names, const TypedList& values);

}  // namespace skep
