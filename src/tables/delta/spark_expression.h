#pragma once

#include <string>
#include <string_view>

#include "types/type.h"

// A Delta table's constraints and generated columns are Spark SQL, which looks like HiveQL and
// often means something else.
namespace skep::delta {

// HiveQL that gives the value which Spark gives, or fails where Spark would. Throws kUnsupported,
// naming `owner`, for an expression outside the part of the language for which that is known.
std::string TranslateSparkSql(std::string_view text, const Type& result, const Schema& columns,
                              std::string_view owner);

}  // namespace skep::delta
