#pragma once

#include <functional>
#include <map>

#include "analyzer/expression_builder.h"

namespace skep {

// Hive types what a user wrote twice. The first time, only literals count as constants. It then
// folds the others, prints the expression and parses it again (ASTConverter). Now a decimal
// constant has only the digits that it shows, and a CHAR or VARCHAR is a STRING. This builds
// expressions with the second types, and remembers the first, which some operators keep.
class Retyping {
 public:
  using Make = std::function<Typed(TypedList)>;

  explicit Retyping(const ExpressionBuilder& build) : build_(build) {}

  Typed CallFunction(const std::string& name, const TypedList& arguments);
  // For any other call that Hive's planner does not look into.
  Typed Call(const TypedList& arguments, const Make& make);
  Typed Case(TypedList parts);
  Typed Coalesce(TypedList values);

 private:
  TypedList InFirstTypes(TypedList values) const;
  Typed Branch(const Typed& value, const Type& first_type) const;
  Typed Remember(Typed second, const Type& first_type);

  const ExpressionBuilder& build_;
  std::map<Typed, Type> first_types_;  // of decimals whose digits have changed
};

}  // namespace skep
