#include "analyzer/expression_analyzer.h"

#include <algorithm>
#include <array>

#include "analyzer/clauses.h"
#include "analyzer/grouping.h"
#include "analyzer/lazy_arguments.h"
#include "analyzer/literals.h"
#include "analyzer/view_text.h"
#include "analyzer/windows.h"
#include "functions/unavailable.h"
#include "plan/squares.h"

namespace skep {
namespace {

using plan::Comparison;
using Kind = sql::ExpressionKind;

const Function& ResolveFunction(Analysis& analysis, const sql::Expression& call) {
  if (const Function* function = analysis.FindUserFunction(call)) return *function;
  const std::string& name = call.name;
  if (const Function* function = FindFunction(name)) return *function;
  if (const std::optional<std::string> reason = WhyUnavailable(name)) {
    throw Error(ErrorCode::kUnsupported, "{}", *reason);
  }
  std::vector<std::string> names;
  for (const Function& function : AllFunctions()) {
    names.emplace_back(function.name);
    names.insert(names.end(), function.aliases.begin(), function.aliases.end());
  }
  throw Error(ErrorCode::kFunctionNotFound, "Invalid function '{}'", name)
      .Remedy(SuggestName(name, names));
}

Comparison Opposite(Comparison comparison) {
  constexpr std::array kOpposites = {Comparison::kNotEqual,       Comparison::kEqual,
                                     Comparison::kGreaterOrEqual, Comparison::kGreater,
                                     Comparison::kLessOrEqual,    Comparison::kLess};
  return kOpposites.at(static_cast<size_t>(comparison));
}

bool IsNegativeLiteral(const sql::Expression& call) {
  return call.kind == Kind::kCall && call.name == "negative" && call.children.size() == 1 &&
         IsNumberLiteral(*call.children[0]);
}

template <typename Body>
auto At(const sql::Expression& expression, Body&& body) {
  try {
    return body();
  } catch (Error& error) {
    error.At(expression.position);
    throw;
  }
}

}  // namespace

Typed ExpressionAnalyzer::Analyze(const sql::Expression& expression) {
  Typed value = At(expression, [&] { return Dispatch(expression); });
  if (expression.kind == Kind::kCast) {
    const sql::Expression& operand = *expression.children[0];
    const bool stays_literal =
        value->type.IsInteger() && (IsNumberLiteral(operand) || IsNegativeLiteral(operand));
    return stays_literal ? value : AsComputed(std::move(value), "cast");
  }
  const bool is_call = expression.kind == Kind::kCall && !IsNegativeLiteral(expression);
  return is_call ? AsComputed(std::move(value), expression.name) : value;
}

TypedList ExpressionAnalyzer::Analyze(std::span<const sql::ExpressionPtr> expressions) {
  TypedList typed;
  typed.reserve(expressions.size());
  for (const sql::ExpressionPtr& expression : expressions) {
    if (expression->kind != Kind::kStar) {
      typed.push_back(Analyze(*expression));
      continue;
    }
    std::ranges::copy(StarArguments(*expression), std::back_inserter(typed));
  }
  return typed;
}

TypedList ExpressionAnalyzer::StarArguments(const sql::Expression& written) {
  std::vector<NamedColumn> columns =
      written.kind == Kind::kStar ? Star(written) : Star({.position = written.position});
  std::erase_if(columns, [](const NamedColumn& named) { return named.is_partition; });
  if (ViewText* text = analysis_.TextToExpand()) text->ListColumns(written, columns, scope_);
  TypedList values;
  for (const NamedColumn& named : columns) values.push_back(plan::Reference(named.column));
  return values;
}

Typed ExpressionAnalyzer::Condition(const sql::Expression& expression) {
  return At(expression, [&] { return build_.ToBoolean(Dispatch(expression)); });
}

Typed ExpressionAnalyzer::Dispatch(const sql::Expression& expression) {
  switch (expression.kind) {
    case Kind::kLiteral:
      return AnalyzeLiteral(expression, false, analysis_.zone());
    case Kind::kName:
      return Name(expression);
    case Kind::kField:
      return Field(expression);
    case Kind::kCall:
      return Call(expression);
    case Kind::kCast:
      return build_.Cast(Pinned(Analyze(*expression.children[0])),
                         expression.type.value_or(Type()));
    case Kind::kInterval:
      return build_.CallFunction("internal_interval", {ExpressionBuilder::String(expression.name),
                                                       Analyze(*expression.children[0])});
    case Kind::kScalarSubquery:
    case Kind::kExists:
    case Kind::kInSubquery:
    case Kind::kAnySubquery:
    case Kind::kAllSubquery:
      return Subquery(expression);
    case Kind::kStar:
      throw Error(ErrorCode::kSemantic, "* cannot stand here");
    case Kind::kDefault:
      throw Error(ErrorCode::kSemantic, "DEFAULT can only be a whole value of an INSERT");
  }
  return nullptr;
}

std::vector<NamedColumn> ExpressionAnalyzer::Star(const sql::Expression& star) {
  using Visibility = NamedColumn::Visibility;
  std::vector<NamedColumn> columns;
  for (const NamedColumn& named : scope_.columns()) {
    if (star.name.empty() ? named.visibility == Visibility::kPlain
                          : named.table == star.name && named.visibility != Visibility::kVirtual) {
      columns.push_back(named);
    }
  }
  if (columns.empty()) {
    At(star, [&] {
      if (!star.name.empty() && scope_.Find("", "", star.name, star.position) != nullptr) {
        throw Error(ErrorCode::kSemantic, "{0}.* needs a table, and '{0}' is a column", star.name)
            .Remedy("Name the fields of a struct one by one, or use inline(array(...)).");
      }
      if (!star.name.empty()) scope_.ThrowUnknown("", star.name);
      throw Error(ErrorCode::kSemantic, "* needs a FROM clause that has columns");
    });
  }
  return columns;
}

Typed ExpressionAnalyzer::Name(const sql::Expression& name) {
  if (Typed aliased = clause_.alias ? clause_.alias(name.name) : nullptr) return aliased;
  if (const plan::Column* column = scope_.Find("", "", name.name, name.position)) {
    if (ViewText* text = analysis_.TextToExpand();
        text != nullptr && clause_.name != "TABLESAMPLE") {
      text->QualifyColumn(name, *column, scope_);
    }
    return plan::Reference(*column);
  }
  if (name.name == "grouping__id" && clause_.grouping != nullptr) return clause_.grouping->SetId();
  scope_.ThrowUnknown("", name.name);
}

Typed ExpressionAnalyzer::Field(const sql::Expression& field) {
  const sql::Expression& object = *field.children[0];
  const bool qualified = object.kind == Kind::kField && object.children[0]->kind == Kind::kName;
  if (object.kind == Kind::kName || qualified) {
    const std::string_view database = qualified ? object.children[0]->name : std::string_view();
    if (const auto* column = scope_.Find(database, object.name, field.name, field.position)) {
      return plan::Reference(*column);
    }
    if (!qualified && scope_.HasTable(object.name) &&
        scope_.Find("", "", object.name, object.position) == nullptr) {
      scope_.ThrowUnknown(object.name, field.name);
    }
  }
  return ExpressionBuilder::Field(Analyze(object), field.name);
}

TypedList ExpressionAnalyzer::ArgumentsOf(const sql::Expression& call) {
  return call.star ? StarArguments(call) : Analyze(call.children);
}

bool ExpressionAnalyzer::IsGenerator(Analysis& analysis, const sql::Expression& expression) {
  if (expression.kind != Kind::kCall) return false;
  const Function* function = At(expression, [&] { return analysis.FindUserFunction(expression); });
  if (function == nullptr) function = FindFunction(expression.name);
  return function != nullptr && function->kind == FunctionKind::kTableGenerating;
}

Typed ExpressionAnalyzer::Generator(const sql::Expression& call) {
  return At(call, [&] {
    const Function& function = ResolveFunction(analysis_, call);
    if (function.kind != FunctionKind::kTableGenerating) {
      throw Error(ErrorCode::kSemantic, "{} is not a table-generating function", call.name);
    }
    return analysis_.FindUserFunction(call) != nullptr
               ? CallUserFunction(function, ArgumentsOf(call))
               : build_.CallFunction(call.name, ArgumentsOf(call));
  });
}

Binding ExpressionAnalyzer::BindUserGenerator(const sql::Expression& call,
                                              const TypedList& arguments) {
  return At(call, [&] {
    return analysis_.FindUserFunction(call)->bind(build_.Describe(call.name, arguments));
  });
}

Typed ExpressionAnalyzer::CallUserFunction(const Function& function, TypedList arguments) const {
  const Binding binding = function.bind(build_.Describe(function.name, arguments));
  return ExpressionBuilder::Apply(std::string(function.name), binding, std::move(arguments));
}

Typed ExpressionAnalyzer::Call(const sql::Expression& call) {
  if (const auto* macros = analysis_.environment.macros; macros != nullptr) {
    if (const auto macro = macros->find(call.name); macro != macros->end()) {
      return ExpandMacro(call, macro->second);
    }
  }
  if (IsNegativeLiteral(call)) return AnalyzeLiteral(*call.children[0], true, analysis_.zone());
  const Function& function = ResolveFunction(analysis_, call);
  if (!call.window && clause_.enclosing_window != nullptr &&
      (call.name == "lead" || call.name == "lag")) {
    return clause_.windows->Add(call, *clause_.enclosing_window, function, *this);
  }
  if (call.window) {
    if (clause_.windows == nullptr || clause_.enclosing_window != nullptr) {
      throw Error(ErrorCode::kSemantic, "A window function cannot be used in {}", clause_.name);
    }
    return clause_.windows->Add(call, *call.window, function, *this);
  }
  if (function.kind == FunctionKind::kAggregate || !call.within_group.empty()) {
    return Aggregate(call, function);
  }
  if (call.distinct) {
    throw Error(ErrorCode::kSemantic, "DISTINCT needs an aggregate, and {} is not one", call.name);
  }
  if (function.kind == FunctionKind::kTableGenerating) {
    throw Error(ErrorCode::kSemantic,
                "The table-generating function {} must be the only item of its SELECT", call.name)
        .Remedy("Use LATERAL VIEW to combine it with other columns.");
  }
  if (function.kind == FunctionKind::kSpecialForm) return SpecialForm(call);
  TypedList arguments = ArgumentsOf(call);
  if (call.type) arguments.push_back(ExpressionBuilder::Null(*call.type));
  for (Typed& argument : arguments) argument = Pinned(argument);
  if (analysis_.FindUserFunction(call) != nullptr) {
    return analysis_.retyping().Call(
        arguments, [&](TypedList given) { return CallUserFunction(function, std::move(given)); });
  }
  return SkipUnneededArguments(build_, analysis_.retyping().CallFunction(call.name, arguments));
}

Typed ExpressionAnalyzer::Pinned(Typed argument) const {
  if (argument->kind != plan::ExpressionKind::kColumn) return argument;
  const auto pinned = scope_.pinned.find(argument->column);
  return pinned == scope_.pinned.end() ? argument : pinned->second;
}

Typed ExpressionAnalyzer::Aggregate(const sql::Expression& call, const Function& function) {
  if (Scope* outer = scope_.outer(); clause_.grouping == nullptr && clause_.name == "WHERE" &&
                                     outer != nullptr && outer->having != nullptr) {
    return ExpressionAnalyzer(analysis_, *outer, {"HAVING", outer->having})
        .Aggregate(call, function);
  }
  if (clause_.grouping == nullptr) {
    throw Error(ErrorCode::kSemantic, "The aggregate {} cannot be used in {}", call.name,
                clause_.name);
  }
  ExpressionAnalyzer arguments = Within({.name = "the argument of an aggregate"});
  const bool is_variance =
      function.name.starts_with("var_") || function.name.starts_with("stddev_");
  const bool from_squares = is_variance && analysis_.settings().GetBool("hive.cbo.enable", true);
  return BindAggregate(call, function, arguments, [&](plan::Total total, const Type& type) {
    if (from_squares && !total.aggregator) total.name = plan::kFromSquares;
    return clause_.grouping->AddTotal(std::move(total), type, call.name);
  });
}

Typed ExpressionAnalyzer::ExpandMacro(const sql::Expression& call, const Macro& macro) {
  TypedList arguments = Analyze(call.children);
  if (arguments.size() != macro.parameters.size()) {
    throw Error(ErrorCode::kWrongArgumentCount, "The macro {} takes {} arguments, not {}",
                call.name, macro.parameters.size(), arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = build_.Cast(arguments[i], macro.parameters[i].type);
  }
  const Expansion expansion(analysis_, "macro " + call.name);
  try {
    return AnalyzeOver(analysis_, *macro.body, "a macro", macro.parameters, arguments);
  } catch (const Error& error) {
    throw expansion.Relocate(error);
  }
}

Typed ExpressionAnalyzer::Subquery(const sql::Expression& expression) {
  const plan::NodePtr rows = AnalyzeQueryBlock(analysis_, *expression.subquery, &scope_).plan;
  if (expression.kind == Kind::kExists) {
    return MakeExpression(
        {.kind = plan::ExpressionKind::kExists, .type = TypeKind::kBoolean, .subquery = rows});
  }
  if (rows->columns.size() != 1 || expression.children.size() > 1) {
    throw Error(ErrorCode::kSemantic,
                "This subquery must have one column, and be compared with one")
        .Remedy("Use EXISTS to match on several columns.");
  }
  if (expression.kind == Kind::kScalarSubquery) {
    return MakeExpression({.kind = plan::ExpressionKind::kScalarSubquery,
                           .type = rows->columns[0].type,
                           .subquery = rows});
  }
  const Typed value = Analyze(*expression.children[0]);
  if (expression.kind == Kind::kInSubquery) return Quantified(Comparison::kEqual, value, rows);
  const Comparison comparison =
      FindComparison(expression.name).value_or(Comparison::kNullSafeEqual);
  if (comparison == Comparison::kNullSafeEqual) {
    throw Error(ErrorCode::kSemantic, "{} cannot be used with ANY or ALL", expression.name);
  }
  if (expression.kind == Kind::kAnySubquery) return Quantified(comparison, value, rows);
  return ExpressionBuilder::Not(Quantified(Opposite(comparison), value, rows));
}

Typed ExpressionAnalyzer::Quantified(Comparison comparison, const Typed& value,
                                     const plan::NodePtr& rows) {
  const Typed candidate = plan::Reference(rows->columns[0]);
  const auto [left, right] = build_.Comparable(value, candidate);
  plan::NodePtr candidates = rows;
  // Hive looks for NULLs before it converts, so text that does not convert is just no match.
  if (comparison == Comparison::kEqual && candidate->type.IsText() && !right->type.IsText()) {
    using Build = ExpressionBuilder;
    candidates = analysis_.Filter(
        rows, Build::Or({Build::IsNull(candidate), Build::Not(Build::IsNull(right))}));
  }
  return MakeExpression(
      {.kind = plan::ExpressionKind::kAnySubquery,
       .type = TypeKind::kBoolean,
       .children = {left},
       .comparison = comparison,
       .subquery = analysis_.Project(candidates, {right}, std::span(&rows->columns[0].name, 1))});
}

Typed AnalyzeOver(Analysis& analysis, const sql::Expression& expression, std::string_view clause,
                  std::span<const Field> names, const TypedList& values) {
  Scope nothing({}, nullptr);
  const auto lookup = [&](const std::string& name) {
    const std::optional<size_t> position = FindField(names, name);
    return position ? values[*position] : nullptr;
  };
  return ExpressionAnalyzer(analysis, nothing, {.name = clause, .alias = lookup})
      .Analyze(expression);
}

}  // namespace skep
