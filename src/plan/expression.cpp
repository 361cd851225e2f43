#include "plan/expression.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "types/value_text.h"

namespace skep::plan {
namespace {

void AppendKey(const Value& value, const Type& type, std::string& key) {
  if (value.IsNull()) {
    key += 'n';
  } else if (type.IsFloating()) {
    key += fmt::format("f{};", std::bit_cast<uint64_t>(value.real()));
  } else if (type.IsText()) {
    key += fmt::format("s{}:{}", value.bytes().size(), value.bytes());
  } else if (!type.IsNested()) {
    std::string text;
    AppendJson(value, type, TimeZone(), text);
    key += fmt::format("v{}:{}", text.size(), text);
  } else if (type.Is(TypeKind::kUnion)) {
    const int64_t tag = value.items()[0].integer();
    key += fmt::format("u{};", tag);
    AppendKey(value.items()[1], type.child(tag), key);
  } else {
    key += '[';
    for (size_t i = 0; i < value.items().size(); ++i) {
      const Value& item = value.items()[i];
      if (type.Is(TypeKind::kMap)) {
        AppendKey(item.items()[0], type.child(0), key);
        AppendKey(item.items()[1], type.child(1), key);
      } else {
        AppendKey(item, type.child(type.Is(TypeKind::kArray) ? 0 : i), key);
      }
    }
    key += ']';
  }
}

std::string_view Symbol(Comparison comparison) {
  constexpr std::array kSymbols = {"=", "<>", "<", "<=", ">", ">=", "<=>"};
  return kSymbols.at(static_cast<size_t>(comparison));
}

}  // namespace

ExpressionPtr Reference(const Column& column) {
  return std::make_shared<Expression>(Expression{.kind = ExpressionKind::kColumn,
                                                 .type = column.type,
                                                 .name = column.name,
                                                 .column = column.id});
}

ExpressionPtr Constant(Value value, Type type) {
  return std::make_shared<Expression>(Expression{
      .kind = ExpressionKind::kConstant, .type = std::move(type), .value = std::move(value)});
}

std::string ConstantKey(const Expression& constant) {
  std::string key;
  AppendKey(constant.value, constant.type, key);
  return key;
}

bool SameExpression(const Expression& left, const Expression& right) {
  if (&left == &right) return true;
  if (left.kind != right.kind || !(left.type == right.type)) return false;
  if (left.kind == ExpressionKind::kColumn) return left.column == right.column;
  if (left.IsConstant()) return left.value == right.value;
  return left.name == right.name && left.field == right.field &&
         left.comparison == right.comparison && left.subquery == right.subquery &&
         std::ranges::equal(left.children, right.children,
                            [](const auto& a, const auto& b) { return SameExpression(*a, *b); });
}

std::string ToString(const Expression& expression) {
  std::vector<std::string> parts;
  parts.reserve(expression.children.size());
  for (const ExpressionPtr& child : expression.children) parts.push_back(ToString(*child));
  switch (expression.kind) {
    case ExpressionKind::kColumn:
      return expression.name;
    case ExpressionKind::kConstant: {
      std::string text;
      AppendJson(expression.value, expression.type, TimeZone(), text);
      return text;
    }
    case ExpressionKind::kCall:
      if (expression.name == "cast")
        return fmt::format("cast({} as {})", parts[0], expression.type);
      if (parts.size() == 2 && expression.name.size() == 1) {
        return fmt::format("({} {} {})", parts[0], expression.name, parts[1]);
      }
      return fmt::format("{}({})", expression.name, fmt::join(parts, ", "));
    case ExpressionKind::kRetype:
      return parts[0];
    case ExpressionKind::kField:
      return parts[0] + "." + expression.children[0]->type.children()[expression.field].name;
    case ExpressionKind::kCompare:
      return fmt::format("{} {} {}", parts[0], Symbol(expression.comparison), parts[1]);
    case ExpressionKind::kAnd:
      return fmt::format("({})", fmt::join(parts, " and "));
    case ExpressionKind::kOr:
      return fmt::format("({})", fmt::join(parts, " or "));
    case ExpressionKind::kNot:
      return fmt::format("not({})", parts[0]);
    case ExpressionKind::kIsNull:
      return parts[0] + " is null";
    case ExpressionKind::kIn:
      return fmt::format("{} in ({})", parts[0], fmt::join(parts.begin() + 1, parts.end(), ", "));
    case ExpressionKind::kCase:
      return fmt::format("when({})", fmt::join(parts, ", "));
    case ExpressionKind::kCoalesce:
      return fmt::format("coalesce({})", fmt::join(parts, ", "));
    case ExpressionKind::kScalarSubquery:
      return "(subquery)";
    case ExpressionKind::kExists:
      return "exists (subquery)";
    case ExpressionKind::kAnySubquery:
      return fmt::format("{} {} any (subquery)", parts[0], Symbol(expression.comparison));
  }
  return {};
}

}  // namespace skep::plan
