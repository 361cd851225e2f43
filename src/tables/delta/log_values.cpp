#include "tables/delta/log_values.h"

#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/number_text.h"

namespace skep::delta {
namespace {

template <typename Parsed, typename Held>
std::optional<Value> Wrap(const std::optional<Parsed>& parsed, Value (*make)(Held)) {
  return parsed ? std::optional(make(*parsed)) : std::nullopt;
}

template <typename T>
std::optional<Value> WholeNumber(std::string_view text) {
  if (text.find('.') != std::string_view::npos) return std::nullopt;
  return Wrap(ParseIntegerAs<T>(text), Value::Integer);
}

// Writers in Rust spell infinity as C does.
std::string_view InJavaSpelling(std::string_view number) {
  if (number == "inf") return "Infinity";
  return number == "-inf" ? "-Infinity" : number;
}

}  // namespace

std::optional<Value> ParseLogValue(std::string_view text, const Type& type, const TimeZone& zone) {
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return Wrap(ParseBoolean(text), Value::Boolean);
    case TypeKind::kTinyInt:
      return WholeNumber<int8_t>(text);
    case TypeKind::kSmallInt:
      return WholeNumber<int16_t>(text);
    case TypeKind::kInt:
      return WholeNumber<int32_t>(text);
    case TypeKind::kBigInt:
      return WholeNumber<int64_t>(text);
    case TypeKind::kDecimal:
      return Wrap(ParseDecimal(text, type.precision(), type.scale()), Value::Wide);
    case TypeKind::kFloat:
      return Wrap(ParseFloat(InJavaSpelling(text)), Value::Real);
    case TypeKind::kDouble:
      return Wrap(ParseDouble(InJavaSpelling(text)), Value::Real);
    case TypeKind::kString:
    case TypeKind::kBinary:
      return Value::Bytes(std::string(text));
    case TypeKind::kDate:
      return Wrap(ParseDate(text), Value::Integer);
    case TypeKind::kTimestamp:
      if (text.ends_with('Z')) text.remove_suffix(1);
      return Wrap(ParseTimestamp(text), Value::Wide);
    case TypeKind::kInstant:
      return Wrap(ParseInstant(text, zone), Value::Wide);
    default:
      return std::nullopt;
  }
}

}  // namespace skep::delta
