#include "tables/hive/partition_name.h"

#include "types/cast.h"
#include "types/value_text.h"

namespace skep {

std::string DefaultPartitionName(const Settings& settings) {
  return settings.GetString("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__");
}

std::string PartitionText(const Value& value, const Type& type, const TimeZone& zone,
                          std::string_view default_name) {
  // A CHAR's padding would make another name of it.
  if (type.IsText() && !value.IsNull() && value.bytes() == default_name) {
    return std::string(default_name);
  }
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
  // Cut to a VARCHAR's or CHAR's length, the name would be that of another partition.
  if (type.IsText() && text == default_name) return Value::Bytes(std::string(text));
  return PartitionValue(text, type, zone, type.IsText() ? "" : default_name);
}

}  // namespace skep
