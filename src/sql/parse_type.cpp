#include <algorithm>
#include <limits>

#include "sql/grammar.h"

namespace skep::sql {
namespace {

constexpr int kDefaultPrecision = 10;

int ReadSize(Cursor& in) {
  return static_cast<int>(std::min<int64_t>(in.Integer(), std::numeric_limits<int>::max()));
}

Field ReadStructField(Cursor& in) {
  Field field{.name = in.Peek().text};  // Hive keeps the spelling
  in.FieldName();
  in.Expect(":");
  field.type = ReadType(in);
  field.comment = AcceptComment(in);
  return field;
}

Type ReadNested(Cursor& in) {
  const std::string& word = in.Next().key;
  in.Expect("<");
  Type type;
  if (word == "ARRAY") {
    type = Type::Array(ReadType(in));
  } else if (word == "MAP") {
    const Type key = ReadType(in);
    if (key.IsNested()) {
      throw Error(ErrorCode::kSemantic, "A map's key must be of a primitive type, not {}", key);
    }
    in.Expect(",");
    type = Type::Map(key, ReadType(in));
  } else if (word == "STRUCT") {
    type = Type::Struct(in.List(ReadStructField));
  } else {
    type = Type::Union(in.List(ReadType));
  }
  in.Expect(">");
  return type;
}

Type ReadAnyType(Cursor& in) {
  if (in.AtAny({"ARRAY", "MAP", "STRUCT", "UNIONTYPE"})) return ReadNested(in);
  if (in.Accept("TIMESTAMP WITH LOCAL TIME ZONE")) return TypeKind::kInstant;
  if (in.At("TIMESTAMP WITH TIME ZONE")) in.Refuse("TIMESTAMP WITH TIME ZONE, and nor does Hive");
  if (in.Accept("DOUBLE PRECISION")) return TypeKind::kDouble;
  if (in.Accept("INTERVAL YEAR TO MONTH")) return TypeKind::kYearMonthInterval;
  if (in.Accept("INTERVAL DAY TO SECOND")) return TypeKind::kDayTimeInterval;
  if (in.Accept("VARIANT")) return TypeKind::kVariant;
  if (in.Accept("VOID")) return TypeKind::kVoid;
  if (const bool padded = in.Accept("CHAR"); padded || in.Accept("VARCHAR")) {
    in.Expect("(");
    const int length = ReadSize(in);
    in.Expect(")");
    return padded ? Type::Char(length) : Type::Varchar(length);
  }
  const std::optional<Type> type = SimpleType(in.Peek().key);
  if (!type) {
    // None of these is next; trying them makes them candidates for a misspelt word.
    in.AcceptAny({"STRING", "INT", "BIGINT", "SMALLINT", "TINYINT", "BOOLEAN", "DECIMAL", "DOUBLE",
                  "FLOAT", "DATE", "TIMESTAMP", "BINARY", "ARRAY", "MAP", "STRUCT"});
    in.Fail("a type");
  }
  in.Next();
  if (!type->Is(TypeKind::kDecimal) || !in.Accept("(")) return *type;
  const int precision = ReadSize(in);
  const int scale = in.Accept(",") ? ReadSize(in) : 0;
  in.Expect(")");
  return Type::Decimal(precision, scale);
}

}  // namespace

std::optional<Type> SimpleType(std::string_view word) {
  static constexpr std::pair<std::string_view, TypeKind> kNames[] = {
      {"BOOLEAN", TypeKind::kBoolean},
      {"TINYINT", TypeKind::kTinyInt},
      {"SMALLINT", TypeKind::kSmallInt},
      {"INT", TypeKind::kInt},
      {"INTEGER", TypeKind::kInt},
      {"BIGINT", TypeKind::kBigInt},
      {"FLOAT", TypeKind::kFloat},
      {"REAL", TypeKind::kFloat},
      {"DOUBLE", TypeKind::kDouble},
      {"STRING", TypeKind::kString},
      {"BINARY", TypeKind::kBinary},
      {"DATE", TypeKind::kDate},
      {"TIMESTAMP", TypeKind::kTimestamp},
      {"TIMESTAMPLOCALTZ", TypeKind::kInstant},
      {"INTERVAL_YEAR_MONTH", TypeKind::kYearMonthInterval},
      {"INTERVAL_DAY_TIME", TypeKind::kDayTimeInterval}};
  if (word == "DECIMAL" || word == "DEC" || word == "NUMERIC") {
    return Type::Decimal(kDefaultPrecision, 0);
  }
  for (const auto& [name, kind] : kNames) {
    if (name == word) return Type(kind);
  }
  return std::nullopt;
}

bool AtType(const Cursor& in) {
  return SimpleType(in.Peek().key) ||
         in.AtAny({"ARRAY <", "MAP <", "STRUCT <", "UNIONTYPE <", "CHAR (", "VARCHAR ("});
}

Type ReadType(Cursor& in) {
  const Cursor::Level level(in);
  const SourcePosition position = in.position();
  try {
    return ReadAnyType(in);
  } catch (Error& error) {
    error.At(position);
    throw;
  }
}

}  // namespace skep::sql
