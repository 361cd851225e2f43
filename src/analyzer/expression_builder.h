#pragma once

#include <span>
#include <string>
#include <vector>

#include "functions/function.h"
#include "plan/expression.h"

namespace skep {

using Typed = plan::ExpressionPtr;
using TypedList = std::vector<Typed>;

// Makes typed expressions from typed parts: it adds Hive's coercions and folds constants.
class ExpressionBuilder {
 public:
  explicit ExpressionBuilder(const CallContext& context) : context_(context) {}

  static Typed Null(const Type& type);
  static Typed Boolean(bool value);
  static Typed Integer(int64_t value, TypeKind kind);
  static Typed String(std::string value);

  Typed Cast(const Typed& value, const Type& type) const;
  // A condition as WHERE, AND and NOT take it.
  Typed ToBoolean(const Typed& value) const;

  Call Describe(std::string_view name, const TypedList& arguments) const;
  TypedList CastArguments(const Binding& binding, TypedList arguments) const;
  // `name` must tell this kernel from others that have the same argument and result types.
  static Typed Apply(std::string name, const Binding& binding, TypedList arguments);
  // Calls a scalar or table-generating built-in that is known to exist.
  Typed CallFunction(std::string_view name, TypedList arguments) const;

  static Typed Field(const Typed& object, std::string_view name);
  static Typed FieldAt(const Typed& object, size_t field);
  static Typed And(const TypedList& conditions);
  static Typed Or(const TypedList& conditions);
  static Typed Not(const Typed& condition);
  static Typed IsNull(const Typed& value);
  // condition, result, ..., and optionally an else.
  Typed Case(TypedList parts) const;
  Typed Coalesce(TypedList values) const;

  // comparisons.cpp
  // What the engine sorts by, to put the value in Hive's order.
  static Typed Orderable(const Typed& value);
  // Hive checks that no digits are lost only in a comparison that is written as one.
  enum class Digits : uint8_t { kChecked, kUnchecked };
  Typed Compare(plan::Comparison comparison, const Typed& left, const Typed& right,
                Digits digits = Digits::kChecked) const;
  Typed Between(TypedList value_and_bounds) const;
  Typed In(const Typed& value, std::span<const Typed> candidates) const;
  // The two sides of a comparison, in one type.
  std::pair<Typed, Typed> Comparable(const Typed& left, const Typed& right,
                                     Digits digits = Digits::kChecked) const;

 private:
  static Typed Connect(plan::ExpressionKind kind, const TypedList& conditions);
  static Type Unify(std::span<const Typed> values, std::string_view what);
  // The constant in the type of the expression that it is compared with, where Hive puts it so.
  Typed Narrow(const Typed& constant, const plan::Expression& other) const;
  Typed GuardDigits(const Typed& exact, const plan::Expression& other) const;

  const CallContext& context_;
};

Typed MakeExpression(plan::Expression expression);

}  // namespace skep
