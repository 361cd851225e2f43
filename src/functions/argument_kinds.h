#pragma once

#include "functions/declare.h"

// Checks for the functions that take only some of what would convert implicitly. Each passes a bare
// NULL, and returns the type to cast the argument to.
namespace skep {

inline Type ExpectText(const Call& call, size_t index) {
  const Type& type = call.arguments[index].type;
  if (!type.IsText() && !type.Is(kVoid)) RejectArgument(call, index, "a string");
  return kString;
}

// For functions whose every argument is text.
inline std::vector<Type> ExpectTexts(const Call& call, size_t least, size_t most) {
  ExpectCount(call, least, most);
  std::vector<Type> types;
  types.reserve(call.arguments.size());
  for (size_t i = 0; i < call.arguments.size(); ++i) types.push_back(ExpectText(call, i));
  return types;
}

inline Type ExpectTextOrBinary(const Call& call, size_t index) {
  const Type& type = call.arguments[index].type;
  if (type.Is(kBinary)) return type;
  if (!type.IsText() && !type.Is(kVoid)) RejectArgument(call, index, "a string or binary");
  return kString;
}

inline Type ExpectInt(const Call& call, size_t index) {
  const Type& type = call.arguments[index].type;
  if ((!type.IsInteger() && !type.Is(kVoid)) || type.Is(kBigInt)) {
    RejectArgument(call, index, "a TINYINT, SMALLINT or INT");
  }
  return kInt;
}

// `as` is DATE or TIMESTAMP.
inline Type ExpectTime(const Call& call, size_t index, TypeKind as) {
  const Type& type = call.arguments[index].type;
  if (!type.IsTemporal() && !type.IsText() && !type.Is(kVoid)) {
    RejectArgument(call, index, "a date, a timestamp or a string");
  }
  return as;
}

// The text of an argument that is a constant string and not NULL.
inline std::optional<std::string> ConstantText(const Call& call, size_t index) {
  const Argument& argument = call.arguments[index];
  if (!argument.type.IsText() || !argument.constant || argument.constant->IsNull()) {
    return std::nullopt;
  }
  return argument.constant->bytes();
}

// A binding whose kernel never throws, and may give a value although an argument is NULL.
inline Binding SeesNulls(std::vector<Type> arguments, Type result, KernelPtr kernel) {
  return {.arguments = std::move(arguments),
          .result = std::move(result),
          .kernel = std::move(kernel),
          .may_fail = false};
}

// A binding that has one value for all rows of a statement.
inline Binding Always(Value value, const Type& type) {
  return SeesNulls({}, type, ConstantKernel(std::move(value), type));
}

}  // namespace skep
