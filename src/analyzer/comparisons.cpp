#include <algorithm>

#include "analyzer/expression_builder.h"
#include "analyzer/literals.h"
#include "analyzer/strict_checks.h"
#include "common/error.h"
#include "functions/recipe.h"
#include "types/cast.h"
#include "types/coercion.h"
#include "types/decimal.h"

namespace skep {
namespace {

using plan::Comparison;
using plan::ExpressionKind;

bool IsExact(const Type& type) { return type.IsInteger() || type.Is(TypeKind::kDecimal); }

bool Holds(Comparison comparison, int order) {
  switch (comparison) {
    case Comparison::kEqual:
    case Comparison::kNullSafeEqual:
      return order == 0;
    case Comparison::kNotEqual:
      return order != 0;
    case Comparison::kLess:
      return order < 0;
    case Comparison::kLessOrEqual:
      return order <= 0;
    case Comparison::kGreater:
      return order > 0;
    case Comparison::kGreaterOrEqual:
      return order >= 0;
  }
  return false;
}

// Whether holding both sides exactly would take more than 38 digits.
bool ExceedsDecimal(const Type& left, const Type& right) {
  if (!IsExact(left) || !IsExact(right)) return false;
  const Type a = DecimalTypeOf(left);
  const Type b = DecimalTypeOf(right);
  return std::max(a.precision() - a.scale(), b.precision() - b.scale()) +
             std::max(a.scale(), b.scale()) >
         Type::kMaxPrecision;
}

}  // namespace

Typed ExpressionBuilder::Orderable(const Typed& value) {
  if (!value->type.IsNested()) return value;
  return Apply("order_key", Bind({.maker = Recipe::Maker::kOrderKey, .arguments = {{value->type}}}),
               {value});
}

Typed ExpressionBuilder::Narrow(const Typed& constant, const plan::Expression& other) const {
  if (!constant->IsConstant() || other.IsConstant() || constant->value.IsNull()) return constant;
  const Type& type = other.type;
  Value value = constant->value;
  Type from = constant->type;
  // Beside a column, Hive reads a literal in the column's type (interpretConstantAsPrimitive).
  if (other.kind == ExpressionKind::kColumn) {
    if (IsLiteral(*constant) && type.Is(TypeKind::kFloat) && (from.IsNumeric() || from.IsText())) {
      return Cast(constant, type);
    }
    if (IsLiteral(*constant) && type.Is(TypeKind::kChar) && from.IsText()) {
      const std::string& text = value.bytes();
      return String(text.substr(0, text.find_last_not_of(' ') + 1));
    }
    if (IsExact(type) && from.IsText()) {
      const std::optional<Decimal> number = ParseDecimal(value.bytes());
      if (!number) return constant;
      value = Value::Wide(number->unscaled);
      from = number->NarrowestType();
    }
  }
  if (!IsExact(type) || !IsExact(from)) return constant;
  // This changes no answer, and leaves the other side bare for statistics to prune on.
  Value narrowed = CastValue(value, from, type, context_.zone);
  if (narrowed.IsNull() || !(CastValue(narrowed, type, from, context_.zone) == value) ||
      (type.IsInteger() && from.IsInteger() && !(narrowed == value))) {
    return plan::Constant(std::move(value), from);
  }
  return plan::Constant(std::move(narrowed), type);
}

// Hive refuses these comparisons outright. Unless the check was asked for, Skep refuses only the
// values that would lose digits, so the answer is never wrong and most such queries run.
Typed ExpressionBuilder::GuardDigits(const Typed& exact, const plan::Expression& other) const {
  constexpr std::string_view kSetting = "hive.strict.checks.type.safety";
  constexpr int kExactDigits = 15;
  const Type& type = exact->type;
  const bool lossy =
      type.Is(TypeKind::kDecimal)
          ? other.type.IsText()
          : type.Is(TypeKind::kBigInt) && (other.type.IsText() || other.type.Is(TypeKind::kDouble));
  const std::optional<bool> refuses = lossy ? StrictCheck(*context_.settings, kSetting) : false;
  if (exact->IsConstant() || other.IsConstant() || !refuses.value_or(true)) {
    return exact;
  }
  Error error(ErrorCode::kSemantic, "Comparing {} with {} may lose digits", type, other.type);
  error.Remedy(fmt::format("Cast one side, or SET {}=false.", kSetting));
  if (refuses.has_value()) throw Error(error);
  if (type.Is(TypeKind::kDecimal) && type.precision() <= kExactDigits) return exact;
  const auto limit = [&](int sign) {
    const Int128 most = sign * (PowerOfTen(kExactDigits) - 1);
    return plan::Constant(
        type.IsInteger() ? Value::Integer(static_cast<int64_t>(most)) : Value::Wide(most), type);
  };
  const Typed fits = And({Compare(Comparison::kGreaterOrEqual, exact, limit(-1)),
                          Compare(Comparison::kLessOrEqual, exact, limit(1))});
  return Case({Apply(error.what(), Bind(Recipe::OfAssertion(error)), {fits}), exact});
}

std::pair<Typed, Typed> ExpressionBuilder::Comparable(const Typed& left, const Typed& right,
                                                      Digits digits) const {
  Typed a = Narrow(left, *right);
  Typed b = Narrow(right, *left);
  if (digits == Digits::kChecked) {
    a = GuardDigits(a, *right);
    b = GuardDigits(b, *left);
  }
  std::optional<Type> type = CommonTypeForComparison(a->type, b->type);
  if (!type && !a->type.IsNested() && !b->type.IsNested() && CanCast(a->type, TypeKind::kDouble) &&
      CanCast(b->type, TypeKind::kDouble)) {
    type = TypeKind::kDouble;  // GenericUDFBaseCompare's last resort
  }
  if (!type) {
    throw Error(ErrorCode::kWrongArgumentType, "Cannot compare {} with {}", a->type, b->type);
  }
  return {Cast(a, *type), Cast(b, *type)};
}

Typed ExpressionBuilder::Compare(Comparison comparison, const Typed& left, const Typed& right,
                                 Digits digits) const {
  const bool null_safe = comparison == Comparison::kNullSafeEqual;
  if (ExceedsDecimal(Narrow(left, *right)->type, Narrow(right, *left)->type)) {
    const Typed a = Cast(left, DecimalTypeOf(left->type));
    const Typed b = Cast(right, DecimalTypeOf(right->type));
    const Recipe recipe{.maker = Recipe::Maker::kDecimalOrder, .arguments = {{a->type}, {b->type}}};
    const Typed order = Apply("compare", Bind(recipe), {a, b});
    const Typed holds = Compare(comparison, order, Integer(0, TypeKind::kInt));
    return null_safe ? Or({holds, And({IsNull(a), IsNull(b)})}) : holds;
  }
  const auto [a, b] = Comparable(left, right, digits);
  const auto is_null = [](const Typed& side) { return side->IsConstant() && side->value.IsNull(); };
  if (!null_safe && (is_null(a) || is_null(b))) return Null(TypeKind::kBoolean);
  if (a->IsConstant() && b->IsConstant()) {
    return Boolean(Holds(comparison, skep::Compare(Orderable(a)->value, Orderable(b)->value)));
  }
  return MakeExpression({.kind = ExpressionKind::kCompare,
                         .type = TypeKind::kBoolean,
                         .children = {Orderable(a), Orderable(b)},
                         .comparison = comparison});
}

Typed ExpressionBuilder::Between(TypedList value_and_bounds) const {
  // All three are compared in one type, which shows if just one of them is floating.
  std::optional<Type> type = Type();
  for (const Typed& part : value_and_bounds) {
    if (type) type = CommonTypeForComparison(*type, part->type);
  }
  if (type && type->IsFloating()) {
    for (Typed& part : value_and_bounds) {
      if (IsExact(part->type)) part = Cast(part, *type);
    }
  }
  const Typed& value = value_and_bounds[0];
  return And({Compare(Comparison::kGreaterOrEqual, value, value_and_bounds[1], Digits::kUnchecked),
              Compare(Comparison::kLessOrEqual, value, value_and_bounds[2], Digits::kUnchecked)});
}

Typed ExpressionBuilder::In(const Typed& value, std::span<const Typed> candidates) const {
  // Each candidate is compared in a type of its own; those that agree share a list.
  std::vector<TypedList> lists;
  TypedList tests;
  for (const Typed& candidate : candidates) {
    if (value->IsConstant() || !candidate->IsConstant() || value->type.IsNested()) {
      tests.push_back(
          Compare(Comparison::kEqual, AsComputed(value, "in"), candidate, Digits::kUnchecked));
      continue;
    }
    const auto [left, right] = Comparable(value, candidate);
    // Hive drops a constant that cannot be a value of the column.
    if (value->kind == ExpressionKind::kColumn && value->type.IsNumeric() &&
        right->value.IsNull() && !candidate->value.IsNull()) {
      continue;
    }
    auto list = std::ranges::find_if(
        lists, [&type = left->type](const TypedList& other) { return other[0]->type == type; });
    if (list == lists.end()) list = lists.insert(list, {left});
    list->push_back(right);
  }
  for (TypedList& list : lists) {
    tests.push_back(MakeExpression({ExpressionKind::kIn, TypeKind::kBoolean, std::move(list)}));
  }
  return Or(tests);
}

}  // namespace skep
