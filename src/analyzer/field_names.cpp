#include "analyzer/field_names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "common/error.h"
#include "common/strings.h"

namespace skep {
namespace {

std::vector<std::string_view> NamesOf(const Type& type) {
  std::vector<std::string_view> names;
  for (const Field& field : type.children()) names.push_back(field.name);
  return names;
}

}  // namespace

void RequireSameFieldNames(const Type& given, const Type& wanted, const std::string& path) {
  if (!given.IsNested() || given.kind() != wanted.kind()) return;
  const bool is_struct = given.Is(TypeKind::kStruct);
  if (is_struct && !std::ranges::equal(NamesOf(given), NamesOf(wanted), EqualsIgnoreCase)) {
    throw Error(ErrorCode::kInsertMismatch, "The fields of {} are ({}), but the data has ({})",
                path, fmt::join(NamesOf(wanted), ", "), fmt::join(NamesOf(given), ", "))
        .Remedy("Give the struct the table's fields, in the table's order.");
  }
  for (size_t i = 0; i < std::min(given.children().size(), wanted.children().size()); ++i) {
    RequireSameFieldNames(given.child(i), wanted.child(i),
                          is_struct ? path + "." + wanted.children()[i].name : path);
  }
}

}  // namespace skep
