#pragma once

#include "functions/function.h"

// Inside a nested value Hive sorts NULL lowest and DuckDB highest, so the engine orders such values
// by bytes that stand for them.
namespace skep {

// Gives a BINARY whose order is Hive's order of the argument.
Binding BindOrderKey(const Type& type);

// min or max of a nested type.
Binding BindNestedExtreme(Accumulator accumulator, const Type& type);

}  // namespace skep
