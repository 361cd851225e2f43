#include "formats/parquet/leaf_type.h"

#include <parquet/schema.h>

#include "formats/parquet/bytes.h"
#include "types/calendar.h"

namespace skep::parquet_format {
namespace {

using parquet::LogicalType;

LeafType Unannotated(const parquet::ColumnDescriptor& column, const Type& declared) {
  const Type bytes = declared.IsText() ? TypeKind::kString : TypeKind::kBinary;
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return {TypeKind::kBoolean, Storage::kBoolean, 0};
    case parquet::Type::INT32:
      return {declared.Is(TypeKind::kDate) ? TypeKind::kDate : TypeKind::kInt, Storage::kInt32, 4};
    case parquet::Type::INT64:
      return {TypeKind::kBigInt, Storage::kInt64, 8};
    case parquet::Type::INT96:
      return {TypeKind::kTimestamp, Storage::kInt96, 12};
    case parquet::Type::FLOAT:
      return {TypeKind::kFloat, Storage::kFloat, 4};
    case parquet::Type::DOUBLE:
      return {TypeKind::kDouble, Storage::kDouble, 8};
    case parquet::Type::BYTE_ARRAY:
      return {bytes, Storage::kBytes, 0};
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      if (column.type_length() <= 0) ThrowCorrupt("a column of fixed length has no length");
      return {bytes, Storage::kFixedBytes, static_cast<size_t>(column.type_length())};
    default:
      ThrowCorrupt("a column has an unknown physical type");
  }
}

// Hive judges a narrow integer by the declared type, not by its annotation, so it is only narrowed
// here when the two agree, or when Delta has widened it to a decimal that may have room for no
// more.
Type IntegerType(const parquet::IntLogicalType& integer, const Type& declared) {
  if (integer.bit_width() == 64) {
    return integer.is_signed() ? Type(TypeKind::kBigInt) : Type::Decimal(20, 0);
  }
  if (!integer.is_signed()) return TypeKind::kBigInt;  // writers do use all 32 bits of narrow ones
  if (integer.bit_width() == 32) return TypeKind::kInt;
  const TypeKind narrow = integer.bit_width() == 8 ? TypeKind::kTinyInt : TypeKind::kSmallInt;
  const bool agree =
      declared.Is(narrow) || declared.Is(TypeKind::kVoid) || declared.Is(TypeKind::kDecimal);
  return agree ? narrow : TypeKind::kInt;
}

}  // namespace

int64_t NanosPerUnit(const parquet::ColumnDescriptor& column) {
  const auto unit =
      dynamic_cast<const parquet::TimestampLogicalType&>(*column.logical_type()).time_unit();
  if (unit == LogicalType::TimeUnit::MILLIS) return kNanosPerMilli;
  return unit == LogicalType::TimeUnit::MICROS ? kNanosPerMicro : 1;
}

std::optional<LeafType> ChooseLeafType(const parquet::ColumnDescriptor& column,
                                       const Type& declared, const TimeRules& time_rules) {
  LeafType leaf = Unannotated(column, declared);
  const bool as_instant = declared.Is(TypeKind::kInstant);
  // libparquet has checked that the annotation suits the physical type.
  const LogicalType& annotation = *column.logical_type();
  switch (annotation.type()) {
    case LogicalType::Type::STRING:
    case LogicalType::Type::JSON:
      leaf.type = declared.Is(TypeKind::kBinary) ? TypeKind::kBinary : TypeKind::kString;
      break;
    case LogicalType::Type::INT: {
      const auto& integer = dynamic_cast<const parquet::IntLogicalType&>(annotation);
      leaf.type = IntegerType(integer, declared);
      leaf.is_unsigned = !integer.is_signed();
      break;
    }
    case LogicalType::Type::DECIMAL: {
      const auto& decimal = dynamic_cast<const parquet::DecimalLogicalType&>(annotation);
      if (decimal.precision() > Type::kMaxPrecision) return std::nullopt;
      leaf.type = Type::Decimal(decimal.precision(), decimal.scale());
      break;
    }
    case LogicalType::Type::DATE:
      leaf.type = TypeKind::kDate;
      break;
    case LogicalType::Type::TIMESTAMP: {
      const auto& timestamp = dynamic_cast<const parquet::TimestampLogicalType&>(annotation);
      if (declared.Is(TypeKind::kBigInt)) break;  // Hive then gives the stored number
      leaf.type = TypeKind::kTimestamp;
      leaf.nanos_per_unit = NanosPerUnit(column);
      leaf.timestamps = time_rules.ForInt64(timestamp.is_adjusted_to_utc(), as_instant);
      break;
    }
    case LogicalType::Type::FLOAT16:
      leaf.type = TypeKind::kFloat;
      break;
    case LogicalType::Type::TIME:
      if (!declared.IsInteger()) return std::nullopt;
      break;
    case LogicalType::Type::INTERVAL:
      return std::nullopt;
    default:
      break;
  }
  if (leaf.storage == Storage::kInt96) leaf.timestamps = time_rules.ForInt96(as_instant);
  if (leaf.type.Is(TypeKind::kTimestamp) && as_instant) leaf.type = TypeKind::kInstant;
  if (leaf.type.Is(TypeKind::kDate)) leaf.hybrid_dates = time_rules.HasHybridDates();
  return leaf;
}

}  // namespace skep::parquet_format
