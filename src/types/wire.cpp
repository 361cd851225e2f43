#include "types/wire.h"

#include "common/error.h"

namespace skep {
namespace {

// The accessor of Value that a type has.
enum class Form : uint8_t { kBoolean, kInteger, kWide, kReal, kBytes, kItems };

Form FormOf(const Type& type) {
  using enum TypeKind;
  if (type.IsNested()) return Form::kItems;
  if (type.IsFloating()) return Form::kReal;
  if (type.IsText() || type.Is(kBinary) || type.Is(kVariant)) return Form::kBytes;
  if (type.IsInteger() || type.Is(kDate) || type.Is(kYearMonthInterval)) return Form::kInteger;
  return type.Is(kBoolean) || type.Is(kVoid) ? Form::kBoolean : Form::kWide;
}

// `items` has at least those before this one.
Type TypeOfItem(const Type& type, size_t index, const Row& items) {
  if (type.Is(TypeKind::kArray)) return type.child(0);
  if (type.Is(TypeKind::kStruct)) return type.child(index);
  if (type.Is(TypeKind::kMap)) return Type::Struct({type.children()[0], type.children()[1]});
  return index == 0 ? TypeKind::kTinyInt : type.child(items[0].integer());
}

}  // namespace

// Seven bits to a byte, with the sign in the lowest bit.
void WireWriter::PutNumber(int64_t number) {
  auto bits = static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
  for (; bits >= 0x80; bits >>= 7) bytes_ += static_cast<char>(bits | 0x80);
  bytes_ += static_cast<char>(bits);
}

void WireWriter::PutValue(const Value& value, const Type& type) {
  Put(value.IsNull());
  if (value.IsNull()) return;
  switch (FormOf(type)) {
    case Form::kBoolean:
      return Put(value.boolean());
    case Form::kInteger:
      return Put(value.integer());
    case Form::kWide:
      return Put(value.wide());
    case Form::kReal:
      return Put(value.real());
    case Form::kBytes:
      return Put(value.bytes());
    case Form::kItems:
      const Row& items = value.items();
      Put(items.size());
      for (size_t i = 0; i < items.size(); ++i) PutValue(items[i], TypeOfItem(type, i, items));
  }
}

void WireReader::Require(bool condition) {
  if (!condition) throw Error(ErrorCode::kInternal, "A message between two processes is damaged");
}

int64_t WireReader::GetNumber() {
  uint64_t bits = 0;
  for (int shift = 0;; shift += 7) {
    Require(!rest_.empty() && shift < 64);
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    bits |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
  }
}

std::string_view WireReader::GetBytes() {
  const auto size = Get<size_t>();
  Require(size <= rest_.size());
  return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

Value WireReader::GetValue(const Type& type) {
  if (Get<bool>()) return {};
  switch (FormOf(type)) {
    case Form::kBoolean:
      return Value::Boolean(Get<bool>());
    case Form::kInteger:
      return Value::Integer(Get<int64_t>());
    case Form::kWide:
      return Value::Wide(Get<Int128>());
    case Form::kReal:
      return Value::Real(Get<double>());
    case Form::kBytes:
      return Value::Bytes(Get<std::string>());
    case Form::kItems:
      break;
  }
  Row items;
  for (size_t i = 0, count = Get<size_t>(); i < count; ++i) {
    items.push_back(GetValue(TypeOfItem(type, i, items)));
  }
  return Value::Items(std::move(items));
}

void WireForm<Type>::Put(WireWriter& out, const Type& type) {
  out.Put(type.kind(), type.precision(), type.scale(), type.children());
}

Type WireForm<Type>::Get(WireReader& in) {
  const auto kind = in.Get<TypeKind>();
  const auto size = in.Get<int>();
  const auto scale = in.Get<int>();
  auto children = in.Get<Schema>();
  if (Type(kind).IsNested()) return Type(kind).WithChildren(std::move(children));
  if (kind == TypeKind::kDecimal) return Type::Decimal(size, scale);
  if (kind == TypeKind::kChar) return Type::Char(size);
  return kind == TypeKind::kVarchar ? Type::Varchar(size) : kind;
}

std::string RowToWire(const Row& row, const Schema& columns) {
  WireWriter out;
  for (size_t i = 0; i < columns.size(); ++i) out.PutValue(row.at(i), columns[i].type);
  return out.Take();
}

Row RowFromWire(std::string_view bytes, const Schema& columns) {
  WireReader in(bytes);
  Row row;
  for (const Field& column : columns) row.push_back(in.GetValue(column.type));
  return row;
}

}  // namespace skep
