#pragma once

#include <string>
#include <string_view>

#include "types/type.h"

namespace skep {

// Makes an INSERT check its query's columns with RequireSameFieldNames.
inline constexpr std::string_view kCheckFieldNames = "skep.insert.check.field.names";

// A cast pairs the fields of structs by position. This refuses, at any depth, a pair of structs in
// which that is not also by name. `path` names the column in the message.
void RequireSameFieldNames(const Type& given, const Type& wanted, const std::string& path);

}  // namespace skep
