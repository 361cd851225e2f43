#include "formats/parquet/writer_schema.h"

#include "common/error.h"
#include "common/strings.h"
#include "types/decimal.h"

namespace skep::parquet_format {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using Physical = parquet::Type;

int BytesForPrecision(int precision) {
  int bytes = 1;
  while (bytes < 16 && PowerOfTen(precision) > Int128{1} << (8 * bytes - 1)) ++bytes;
  return bytes;
}

// Nullopt for INT96.
std::optional<LogicalType::TimeUnit::unit> TimestampUnit(const Settings& settings) {
  if (!settings.GetBool("hive.parquet.write.int64.timestamp", false)) return std::nullopt;
  const std::string unit =
      ToLower(settings.GetString("hive.parquet.timestamp.time.unit", "micros"));
  if (unit == "millis") return LogicalType::TimeUnit::MILLIS;
  if (unit == "micros") return LogicalType::TimeUnit::MICROS;
  if (unit == "nanos") return LogicalType::TimeUnit::NANOS;
  throw Error(ErrorCode::kInvalidSetting,
              "hive.parquet.timestamp.time.unit is '{}', but must be millis, micros or nanos",
              unit);
}

NodePtr ToNode(const Field& field, const std::string& name, Repetition::type repetition,
               const Settings& settings) {
  const Type& type = field.type;
  const int id = field.id.value_or(-1);
  const auto leaf = [&](Physical::type physical, auto annotation, int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, annotation, physical, length, id);
  };
  const auto child = [&](size_t index, const std::string& child_name,
                         Repetition::type child_repetition = Repetition::OPTIONAL) {
    return ToNode(type.children()[index], child_name, child_repetition, settings);
  };
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return leaf(Physical::BOOLEAN, LogicalType::None());
    case TypeKind::kTinyInt:
      return leaf(Physical::INT32, LogicalType::Int(8, true));
    case TypeKind::kSmallInt:
      return leaf(Physical::INT32, LogicalType::Int(16, true));
    case TypeKind::kInt:
      return leaf(Physical::INT32, LogicalType::None());
    case TypeKind::kBigInt:
      return leaf(Physical::INT64, LogicalType::None());
    case TypeKind::kFloat:
      return leaf(Physical::FLOAT, LogicalType::None());
    case TypeKind::kDouble:
      return leaf(Physical::DOUBLE, LogicalType::None());
    case TypeKind::kDecimal:
      return leaf(Physical::FIXED_LEN_BYTE_ARRAY,
                  LogicalType::Decimal(type.precision(), type.scale()),
                  BytesForPrecision(type.precision()));
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
      return leaf(Physical::BYTE_ARRAY, LogicalType::String());
    case TypeKind::kBinary:
      return leaf(Physical::BYTE_ARRAY, LogicalType::None());
    case TypeKind::kDate:
      return leaf(Physical::INT32, LogicalType::Date());
    case TypeKind::kTimestamp:
    case TypeKind::kInstant:
      if (const auto unit = TimestampUnit(settings)) {
        return leaf(Physical::INT64, LogicalType::Timestamp(type.Is(TypeKind::kInstant), *unit));
      }
      return leaf(Physical::INT96, LogicalType::None());
    case TypeKind::kArray:
      return GroupNode::Make(
          name, repetition,
          {GroupNode::Make("bag", Repetition::REPEATED, {child(0, "array_element")})},
          LogicalType::List(), id);
    case TypeKind::kMap:
      return GroupNode::Make(
          name, repetition,
          {GroupNode::Make("key_value", Repetition::REPEATED,
                           {child(0, "key", Repetition::REQUIRED), child(1, "value")})},
          LogicalType::Map(), id);
    case TypeKind::kStruct: {
      NodeVector members;
      for (const Field& member : type.children()) {
        members.push_back(child(members.size(), member.name));
      }
      return GroupNode::Make(name, repetition, members, nullptr, id);
    }
    default:
      throw Error(ErrorCode::kUnsupported, "Parquet cannot store {}, the type of {}", type, name);
  }
}

}  // namespace

std::shared_ptr<GroupNode> ToParquetSchema(const Schema& schema, const Settings& settings) {
  NodeVector columns;
  for (const Field& field : schema) {
    columns.push_back(ToNode(field, field.name, Repetition::OPTIONAL, settings));
  }
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("hive_schema", Repetition::REQUIRED, columns));
}

}  // namespace skep::parquet_format
