#include "formats/detected/column_conversion.h"

#include <duckdb/common/types/timestamp.hpp>
#include <duckdb/function/scalar/strftime_format.hpp>

#include "common/error.h"
#include "common/strings.h"
#include "types/calendar.h"
#include "types/decimal.h"

namespace skep::detected {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::StructVector;

// DuckDB also takes 01/02/03 and "infinity" for ISO 8601.
bool StartsWithYear(std::string_view text) {
  const size_t digits = text.find_first_not_of("0123456789");
  return digits == 4;
}

std::optional<Int128> ParseIso(std::string_view text, bool is_instant, const TimeZone& zone) {
  duckdb::timestamp_t micros;
  bool has_offset = false;
  duckdb::string_t zone_name("");
  int32_t nanos = 0;
  if (!StartsWithYear(text) || duckdb::Timestamp::TryConvertTimestampTZ(
                                   text.data(), text.size(), micros, is_instant, has_offset,
                                   zone_name, &nanos) != duckdb::TimestampCastResult::SUCCESS) {
    return std::nullopt;
  }
  const Int128 value = Int128{micros.value} * kNanosPerMicro + nanos;
  if (!is_instant || has_offset) return value;
  return (zone_name.Empty() ? zone : TimeZone::Named(View(zone_name))).ToInstant(value);
}

void ParseTemporals(const Vector& in, idx_t count, const Type& type, const TemporalSyntax& syntax,
                    Vector& out) {
  duckdb::StrpTimeFormat format;
  const bool has_format =
      !syntax.format.empty() &&
      duckdb::StrTimeFormat::ParseFormatSpecifier(syntax.format, format).empty();
  const auto* texts = FlatVector::GetData<duckdb::string_t>(in);
  for (idx_t row = 0; row < count; ++row) {
    if (!FlatVector::Validity(in).RowIsValid(row)) continue;
    const std::string_view text = Trim(View(texts[row]));
    duckdb::timestamp_t micros;
    std::optional<Int128> value;
    // DuckDB's patterns also match words, such as "infinity".
    const bool has_digits = text.find_first_of("0123456789") != std::string_view::npos;
    if (has_format && has_digits && format.TryParseTimestamp(text.data(), text.size(), micros) &&
        micros.IsFinite()) {
      value = Int128{micros.value} * kNanosPerMicro;
    } else {
      value = ParseIso(text, type.Is(TypeKind::kInstant), syntax.zone);
    }
    if (!value) {
      throw Error(ErrorCode::kInvalidValue,
                  "{:.60?} looks like a {}, but is not in ISO 8601's form", text,
                  ToUpper(type.ToString()))
          .Remedy(
              "Give its pattern as the option dateformat or timestampformat, after csv. or json.");
    }
    if (type.Is(TypeKind::kDate)) {
      FlatVector::GetDataMutable<int32_t>(out)[row] = DateOf(*value);
    } else {
      FlatVector::GetDataMutable<duckdb::hugeint_t>(out)[row] = ToHuge(*value);
    }
  }
}

void CheckDigits(const Vector& in, idx_t count) {
  const auto* values = FlatVector::GetData<duckdb::hugeint_t>(in);
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::Validity(in).RowIsValid(row) &&
        !FitsPrecision(FromHuge(values[row]), Type::kMaxPrecision)) {
      throw Error(ErrorCode::kInvalidValue, "The number {} has more than {} digits",
                  FromHuge(values[row]), Type::kMaxPrecision);
    }
  }
}

void ConvertList(Vector& in, idx_t count, const Type& stored, const Type& wanted,
                 const TemporalSyntax& syntax, Vector& out) {
  std::copy_n(FlatVector::GetData<duckdb::list_entry_t>(in), count,
              FlatVector::GetDataMutable<duckdb::list_entry_t>(out));
  const idx_t items = ListVector::GetListSize(in);
  ListVector::Reserve(out, items);
  ListVector::SetListSize(out, items);
  Vector& from = ListVector::GetChildMutable(in);
  Vector& to = ListVector::GetChildMutable(out);
  if (stored.Is(TypeKind::kArray)) {
    return Convert(from, items, stored.child(0), wanted.child(0), syntax, to);
  }
  from.Flatten();
  for (size_t i = 0; i < 2; ++i) {
    Convert(StructVector::GetEntries(from)[i], items, stored.child(i), wanted.child(i), syntax,
            StructVector::GetEntries(to)[i]);
  }
}

}  // namespace

Type HiveType(const LogicalType& detected) {
  switch (detected.id()) {
    case LogicalTypeId::BOOLEAN:
      return TypeKind::kBoolean;
    case LogicalTypeId::BIGINT:
      return TypeKind::kBigInt;
    case LogicalTypeId::UBIGINT:
    case LogicalTypeId::HUGEINT:
      return Type::Decimal(Type::kMaxPrecision, 0);
    case LogicalTypeId::DOUBLE:
      return TypeKind::kDouble;
    case LogicalTypeId::DATE:
      return TypeKind::kDate;
    case LogicalTypeId::TIMESTAMP:
      return TypeKind::kTimestamp;
    case LogicalTypeId::TIMESTAMP_TZ:
      return TypeKind::kInstant;
    case LogicalTypeId::LIST:
      return Type::Array(HiveType(duckdb::ListType::GetChildType(detected)));
    case LogicalTypeId::MAP:
      return Type::Map(TypeKind::kString, HiveType(duckdb::MapType::ValueType(detected)));
    case LogicalTypeId::STRUCT: {
      std::vector<Field> fields;
      for (const auto& [name, type] : duckdb::StructType::GetChildTypes(detected)) {
        fields.push_back({name.GetIdentifierName(), HiveType(type)});
      }
      return Type::Struct(std::move(fields));
    }
    default:
      return TypeKind::kString;
  }
}

LogicalType TypeToRead(const Type& type) {
  if (type.IsText() || type.IsTemporal()) return LogicalType::VARCHAR;
  if (type.Is(TypeKind::kArray)) return LogicalType::LIST(TypeToRead(type.child(0)));
  if (type.Is(TypeKind::kMap)) {
    return LogicalType::MAP(LogicalType::VARCHAR, TypeToRead(type.child(1)));
  }
  if (!type.Is(TypeKind::kStruct)) return PhysicalType(type);
  duckdb::child_list_t<LogicalType> fields;
  for (const Field& field : type.children()) {
    fields.emplace_back(duckdb::Identifier(field.name), TypeToRead(field.type));
  }
  return LogicalType::STRUCT(std::move(fields));
}

void Convert(Vector& in, idx_t count, const Type& stored, const Type& wanted,
             const TemporalSyntax& syntax, Vector& out) {
  in.Flatten();
  if (!stored.IsNested() && !stored.IsTemporal()) {
    if (stored.Is(TypeKind::kDecimal)) CheckDigits(in, count);
    out.Reinterpret(in);
    return;
  }
  FlatVector::SetSize(out, count);
  if (count == 0) return;
  FlatVector::ValidityMutable(out).Copy(FlatVector::Validity(in), count);
  if (stored.IsTemporal()) return ParseTemporals(in, count, stored, syntax, out);
  if (!stored.Is(TypeKind::kStruct)) return ConvertList(in, count, stored, wanted, syntax, out);
  size_t source = 0;
  for (size_t i = 0; i < wanted.children().size(); ++i, ++source) {
    while (stored.children()[source].name != wanted.children()[i].name) ++source;
    Convert(StructVector::GetEntries(in)[source], count, stored.child(source), wanted.child(i),
            syntax, StructVector::GetEntries(out)[i]);
  }
}

}  // namespace skep::detected
