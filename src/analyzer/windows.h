#pragma once

#include <functional>

#include "analyzer/expression_analyzer.h"

namespace skep {

// The window calls of one SELECT.
class Windows {
 public:
  // `alias` is Clause::alias for the inside of the calls.
  Windows(Analysis& analysis, const std::vector<sql::NamedWindow>& named,
          std::function<Typed(const std::string&)> alias)
      : analysis_(analysis), named_(named), alias_(std::move(alias)) {}

  // Gives the call's value, as an expression over the columns that Apply adds.
  Typed Add(const sql::Expression& call, const sql::Window& over, const Function& function,
            ExpressionAnalyzer& analyzer);
  bool IsEmpty() const { return window_.calls.empty(); }
  // Refuses an expression that reaches a window call through an alias.
  void CheckUnusedBy(const plan::Expression& expression, std::string_view clause) const;
  // `rewrite` turns the calls' expressions into ones over `input`.
  plan::NodePtr Apply(plan::NodePtr input, const std::function<Typed(const Typed&)>& rewrite);

 private:
  sql::Window Resolve(sql::Window window) const;
  plan::WindowCall Specify(const sql::Window& window, ExpressionAnalyzer& analyzer) const;
  void SetFrame(const sql::WindowFrame& frame, plan::WindowCall& call) const;
  Typed AddRanking(const sql::Expression& call, plan::WindowCall window,
                   const TypedList& arguments);
  Typed AddValue(const sql::Expression& call, plan::WindowCall window, TypedList arguments);
  Typed AddColumn(plan::WindowCall call, const Type& type, const std::string& name);

  Analysis& analysis_;
  const std::vector<sql::NamedWindow>& named_;
  std::function<Typed(const std::string&)> alias_;
  // The calls of lead and lag that stand, with no OVER, in the arguments of these calls.
  std::unique_ptr<Windows> nested_;
  plan::Window window_;
  std::vector<plan::Column> columns_;
};

}  // namespace skep
