#include "interchange/arrow_types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include "common/error.h"
#include "types/calendar.h"

namespace skep {
namespace {

using enum TypeKind;
using ArrowType = std::shared_ptr<arrow::DataType>;

// Marks the first field of a struct that stands for a UNIONTYPE.
constexpr std::string_view kUnionTagKey = "skep.union.tag";

struct Unit {
  std::string_view name;
  arrow::TimeUnit::type arrow;
  int64_t nanos;
};

constexpr Unit kUnits[] = {{"s", arrow::TimeUnit::SECOND, kNanosPerSecond},
                           {"ms", arrow::TimeUnit::MILLI, kNanosPerMilli},
                           {"us", arrow::TimeUnit::MICRO, kNanosPerMicro},
                           {"ns", arrow::TimeUnit::NANO, 1}};

ArrowType ToArrow(const Type& type, const ArrowOptions& options);

arrow::FieldVector ToArrow(std::span<const Field> fields, const ArrowOptions& options) {
  arrow::FieldVector converted;
  for (const Field& field : fields) {
    converted.push_back(arrow::field(field.name, ToArrow(field.type, options)));
  }
  return converted;
}

ArrowType UnionToArrow(const Type& type, const ArrowOptions& options) {
  arrow::FieldVector fields{arrow::field(
      "tag", arrow::int8(), arrow::key_value_metadata({std::string(kUnionTagKey)}, {"true"}))};
  for (const Field& member : type.children()) {
    fields.push_back(
        arrow::field(fmt::format("field{}", fields.size() - 1), ToArrow(member.type, options)));
  }
  return arrow::struct_(fields);
}

// Null where the natural type is exact.
ArrowType StorageType(const Type& type, const ArrowOptions& options) {
  if (type.Is(kDecimal) && type.precision() <= Type::kMaxShortPrecision) return arrow::int64();
  if (type.Is(kDecimal) || type.Is(kTimestamp) || type.Is(kInstant) || type.Is(kDayTimeInterval)) {
    return arrow::fixed_size_binary(sizeof(Int128));
  }
  if (type.IsText() || type.Is(kVariant)) return arrow::binary();
  if (type.Is(kYearMonthInterval)) return arrow::int32();
  if (type.Is(kMap)) return arrow::list(arrow::struct_(ToArrow(type.children(), options)));
  return nullptr;
}

ArrowType ToArrow(const Type& type, const ArrowOptions& options) {
  if (ArrowType storage = options.exact ? StorageType(type, options) : nullptr) return storage;
  const auto unit = std::ranges::find(kUnits, options.nanos_per_unit, &Unit::nanos)->arrow;
  switch (type.kind()) {
    case kVoid:
      return arrow::null();
    case kBoolean:
      return arrow::boolean();
    case kTinyInt:
      return arrow::int8();
    case kSmallInt:
      return arrow::int16();
    case kInt:
      return arrow::int32();
    case kBigInt:
      return arrow::int64();
    case kDecimal:
      return arrow::decimal128(type.precision(), type.scale());
    case kFloat:
      return arrow::float32();
    case kDouble:
      return arrow::float64();
    case kString:
    case kVarchar:
    case kChar:
    case kVariant:
      return options.text_as_binary ? arrow::binary() : arrow::utf8();
    case kBinary:
      return arrow::binary();
    case kDate:
      return arrow::date32();
    case kTimestamp:
      return arrow::timestamp(unit);
    case kInstant:
      return arrow::timestamp(unit, "UTC");
    case kYearMonthInterval:
      return arrow::month_day_nano_interval();
    case kDayTimeInterval:
      return arrow::duration(unit);
    case kArray:
      return arrow::list(ToArrow(type.child(0), options));
    case kMap:
      return arrow::map(ToArrow(type.child(0), options), ToArrow(type.child(1), options));
    case kStruct:
      return arrow::struct_(ToArrow(type.children(), options));
    case kUnion:
      return UnionToArrow(type, options);
  }
  return nullptr;
}

[[noreturn]] void Refuse(const arrow::DataType& type) {
  throw Error(ErrorCode::kUnsupported, "Hive has no type for Arrow's {}", type.ToString());
}

Type FromArrow(const arrow::DataType& type);

Schema FromArrow(const arrow::FieldVector& fields, std::string_view role) {
  Schema converted;
  for (const auto& field : fields) {
    if (FindField(converted, field->name())) {
      throw Error(ErrorCode::kDuplicateColumn, "The Arrow data has the {} '{}' twice", role,
                  field->name());
    }
    try {
      converted.push_back({field->name(), FromArrow(*field->type())});
    } catch (Error& error) {
      error.In(fmt::format("{} {}", role, field->name()));
      throw;
    }
  }
  return converted;
}

Type StructFromArrow(const arrow::DataType& type) {
  if (type.num_fields() == 0) Refuse(type);
  Schema fields = FromArrow(type.fields(), "field");
  const auto& metadata = type.field(0)->metadata();
  if (!metadata || !metadata->Contains(kUnionTagKey) ||
      type.field(0)->type()->id() != arrow::Type::INT8) {
    return Type::Struct(std::move(fields));
  }
  std::vector<Type> members;
  for (const Field& member : std::span(fields).subspan(1)) members.push_back(member.type);
  return Type::Union(std::move(members));
}

Type FromArrow(const arrow::DataType& type) {
  using Id = arrow::Type;
  if (arrow::is_decimal(type.id())) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    const int precision = std::max(decimal.precision(), decimal.scale());
    if (precision > Type::kMaxPrecision || decimal.scale() < 0) Refuse(type);
    return Type::Decimal(precision, decimal.scale());
  }
  switch (type.id()) {
    case Id::NA:
      return kVoid;
    case Id::BOOL:
      return kBoolean;
    case Id::INT8:
      return kTinyInt;
    case Id::UINT8:
    case Id::INT16:
      return kSmallInt;
    case Id::UINT16:
    case Id::INT32:
      return kInt;
    case Id::UINT32:
    case Id::INT64:
      return kBigInt;
    case Id::UINT64:
      return Type::Decimal(std::numeric_limits<uint64_t>::digits10 + 1, 0);
    case Id::HALF_FLOAT:
    case Id::FLOAT:
      return kFloat;
    case Id::DOUBLE:
      return kDouble;
    case Id::STRING:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW:
      return kString;
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
    case Id::FIXED_SIZE_BINARY:
      return kBinary;
    case Id::DATE32:
    case Id::DATE64:
      return kDate;
    case Id::TIMESTAMP:
      return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? kTimestamp
                                                                               : kInstant;
    case Id::DURATION:
      return kDayTimeInterval;
    case Id::INTERVAL_MONTHS:
    case Id::INTERVAL_MONTH_DAY_NANO:
      return kYearMonthInterval;
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::LIST_VIEW:
    case Id::LARGE_LIST_VIEW:
    case Id::FIXED_SIZE_LIST:
      return Type::Array(FromArrow(*type.field(0)->type()));
    case Id::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return Type::Map(FromArrow(*map.key_type()), FromArrow(*map.item_type()));
    }
    case Id::STRUCT:
      return StructFromArrow(type);
    case Id::DICTIONARY:
      return FromArrow(*static_cast<const arrow::DictionaryType&>(type).value_type());
    case Id::EXTENSION:
      return FromArrow(*static_cast<const arrow::ExtensionType&>(type).storage_type());
    default:
      Refuse(type);
  }
}

}  // namespace

ArrowOptions ArrowOptions::Of(const Settings& settings) {
  const std::string name = settings.GetString("skep.arrow.time.unit", "us");
  const Unit* unit = std::ranges::find(kUnits, name, &Unit::name);
  if (unit == std::end(kUnits)) {
    throw Error(ErrorCode::kInvalidSetting,
                "skep.arrow.time.unit is '{}', but must be s, ms, us or ns", name);
  }
  return {.nanos_per_unit = unit->nanos,
          .allow_truncation = settings.GetBool("skep.arrow.allow.truncation", false),
          .text_as_binary = settings.GetBool("skep.arrow.text.as.binary", false)};
}

std::shared_ptr<arrow::Schema> ToArrowSchema(const Schema& schema, const ArrowOptions& options) {
  return arrow::schema(ToArrow(schema, options));
}

Schema FromArrowSchema(const arrow::Schema& schema) { return FromArrow(schema.fields(), "column"); }

int64_t NanosPerUnit(const arrow::DataType& type) {
  const auto unit = type.id() == arrow::Type::DURATION
                        ? static_cast<const arrow::DurationType&>(type).unit()
                        : static_cast<const arrow::TimestampType&>(type).unit();
  return std::ranges::find(kUnits, unit, &Unit::arrow)->nanos;
}

}  // namespace skep
