#pragma once

#include <string>
#include <string_view>

#include "types/type.h"
#include "types/value.h"

// The cells of LazyBinaryColumnarSerDe, which are LazyBinary values without their own length.
namespace skep {

// Throws kCorruptFile for bytes that are not a value of the type.
Value DecodeBinaryCell(std::string_view cell, const Type& type);

// Returns false for a value that takes no bytes, and so reads back as NULL although it is not.
bool AppendBinaryCell(const Value& value, const Type& type, std::string& out);

}  // namespace skep
