#include "analyzer/retyping.h"

#include <algorithm>
#include <array>

#include "analyzer/literals.h"
#include "types/decimal.h"
#include "types/utf8.h"

namespace skep {
namespace {

bool IsValue(const Typed& value) { return value->IsConstant() && !value->value.IsNull(); }

bool IsComputed(const Typed& value) { return value->IsConstant() && !IsLiteral(*value); }

bool IsZero(const Typed& value) {
  return IsValue(value) && (value->type.Is(TypeKind::kDecimal)
                                ? value->value.wide() == 0
                                : value->type.IsInteger() && value->value.integer() == 0);
}

// Gives the same pointer if nothing changes.
Typed Reparsed(const Typed& value) {
  if (!IsValue(value)) return value;
  const Type& type = value->type;
  if (type.Is(TypeKind::kDecimal)) {
    const Decimal number = WithoutTrailingZeros({value->value.wide(), type.scale()});
    if (number.NarrowestType() == type) return value;
    return plan::Constant(Value::Wide(number.unscaled), number.NarrowestType());
  }
  if (type.IsInteger() && IsComputed(value)) return plan::Constant(value->value, type);
  if (!type.Is(TypeKind::kChar) && !type.Is(TypeKind::kVarchar)) return value;
  std::string text;
  AppendPadded(value->value.bytes(), type.Is(TypeKind::kChar) ? type.length() : 0, text);
  return ExpressionBuilder::String(std::move(text));
}

}  // namespace

TypedList Retyping::InFirstTypes(TypedList values) const {
  for (Typed& value : values) {
    const auto first = first_types_.find(value);
    if (first != first_types_.end()) value = build_.Cast(value, first->second);
  }
  return values;
}

Typed Retyping::Remember(Typed second, const Type& first_type) {
  if (first_type.Is(TypeKind::kDecimal) && !(second->type == first_type)) {
    first_types_.emplace(second, first_type);
  }
  return second;
}

Typed Retyping::CallFunction(const std::string& name, const TypedList& arguments) {
  // These are told their first type (SettableUDF), and a sum with zero becomes a cast to it.
  constexpr std::array<std::string_view, 5> kKeepers = {"*", "/", "%", "mod", "pmod"};
  const bool adds_zero = arguments.size() == 2 && (name == "+" || name == "-") &&
                         (IsZero(arguments[1]) || (name == "+" && IsZero(arguments[0])));
  const auto make = [&](TypedList given) { return build_.CallFunction(name, std::move(given)); };
  if (adds_zero || std::ranges::count(kKeepers, name) > 0) return make(InFirstTypes(arguments));
  return Call(arguments, make);
}

Typed Retyping::Call(const TypedList& arguments, const Make& make) {
  const TypedList declared = InFirstTypes(arguments);
  Typed first = make(declared);
  const bool is_constant = std::ranges::all_of(arguments, &plan::Expression::IsConstant);
  if (is_constant && !first->type.IsNested()) return first;
  TypedList reparsed = arguments;
  for (Typed& argument : reparsed) {
    // No literal is nested. So such a constant is not folded, nor are the functions within it.
    if (!is_constant || argument->name == "cast" || argument->name == "coalesce") {
      argument = Reparsed(argument);
    }
  }
  return reparsed == declared ? first : Remember(make(std::move(reparsed)), first->type);
}

// The first pass casts a branch only if it is of another kind (adjustCaseBranchTypes).
Typed Retyping::Branch(const Typed& value, const Type& first_type) const {
  return Reparsed(value->type.Is(first_type.kind()) ? value : build_.Cast(value, first_type));
}

Typed Retyping::Case(TypedList parts) {
  if (parts.size() % 2 == 0) {
    parts.push_back(ExpressionBuilder::Null(InFirstTypes({parts.back()})[0]->type));
  }
  Typed first = build_.Case(InFirstTypes(parts));
  TypedList live;
  Typed otherwise = parts.back();
  bool is_rebuilt = false;
  bool has_null = false;
  const auto add_result = [&](const Typed& result) {
    is_rebuilt |= IsComputed(result);
    has_null |= !IsValue(result);
    live.push_back(Branch(result, first->type));
  };
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    is_rebuilt |= parts[i]->IsConstant();
    if (!parts[i]->IsConstant()) {
      live.push_back(parts[i]);
      add_result(parts[i + 1]);
    } else if (parts[i]->value == Value::Boolean(true)) {
      otherwise = parts[i + 1];
      break;
    }
  }
  // Once a branch is dropped, a NULL at the end takes the first type.
  const bool has_dropped = live.size() + 1 < parts.size();
  if (live.empty() || (has_dropped && otherwise->IsConstant() && !IsValue(otherwise))) return first;
  add_result(otherwise);
  // Calcite casts a CASE that it has rebuilt back to its first type, if it finds it never NULL.
  if (is_rebuilt && !has_null) return first;
  return Remember(build_.Case(std::move(live)), first->type);
}

Typed Retyping::Coalesce(TypedList values) {
  Typed first = build_.Coalesce(InFirstTypes(values));
  const size_t written = values.size();
  const auto last = std::ranges::find_if(values, IsValue);
  if (last != values.end()) values.erase(last + 1, values.end());
  std::erase_if(values, [](const Typed& value) { return value->IsConstant() && !IsValue(value); });
  if (values.size() <= 1) return first;
  const bool is_rebuilt = values.size() < written || IsComputed(values.back());
  if (is_rebuilt && IsValue(values.back())) return first;
  for (Typed& value : values) value = Branch(value, first->type);
  return Remember(build_.Coalesce(std::move(values)), first->type);
}

}  // namespace skep
