#include "analyzer/literals.h"

#include "sql/parameter.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/number_text.h"

namespace skep {
namespace {

using sql::LiteralKind;

template <typename T>
T Valid(const std::optional<T>& value, std::string_view text, const Type& type) {
  if (!value) throw Error(ErrorCode::kSemantic, "'{}' is not a valid {} literal", text, type);
  return *value;
}

template <typename T>
plan::ExpressionPtr IntegerLiteral(std::string_view text, TypeKind kind) {
  return plan::Constant(Value::Integer(Valid(ParseIntegerAs<T>(text), text, kind)), kind);
}

plan::ExpressionPtr DoubleLiteral(std::string_view text) {
  return plan::Constant(Value::Real(Valid(ParseDouble(text), text, TypeKind::kDouble)),
                        TypeKind::kDouble);
}

plan::ExpressionPtr DecimalLiteral(const Decimal& number) {
  return plan::Constant(Value::Wide(number.unscaled), number.NarrowestType());
}

}  // namespace

bool IsNumberLiteral(const sql::Expression& expression) {
  return expression.kind == sql::ExpressionKind::kLiteral &&
         expression.literal >= LiteralKind::kInteger && expression.literal <= LiteralKind::kDecimal;
}

plan::ExpressionPtr AsComputed(plan::ExpressionPtr value, std::string name) {
  if (!value->IsConstant() || value->type.IsNested()) return value;
  auto computed = std::make_shared<plan::Expression>(*value);
  computed->name = std::move(name);
  return computed;
}

bool IsLiteral(const plan::Expression& value) { return value.IsConstant() && value.name.empty(); }

plan::ExpressionPtr AnalyzeLiteral(const sql::Expression& literal, bool negated,
                                   const TimeZone& zone) {
  if (const auto& given = literal.parameter) return plan::Constant(given->value, given->type);
  const std::string text = negated ? "-" + literal.text : literal.text;
  switch (literal.literal) {
    case LiteralKind::kNull:
      return plan::Constant(Value(), TypeKind::kVoid);
    case LiteralKind::kBoolean:
      return plan::Constant(Value::Boolean(text == "true"), TypeKind::kBoolean);
    case LiteralKind::kInteger:
      // Hive types the digits before it sees the sign, so -2147483648 is a BIGINT.
      if (ParseIntegerAs<int32_t>(literal.text))
        return IntegerLiteral<int32_t>(text, TypeKind::kInt);
      if (ParseInteger(literal.text)) return IntegerLiteral<int64_t>(text, TypeKind::kBigInt);
      [[fallthrough]];
    case LiteralKind::kFractional: {
      const std::optional<Decimal> number = ParseDecimal(text);
      return number ? DecimalLiteral(*number) : DoubleLiteral(text);
    }
    case LiteralKind::kTinyInt:
      return IntegerLiteral<int8_t>(text, TypeKind::kTinyInt);
    case LiteralKind::kSmallInt:
      return IntegerLiteral<int16_t>(text, TypeKind::kSmallInt);
    case LiteralKind::kBigInt:
      return IntegerLiteral<int64_t>(text, TypeKind::kBigInt);
    case LiteralKind::kFloat:
      return plan::Constant(Value::Real(Valid(ParseFloat(text), text, TypeKind::kFloat)),
                            TypeKind::kFloat);
    case LiteralKind::kDouble:
      return DoubleLiteral(text);
    case LiteralKind::kDecimal: {
      const std::optional<Decimal> number = ParseDecimal(text);
      return number ? DecimalLiteral(*number) : plan::Constant(Value(), Type::Decimal(1, 0));
    }
    case LiteralKind::kString:
      return plan::Constant(Value::Bytes(text), TypeKind::kString);
    case LiteralKind::kDate:
      return plan::Constant(Value::Integer(Valid(ParseDate(text), text, TypeKind::kDate)),
                            TypeKind::kDate);
    case LiteralKind::kTimestamp:
      if (const std::optional<Int128> timestamp = ParseTimestamp(text)) {
        return plan::Constant(Value::Wide(*timestamp), TypeKind::kTimestamp);
      }
      [[fallthrough]];  // one that names a zone is an instant
    case LiteralKind::kTimestampLocalTz:
      return plan::Constant(
          Value::Wide(Valid(ParseInstant(text, zone), text, TypeKind::kTimestamp)),
          TypeKind::kInstant);
  }
  return nullptr;
}

}  // namespace skep
