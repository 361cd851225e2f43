#include "types/type.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/strings.h"

namespace skep {
namespace {

constexpr int kMaxVarcharLength = 65'535;
constexpr int kMaxCharLength = 255;

// In the order of TypeKind.
constexpr auto kKindNames = std::to_array<std::string_view>({"void",
                                                             "boolean",
                                                             "tinyint",
                                                             "smallint",
                                                             "int",
                                                             "bigint",
                                                             "decimal",
                                                             "float",
                                                             "double",
                                                             "string",
                                                             "varchar",
                                                             "char",
                                                             "binary",
                                                             "date",
                                                             "timestamp",
                                                             "timestamp with local time zone",
                                                             "interval_year_month",
                                                             "interval_day_time",
                                                             "variant",
                                                             "array",
                                                             "map",
                                                             "struct",
                                                             "uniontype"});
static_assert(kKindNames.size() == static_cast<size_t>(TypeKind::kUnion) + 1);

void CheckRange(std::string_view what, int value, int least, int most) {
  if (value < least || value > most) {
    throw Error(ErrorCode::kSemantic, "{} {} is out of the allowed range [{}, {}]", what, value,
                least, most);
  }
}

void AppendType(const Type& type, std::string& out) {
  out += kKindNames[static_cast<size_t>(type.kind())];
  if (type.Is(TypeKind::kDecimal)) {
    out += fmt::format("({},{})", type.precision(), type.scale());
  } else if (type.Is(TypeKind::kVarchar) || type.Is(TypeKind::kChar)) {
    out += fmt::format("({})", type.length());
  } else if (type.IsNested()) {
    out += '<';
    for (const Field& child : type.children()) {
      if (&child != type.children().data()) out += ',';
      if (type.Is(TypeKind::kStruct)) out.append(child.name).push_back(':');
      AppendType(child.type, out);
    }
    out += '>';
  }
}

}  // namespace

Type Type::Decimal(int precision, int scale) {
  CheckRange("Decimal precision", precision, 1, kMaxPrecision);
  CheckRange("Decimal scale", scale, 0, precision);
  Type type(TypeKind::kDecimal);
  type.size_ = precision;
  type.scale_ = static_cast<uint8_t>(scale);
  return type;
}

Type Type::Varchar(int length) {
  CheckRange("Varchar length", length, 1, kMaxVarcharLength);
  Type type(TypeKind::kVarchar);
  type.size_ = length;
  return type;
}

Type Type::Char(int length) {
  CheckRange("Char length", length, 1, kMaxCharLength);
  Type type(TypeKind::kChar);
  type.size_ = length;
  return type;
}

Type Type::Array(Type element) {
  return Type(TypeKind::kArray).WithChildren({{"element", std::move(element)}});
}

Type Type::Map(Type key, Type value) {
  return Type(TypeKind::kMap).WithChildren({{"key", std::move(key)}, {"value", std::move(value)}});
}

Type Type::Struct(std::vector<Field> fields) {
  return Type(TypeKind::kStruct).WithChildren(std::move(fields));
}

Type Type::Union(std::vector<Type> members) {
  CheckRange("Number of union members", static_cast<int>(members.size()), 1, INT8_MAX + 1);
  std::vector<Field> fields;
  fields.reserve(members.size());
  for (Type& member : members) {
    fields.push_back({fmt::format("tag_{}", fields.size()), std::move(member)});
  }
  return Type(TypeKind::kUnion).WithChildren(std::move(fields));
}

Type Type::WithChildren(std::vector<Field> children) const {
  Type type(kind_);
  type.children_ = std::make_shared<const std::vector<Field>>(std::move(children));
  return type;
}

std::span<const Field> Type::children() const {
  return children_ ? std::span<const Field>(*children_) : std::span<const Field>();
}

const Type& Type::child(size_t index) const {
  if (index >= children().size()) {
    throw Error(ErrorCode::kInternal, "Type {} has no child {}", *this, index);
  }
  return (*children_)[index].type;
}

std::optional<size_t> Type::FindField(std::string_view name) const {
  return skep::FindField(children(), name);
}

std::string Type::ToString() const {
  std::string text;
  AppendType(*this, text);
  return text;
}

bool Type::operator==(const Type& other) const {
  if (kind_ != other.kind_ || size_ != other.size_ || scale_ != other.scale_) return false;
  return children_ == other.children_ ||
         std::ranges::equal(children(), other.children(), [&](const Field& a, const Field& b) {
           return a.type == b.type && (!Is(TypeKind::kStruct) || EqualsIgnoreCase(a.name, b.name));
         });
}

std::optional<size_t> FindField(std::span<const Field> fields, std::string_view name) {
  for (size_t i = 0; i < fields.size(); ++i) {
    if (EqualsIgnoreCase(fields[i].name, name)) return i;
  }
  return std::nullopt;
}

}  // namespace skep
