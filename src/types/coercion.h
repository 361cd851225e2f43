#pragma once

#include <optional>

#include "types/type.h"

// Hive's rules for mixing types (FunctionRegistry). Nested types combine child by child.
namespace skep {

bool ConvertsImplicitly(const Type& from, const Type& to);

// For CASE, COALESCE, array() and the like.
std::optional<Type> CommonType(const Type& left, const Type& right);
std::optional<Type> CommonTypeForComparison(const Type& left, const Type& right);
std::optional<Type> CommonTypeForUnion(const Type& left, const Type& right);

// The type with the names of all its structs' fields in lower case.
Type WithLowerCaseFields(const Type& type);

}  // namespace skep
