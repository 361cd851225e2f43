#pragma once

#include <string>

#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

namespace skep {

// A result cell as the `hive` program prints it: NULL, `true`, padded CHAR and DECIMAL, an instant
// with its zone, nested values in Hive's JSON-like form.
void AppendCell(const Value& value, const Type& type, const TimeZone& zone, std::string& out);

// A value as strict JSON, by the rules of the `jsonl` output format.
void AppendJson(const Value& value, const Type& type, const TimeZone& zone, std::string& out);

}  // namespace skep
