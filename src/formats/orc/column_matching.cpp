#include "formats/orc/column_matching.h"

#include <fmt/format.h>

#include <algorithm>

namespace skep::orc_format {
namespace {

// Hive before 2.0 named columns _col0, _col1 and so on.
bool HasPlaceholderName(const Field& field) {
  constexpr std::string_view kPrefix = "_col";
  return field.name.starts_with(kPrefix) && field.name.size() > kPrefix.size() &&
         field.name.find_first_not_of("0123456789", kPrefix.size()) == std::string::npos;
}

std::string Entry(size_t column, std::string_view name) {
  return fmt::format("{}:{}", column + 1, ToLower(name));
}

bool HasEntry(std::string_view list, std::string_view entry) {
  return fmt::format(",{},", list).find(fmt::format(",{},", entry)) != std::string::npos;
}

}  // namespace

void AddFormerName(size_t column, std::string_view name, Properties& parameters) {
  std::string& list = parameters[kFormerNames];
  const std::string entry = Entry(column, name);
  if (!HasEntry(list, entry)) list += (list.empty() ? "" : ",") + entry;
}

bool ColumnsMatchByPosition(const Schema& in_file, const FormatOptions& options) {
  if (std::ranges::all_of(in_file, HasPlaceholderName)) return true;
  if (const auto forced = Lookup(options.properties, "orc.force.positional.evolution")) {
    return EqualsIgnoreCase(*forced, "true");
  }
  const auto former_names = Lookup(options.properties, kFormerNames);
  if (!former_names) return false;
  const Schema& declared = options.declared;
  for (size_t i = 0; i < in_file.size(); ++i) {
    const std::string& name = in_file[i].name;
    const bool in_place = i < declared.size() && EqualsIgnoreCase(name, declared[i].name);
    if (!in_place && FindField(declared, name) && !HasEntry(*former_names, Entry(i, name))) {
      return false;
    }
  }
  return true;
}

}  // namespace skep::orc_format
