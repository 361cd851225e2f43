// Operators, by Hive's precedence (IdentifiersParser.g).
#include <algorithm>

#include "common/strings.h"
#include "sql/grammar.h"

namespace skep::sql {
namespace {

// From the loosest to the tightest.
enum class Precedence : uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kEquality,
  kComparison,
  kBitOr,
  kBitAnd,
  kConcat,
  kSum,
  kProduct,
  kBitXor,
};

ExpressionPtr ReadAbove(Cursor& in, Precedence floor);

// The precedence of the infix operator that comes next.
Precedence PrecedenceAhead(const Cursor& in) {
  static constexpr std::pair<std::string_view, Precedence> kOperators[] = {
      {"OR", Precedence::kOr},         {"AND", Precedence::kAnd},
      {"=", Precedence::kEquality},    {"<>", Precedence::kEquality},
      {"<=>", Precedence::kEquality},  {"<", Precedence::kComparison},
      {"<=", Precedence::kComparison}, {">", Precedence::kComparison},
      {">=", Precedence::kComparison}, {"|", Precedence::kBitOr},
      {"&", Precedence::kBitAnd},      {"||", Precedence::kConcat},
      {"+", Precedence::kSum},         {"-", Precedence::kSum},
      {"*", Precedence::kProduct},     {"/", Precedence::kProduct},
      {"%", Precedence::kProduct},     {"DIV", Precedence::kProduct},
      {"^", Precedence::kBitXor},      {"IS", Precedence::kIs}};
  if (in.AtAny({",", ")"})) return Precedence::kNone;
  if (in.AtAny({"IS DISTINCT", "IS NOT DISTINCT"})) return Precedence::kEquality;
  for (const auto& [key, precedence] : kOperators) {
    if (in.Peek().key == key) return precedence;
  }
  const bool predicate =
      in.AtAny({"IN", "BETWEEN", "LIKE", "RLIKE", "REGEXP"}, in.At("NOT") ? 1 : 0);
  return predicate ? Precedence::kComparison : Precedence::kNone;
}

ExpressionPtr Negate(Cursor& in, ExpressionPtr operand) {
  const SourcePosition position = operand->position;
  return MakeCall(in, position, "not", {std::move(operand)});
}

ExpressionPtr ReadIs(Cursor& in, ExpressionPtr left) {
  const SourcePosition position = in.Next().position;
  const bool negated = in.Accept("NOT");
  if (in.Accept("DISTINCT FROM")) {
    ExpressionPtr same =
        MakeCall(in, position, "<=>", {std::move(left), ReadAbove(in, Precedence::kEquality)});
    return negated ? same : Negate(in, same);
  }
  std::string name = negated ? "isnot" : "is";
  if (in.AcceptAny({"NULL", "UNKNOWN"})) {
    name += "null";
  } else if (in.AtAny({"TRUE", "FALSE"})) {
    name += ToLower(in.Next().key);
  } else {
    in.Fail("NULL, TRUE, FALSE, UNKNOWN or DISTINCT FROM");
  }
  return MakeCall(in, position, name, {std::move(left)});
}

ExpressionPtr CallOnList(Cursor& in, SourcePosition position, std::string name,
                         ExpressionPtr left) {
  std::vector<ExpressionPtr> arguments = in.ListInParentheses(ReadExpression);
  arguments.insert(arguments.begin(), std::move(left));
  return MakeCall(in, position, std::move(name), std::move(arguments));
}

// IN, BETWEEN, LIKE and RLIKE.
ExpressionPtr ReadPredicate(Cursor& in, ExpressionPtr left) {
  const SourcePosition position = in.position();
  if (in.Accept("IN")) {
    if (!AtSubquery(in)) return CallOnList(in, position, "in", std::move(left));
    const bool row = left->kind == ExpressionKind::kCall && left->name == "struct";
    return FinishSubquery(in, {.kind = ExpressionKind::kInSubquery,
                               .position = position,
                               .children = row ? left->children : std::vector{left}});
  }
  if (in.Accept("BETWEEN")) {
    ExpressionPtr low = ReadAbove(in, Precedence::kComparison);
    in.Expect("AND");
    return MakeCall(in, position, "between", {left, low, ReadAbove(in, Precedence::kComparison)});
  }
  if (in.AtAny({"LIKE ANY (", "LIKE ALL ("})) {
    in.Next();
    return CallOnList(in, position, "like" + ToLower(in.Next().key), std::move(left));
  }
  const char* name = in.Next().key == "LIKE" ? "like" : "rlike";
  return MakeCall(in, position, name, {left, ReadAbove(in, Precedence::kComparison)});
}

ExpressionPtr ReadInfix(Cursor& in, ExpressionPtr left, Precedence precedence) {
  if (in.At("IS")) return ReadIs(in, std::move(left));
  if (in.At("NOT")) {
    in.Next();
    return Negate(in, ReadPredicate(in, std::move(left)));
  }
  const bool comparison =
      precedence == Precedence::kEquality || precedence == Precedence::kComparison;
  if (comparison && in.Peek().kind == TokenKind::kWord) return ReadPredicate(in, std::move(left));

  const Token& symbol = in.Next();
  if (comparison && in.AtAny({"ANY (", "SOME (", "ALL ("})) {
    const bool all = in.Next().key == "ALL";
    return FinishSubquery(
        in, {.kind = all ? ExpressionKind::kAllSubquery : ExpressionKind::kAnySubquery,
             .position = symbol.position,
             .name = symbol.key,
             .children = {std::move(left)}});
  }
  std::vector<ExpressionPtr> operands{std::move(left), ReadAbove(in, precedence)};
  if (precedence == Precedence::kOr || precedence == Precedence::kAnd ||
      precedence == Precedence::kConcat) {
    while (in.Accept(symbol.key)) operands.push_back(ReadAbove(in, precedence));
  }
  return MakeCall(in, symbol.position, symbol.key == "||" ? "concat" : ToLower(symbol.key),
                  std::move(operands));
}

// An expression whose operators all bind more tightly than `floor`.
ExpressionPtr ReadAbove(Cursor& in, Precedence floor) {
  const Cursor::Level level(in);
  ExpressionPtr left;
  if (in.At("NOT")) {
    const SourcePosition position = in.Next().position;
    left = MakeCall(in, position, "not", {ReadAbove(in, std::max(floor, Precedence::kNot))});
  } else {
    left = ReadOperand(in);
  }
  for (Precedence next = PrecedenceAhead(in); next > floor; next = PrecedenceAhead(in)) {
    left = ReadInfix(in, std::move(left), next);
  }
  return left;
}

ExpressionPtr ReadField(Cursor& in, ExpressionPtr base) {
  if (in.At("*")) {
    const bool qualified =
        base->kind == ExpressionKind::kField && base->children[0]->kind == ExpressionKind::kName;
    if (base->kind != ExpressionKind::kName && !qualified) in.Fail("a field's name");
    in.Next();
    return Finish(in, {.kind = ExpressionKind::kStar,
                       .position = base->position,
                       .name = base->name,
                       .text = qualified ? base->children[0]->name : ""});
  }
  const Token& token = in.Peek();
  return Finish(in, {.kind = ExpressionKind::kField,
                     .position = token.position,
                     .name = in.FieldName().name,
                     .text = token.text,
                     .children = {std::move(base)},
                     .quoted = token.kind == TokenKind::kQuotedName});
}

}  // namespace

ExpressionPtr ReadExpression(Cursor& in) { return ReadAbove(in, Precedence::kNone); }

ExpressionPtr ReadOperand(Cursor& in) {
  if (in.AtAny({"-", "+", "~"})) {
    const Cursor::Level level(in);
    const Token& sign = in.Next();
    const char* name = sign.key == "~" ? "~" : (sign.key == "-" ? "negative" : "positive");
    return MakeCall(in, sign.position, name, {ReadOperand(in)});
  }
  ExpressionPtr operand = ReadPrimary(in);
  while (operand->kind != ExpressionKind::kStar && in.AtAny({".", "["})) {
    const Token& symbol = in.Next();
    if (symbol.key == ".") {
      operand = ReadField(in, std::move(operand));
    } else {
      operand = MakeCall(in, symbol.position, "index", {operand, ReadExpression(in)});
      in.Expect("]");
    }
  }
  return operand;
}

ExpressionPtr Finish(Cursor& in, Expression node) {
  const auto cover = [&](const ExpressionPtr& child) {
    node.height = std::max(node.height, child->height + 1);
  };
  std::ranges::for_each(node.children, cover);
  std::ranges::for_each(node.within_group, cover, &SortKey::expression);
  if (node.window) {
    std::ranges::for_each(node.window->partition_by, cover);
    std::ranges::for_each(node.window->order_by, cover, &SortKey::expression);
  }
  in.Reach(node.height);
  return std::make_shared<const Expression>(std::move(node));
}

ExpressionPtr FinishSubquery(Cursor& in, Expression node) {
  const Cursor::Level level(in);
  node.subquery = ReadSubquery(in);
  node.height = in.height() + 1;
  return Finish(in, std::move(node));
}

ExpressionPtr MakeCall(Cursor& in, SourcePosition position, std::string name,
                       std::vector<ExpressionPtr> arguments) {
  return Finish(in, {.kind = ExpressionKind::kCall,
                     .position = position,
                     .name = std::move(name),
                     .children = std::move(arguments)});
}

ExpressionPtr MakeLiteral(SourcePosition position, LiteralKind kind, std::string text) {
  return std::make_shared<const Expression>(
      Expression{.position = position, .text = std::move(text), .literal = kind});
}

}  // namespace skep::sql
