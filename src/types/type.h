#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skep {

// Numeric kinds are in Hive's order of widening.
enum class TypeKind : uint8_t {
  kVoid,  // the type of a bare NULL
  kBoolean,
  kTinyInt,
  kSmallInt,
  kInt,
  kBigInt,
  kDecimal,
  kFloat,
  kDouble,
  kString,
  kVarchar,
  kChar,
  kBinary,
  kDate,
  kTimestamp,
  kInstant,  // TIMESTAMP WITH LOCAL TIME ZONE
  kYearMonthInterval,
  kDayTimeInterval,
  kVariant,
  kArray,
  kMap,
  kStruct,
  kUnion,
};

struct Field;

// An immutable Hive type, cheap to copy.
class Type {
 public:
  static constexpr int kMaxPrecision = 38;
  // Decimals up to this precision are held in 64 bits.
  static constexpr int kMaxShortPrecision = 18;

  // For kinds that have no parameters.
  Type(TypeKind kind = TypeKind::kVoid) : kind_(kind) {}  // NOLINT(google-explicit-constructor)

  // These throw kSemantic for parameters outside Hive's limits.
  static Type Decimal(int precision, int scale);
  static Type Varchar(int length);
  static Type Char(int length);
  static Type Array(Type element);
  static Type Map(Type key, Type value);
  static Type Struct(std::vector<Field> fields);
  static Type Union(std::vector<Type> members);
  // The same kind of nested type, around other children.
  Type WithChildren(std::vector<Field> children) const;

  TypeKind kind() const { return kind_; }
  int precision() const { return size_; }
  int scale() const { return scale_; }
  int length() const { return size_; }
  // An array's element, a map's key and value, a struct's fields or a union's members.
  std::span<const Field> children() const;
  const Type& child(size_t index) const;
  // Ignores case.
  std::optional<size_t> FindField(std::string_view name) const;

  bool Is(TypeKind kind) const { return kind_ == kind; }
  bool IsInteger() const { return kind_ >= TypeKind::kTinyInt && kind_ <= TypeKind::kBigInt; }
  bool IsFloating() const { return kind_ == TypeKind::kFloat || kind_ == TypeKind::kDouble; }
  bool IsNumeric() const { return kind_ >= TypeKind::kTinyInt && kind_ <= TypeKind::kDouble; }
  bool IsText() const { return kind_ >= TypeKind::kString && kind_ <= TypeKind::kChar; }
  bool IsTemporal() const { return kind_ >= TypeKind::kDate && kind_ <= TypeKind::kInstant; }
  bool IsInterval() const {
    return kind_ == TypeKind::kYearMonthInterval || kind_ == TypeKind::kDayTimeInterval;
  }
  bool IsNested() const { return kind_ >= TypeKind::kArray; }

  // Hive's spelling, such as "map<string,decimal(9,2)>".
  std::string ToString() const;
  // Field names count, without case; comments and ids do not.
  bool operator==(const Type& other) const;

 private:
  TypeKind kind_;
  uint8_t scale_ = 0;
  int32_t size_ = 0;
  std::shared_ptr<const std::vector<Field>> children_;
};

// A column, or a child of a nested type.
struct Field {
  std::string name;
  Type type;
  std::string comment;
  // Parquet's field id, which Delta's column mapping can match on.
  std::optional<int32_t> id;
};

using Schema = std::vector<Field>;

// Ignores case.
std::optional<size_t> FindField(std::span<const Field> fields, std::string_view name);

// Lets fmt print a type.
inline std::string format_as(const Type& type) {  // NOLINT(readability-identifier-naming)
  return type.ToString();
}

}  // namespace skep
