#include "tables/hive/partition_name.h"

#include <fmt/format.h>

#include <charconv>

#include "types/cast.h"
#include "types/value_text.h"

namespace skep {

std::string DefaultPartitionName(const Settings& settings) {
  return settings.GetString("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__");
}

std::string EscapePathName(std::string_view text) {
  constexpr std::string_view kReserved = "\"#%'*/:=?\\{[]^\x7F";
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || kReserved.find(c) != std::string_view::npos) {
      escaped += fmt::format("%{:02X}", byte);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string UnescapePathName(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const char* digits = text.data() + i + 1;
    unsigned char byte = 0;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string PartitionName(std::span<const Field> columns, std::span<const std::string> values) {
  std::string name;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0) name += '/';
    name += EscapePathName(ToLower(columns[i].name)) + "=" + EscapePathName(values[i]);
  }
  return name;
}

std::optional<PartitionFolder> ParsePartitionFolder(std::string_view name) {
  const size_t equals = name.find('=');
  if (equals == 0 || equals == std::string_view::npos) return std::nullopt;
  return PartitionFolder{.column = ToLower(UnescapePathName(name.substr(0, equals))),
                         .value = UnescapePathName(name.substr(equals + 1))};
}

std::string PartitionText(const Value& value, const Type& type, const TimeZone& zone,
                          std::string_view default_name) {
  std::string text;
  if (type.Is(TypeKind::kDecimal) && !value.IsNull()) {
    // Hive names these by HiveDecimal.toString, which keeps no trailing zeros.
    AppendCell(value, type, zone, text);
    if (type.scale() > 0) text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  } else if (!value.IsNull()) {
    AppendCell(value, type, zone, text);
  }
  return text.empty() ? std::string(default_name) : text;
}

Value PartitionValue(std::string_view text, const Type& type, const TimeZone& zone,
                     std::string_view default_name) {
  if (text == default_name) return {};
  return CastValue(Value::Bytes(std::string(text)), TypeKind::kString, type, zone);
}

Value PartitionColumnValue(std::string_view text, const Type& type, const TimeZone& zone,
                           std::string_view default_name) {
  return PartitionValue(text, type, zone, type.IsText() ? "" : default_name);
}

}  // namespace skep
