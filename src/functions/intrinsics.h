#pragma once

#include <string>

#include "functions/function.h"

// Kernels that the analyzer needs for syntax, and that have no name in HiveQL.
namespace skep {

// `array.field` on an array of structs.
Binding BindFieldOfElements(const Type& array, size_t field);

// The sign of left - right, as an INT, for two decimals that no one type can both hold.
Binding BindDecimalOrder(const Type& left, const Type& right);

// Takes a BOOLEAN. Throws kConstraintViolated with the message if it is false, and else gives true.
Binding BindConstraintCheck(std::string message);

}  // namespace skep
