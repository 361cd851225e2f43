#pragma once

#include <optional>
#include <string>

#include "formats/file_format.h"
#include "formats/serde/timestamp_formats.h"

namespace skep {

// The properties of LazySimpleSerDe (Hive's LazySerDeParameters).
struct DelimitedSyntax {
  // Throws if the declared columns nest more deeply than there are separators.
  explicit DelimitedSyntax(const FormatOptions& options);

  // Between columns, then one per level of nesting. A map uses two levels.
  std::string separators;
  std::string null_text;
  std::optional<char> escape;
  bool escapes_line_breaks = false;
  bool last_field_takes_rest = false;
  bool extended_booleans = false;
  bool nested_as_json = false;  // only when writing, as for a script
  TimestampFormats timestamp_formats;
  TimeZone zone;
};

// The level whose separator lies between the items of a nested value's children.
inline size_t ChildLevel(const Type& type, size_t level) {
  return level + (type.Is(TypeKind::kMap) ? 2 : 1);
}

}  // namespace skep
