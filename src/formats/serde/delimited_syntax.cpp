#include "formats/serde/delimited_syntax.h"

#include <algorithm>

#include "common/error.h"
#include "common/properties.h"
#include "types/number_text.h"
#include "types/utf8.h"

namespace skep {
namespace {

// As LazyUtils.getByte: a signed number, or else the low byte of the first character.
char DelimiterByte(std::optional<std::string_view> text, char fallback) {
  if (!text || text->empty()) return fallback;
  if (text->find('.') == std::string_view::npos) {
    if (const auto number = ParseIntegerAs<int8_t>(*text)) return static_cast<char>(*number);
  }
  size_t position = 0;
  const char32_t first = NextCodePoint(*text, position);
  return position == 1 ? text->front() : static_cast<char>(first);
}

std::string Separators(const Properties& properties) {
  const auto either = [&](std::string_view key, std::string_view other) {
    const auto value = Lookup(properties, key);
    return value ? value : Lookup(properties, other);
  };
  std::string separators{DelimiterByte(either("field.delim", "serialization.format"), 1),
                         // Metastores before Hive 3 hold the second spelling.
                         DelimiterByte(either("collection.delim", "colelction.delim"), 2),
                         DelimiterByte(Lookup(properties, "mapkey.delim"), 3)};
  constexpr std::string_view kCommonInText = "\t\n\f\r\x1B";
  for (int byte = 4; byte <= 0xFF; ++byte) {
    const auto c = static_cast<char>(byte);
    if (byte >= 0x80 || (byte < ' ' && kCommonInText.find(c) == std::string_view::npos)) {
      separators += c;
    }
  }
  if (!IsTrue(properties, "hive.serialization.extend.additional.nesting.levels")) {
    separators.resize(IsTrue(properties, "hive.serialization.extend.nesting.levels") ? 24 : 8);
  }
  return separators;
}

// How many separators a value at `level` needs in all.
size_t LevelsUsed(const Type& type, size_t level) {
  size_t used = level;
  for (const Field& child : type.children()) {
    used = std::max(used, LevelsUsed(child.type, ChildLevel(type, level)));
  }
  return used;
}

}  // namespace

DelimitedSyntax::DelimitedSyntax(const FormatOptions& options)
    : timestamp_formats(options.properties), zone(options.zone) {
  const Properties& properties = options.properties;
  separators = Separators(properties);
  null_text = Lookup(properties, "serialization.null.format").value_or("\\N");
  if (const auto text = Lookup(properties, "escape.delim")) escape = DelimiterByte(text, '\\');
  escapes_line_breaks = escape && IsTrue(properties, "serialization.escape.crlf");
  last_field_takes_rest = IsTrue(properties, "serialization.last.column.takes.rest");
  extended_booleans = IsTrue(properties, "hive.lazysimple.extended_boolean_literal");
  nested_as_json = IsTrue(properties, "serialization.use.json.object");

  for (const Field& column : options.declared) {
    const size_t needed = LevelsUsed(column.type, 1);
    if (needed > separators.size()) {
      throw Error(ErrorCode::kLimitExceeded,
                  "The column {} needs {} levels of separators, but the table has {}", column.name,
                  needed, separators.size())
          .Remedy("The property hive.serialization.extend.additional.nesting.levels gives 154.");
    }
  }
}

}  // namespace skep
