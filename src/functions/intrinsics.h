#pragma once

#include "common/error.h"
#include "functions/function.h"

// Kernels that the analyzer needs for syntax, and that have no name in HiveQL.
namespace skep {

// `array.field` on an array of structs.
Binding BindFieldOfElements(const Type& array, size_t field);

// The sign of left - right, as an INT, for two decimals that no one type can both hold.
Binding BindDecimalOrder(const Type& left, const Type& right);

// Takes a BOOLEAN. Throws the error if it is false, and else gives it back.
Binding BindAssertion(const Error& error);

}  // namespace skep
