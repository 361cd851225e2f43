#include "formats/orc/statistics.h"

#include <array>
#include <cmath>
#include <optional>

#include "formats/orc/proto.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/utf8.h"

namespace skep::orc_format {
namespace {

// OrcFile.WriterVersion.
constexpr uint64_t kFixedMaxima = 1;    // HIVE-8732
constexpr uint64_t kUtcTimestamps = 6;  // ORC-135

// The fields of a small message, by number.
class Fields {
 public:
  explicit Fields(std::string_view message) {
    for (ProtoFields field(message); field.Next();) {
      if (field.number() < fields_.size()) fields_[field.number()] = field;
    }
  }

  const std::optional<ProtoFields>& operator[](size_t number) const { return fields_[number]; }
  Fields Nested(size_t number) const {
    const std::optional<ProtoFields>& field = fields_[number];
    return Fields(field ? field->Bytes() : std::string_view());
  }

 private:
  std::array<std::optional<ProtoFields>, 11> fields_;
};

struct Bounds {
  std::optional<Value> min;
  std::optional<Value> max;
};

// Most kinds of statistics keep the minimum in field 1 and the maximum in field 2.
template <typename Convert>
Bounds BoundsOf(const Fields& fields, Convert convert) {
  const std::optional<ProtoFields>& min = fields[1];
  const std::optional<ProtoFields>& max = fields[2];
  if (!min || !max) return {};
  return {convert(*min), convert(*max)};
}

Bounds BooleanBounds(const Fields& fields, std::optional<uint64_t> values) {
  std::vector<uint64_t> true_count;
  if (const auto& counts = fields[1]) counts->AppendTo(true_count);
  if (true_count.empty() || !values) return {};
  return {Value::Boolean(true_count[0] == *values), Value::Boolean(true_count[0] > 0)};
}

// Bounds leave out NaN, which only the sum reveals. Presto and Trino write no sum, but then no
// bounds either once they have seen a NaN.
Bounds FloatingBounds(const Fields& fields, const Type& type, WriterId writer) {
  const std::optional<ProtoFields>& sum = fields[3];
  const bool may_have_nan =
      sum ? std::isnan(sum->Double()) : writer != WriterId::kPresto && writer != WriterId::kTrino;
  if (may_have_nan) return {};
  Bounds bounds = BoundsOf(fields, [&](const ProtoFields& bound) {
    const double value = bound.Double();
    return Value::Real(type.Is(TypeKind::kFloat) ? static_cast<float>(value) : value);
  });
  if (!bounds.min || !bounds.max) return {};
  if (std::isnan(bounds.min->real()) || std::isnan(bounds.max->real())) return {};
  // Writers do not tell the two zeros apart.
  if (bounds.min->real() == 0) bounds.min = Value::Real(-0.0);
  if (bounds.max->real() == 0) bounds.max = Value::Real(0.0);
  return bounds;
}

std::optional<Value> TextBound(const std::optional<ProtoFields>& exact,
                               const std::optional<ProtoFields>& loose, const Type& type) {
  const std::optional<ProtoFields>& bound = exact ? exact : loose;
  if (!bound) return std::nullopt;
  const std::string_view text = bound->Bytes();
  // Java stores a bound as a String, which turns bytes that are not UTF-8 into U+FFFD.
  constexpr std::string_view kReplaced = "\xEF\xBF\xBD";
  if (text.find(kReplaced) != std::string_view::npos || FitText(text, type) != text) {
    return std::nullopt;
  }
  return Value::Bytes(std::string(text));
}

Bounds DecimalBounds(const Fields& fields, const Type& type, const Writer& writer) {
  // ORC-517.
  if (writer.id == WriterId::kJava && writer.version == kUtcTimestamps &&
      type.precision() <= Type::kMaxShortPrecision) {
    return {};
  }
  return BoundsOf(fields, [&](const ProtoFields& bound) -> std::optional<Value> {
    const auto unscaled = ParseDecimal(bound.Bytes(), type.precision(), type.scale());
    return unscaled ? std::optional(Value::Wide(*unscaled)) : std::nullopt;
  });
}

Bounds TimestampBounds(const Fields& fields, const FileTail& tail) {
  const std::optional<ProtoFields>& min = fields[3];
  const std::optional<ProtoFields>& max = fields[4];
  if (tail.writer.version < kUtcTimestamps || !min || !max) return {};
  // The bounds are whole milliseconds. Before 1970 values can read back a second off, and zone
  // rules differ between libraries; and some writers give the instant, not the wall clock.
  const bool is_exact = tail.writer.id == WriterId::kJava || tail.writer.id == WriterId::kCpp;
  const auto widened = [&](const ProtoFields& bound, int direction) -> std::optional<Value> {
    const Int128 nanos = Int128{bound.Signed()} * kNanosPerMilli;
    if (!tail.is_proleptic && nanos < MidnightOf(kFirstGregorianDay + 1)) return std::nullopt;
    const int64_t slack = is_exact && nanos > 0 ? kNanosPerMilli : kNanosPerDay;
    return Value::Wide(nanos + Int128{direction} * slack);
  };
  return {widened(*min, -1), widened(*max, 1)};
}

Bounds TrustedBounds(const Fields& all, const FileTail& tail, const Type& type,
                     std::optional<uint64_t> values) {
  if (tail.writer.version < kFixedMaxima) return {};
  if (type.IsInteger()) {
    return BoundsOf(all.Nested(2),
                    [](const ProtoFields& bound) { return Value::Integer(bound.Signed()); });
  }
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return BooleanBounds(all.Nested(5), values);
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      return FloatingBounds(all.Nested(3), type, tail.writer.id);
    case TypeKind::kString:
    case TypeKind::kVarchar: {
      const Fields text = all.Nested(4);
      return {TextBound(text[1], text[4], type), TextBound(text[2], text[5], type)};
    }
    case TypeKind::kDecimal:
      return DecimalBounds(all.Nested(6), type, tail.writer);
    case TypeKind::kDate:
      return BoundsOf(all.Nested(7), [&](const ProtoFields& bound) {
        const auto days = static_cast<int32_t>(bound.Signed());
        return Value::Integer(tail.is_proleptic ? days : HybridToProlepticDays(days));
      });
    case TypeKind::kTimestamp:
    case TypeKind::kInstant:
      return TimestampBounds(all.Nested(9), tail);
    default:
      // That includes CHAR, whose bounds are in the order of padded text.
      return {};
  }
}

}  // namespace

ColumnStatistics TrustedStatistics(std::string_view message, const FileTail& tail, uint32_t column,
                                   uint64_t rows) {
  const Type& type = tail.columns[column].type;
  if (type.Is(TypeKind::kVoid) || type.IsNested()) return {};
  const Fields fields(message);
  std::optional<uint64_t> values;
  if (const auto& count = fields[1]) values = count->Unsigned();
  const std::optional<ProtoFields>& has_null = fields[10];
  const bool admits_null = !has_null || has_null->Unsigned() != 0;

  // With neither values nor NULLs, the writer has kept no statistics.
  if (values == 0) return {.may_have_value = !has_null || !admits_null};

  Bounds bounds = TrustedBounds(fields, tail, type, values);
  if (bounds.min && bounds.max && *bounds.max < *bounds.min) return {};
  // A decimal that does not fit its type reads as NULL.
  const bool may_overflow = type.Is(TypeKind::kDecimal) && !(bounds.min && bounds.max);
  return {.min = std::move(bounds.min),
          .max = std::move(bounds.max),
          .may_have_null = admits_null || values != rows || may_overflow};
}

}  // namespace skep::orc_format
