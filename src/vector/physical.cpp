#include "vector/physical.h"

#include "common/error.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::LogicalType;
using duckdb::StructVector;
using Layout = duckdb::PhysicalType;
using enum TypeKind;

LogicalType StructOf(const Type& type) {
  duckdb::child_list_t<LogicalType> fields;
  const auto add = [&](LogicalType field) {
    fields.emplace_back(fmt::format("f{}", fields.size()), std::move(field));
  };
  if (type.Is(kUnion)) add(LogicalType::TINYINT);
  for (const Field& child : type.children()) add(PhysicalType(child.type));
  return LogicalType::STRUCT(std::move(fields));
}

// Reads single rows of a vector of any kind.
class ValueReader {
 public:
  ValueReader(const Vector& vector, const Type& type)
      : type_(type), layout_(vector.GetType().InternalType()) {
    if (layout_ == Layout::STRUCT) {
      const auto& fields = StructVector::GetEntries(vector);
      const size_t first = type.Is(kUnion) ? 1 : 0;
      if (first == 1) children_.emplace_back(fields[0], kTinyInt);
      for (size_t i = first; i < fields.size(); ++i) {
        children_.emplace_back(fields[i], type.child(i - first));
      }
    }
    vector.ToUnifiedFormat(*format_);
    if (layout_ == Layout::LIST) {
      children_.emplace_back(ListVector::GetChild(vector), type.Is(kMap) ? type : type.child(0));
    }
  }

  Value Read(idx_t row) const {
    const idx_t at = format_->sel->get_index(row);
    if (!format_->validity.RowIsValid(at) || type_.Is(kVoid)) return {};
    switch (layout_) {
      case Layout::BOOL:
        return Value::Boolean(Element<bool>(at));
      case Layout::INT8:
        return Value::Integer(Element<int8_t>(at));
      case Layout::INT16:
        return Value::Integer(Element<int16_t>(at));
      case Layout::INT32:
        return Value::Integer(Element<int32_t>(at));
      case Layout::INT64:
        return type_.Is(kDecimal) ? Value::Wide(Element<int64_t>(at))
                                  : Value::Integer(Element<int64_t>(at));
      case Layout::INT128:
        return Value::Wide(FromHuge(Element<duckdb::hugeint_t>(at)));
      case Layout::FLOAT:
        return Value::Real(Element<float>(at));
      case Layout::DOUBLE:
        return Value::Real(Element<double>(at));
      case Layout::VARCHAR:
        return Value::Bytes(Element<duckdb::string_t>(at).GetString());
      case Layout::LIST:
        return ReadList(Element<duckdb::list_entry_t>(at));
      case Layout::STRUCT:
        return type_.Is(kUnion) ? ReadUnion(at) : ReadStruct(at);
      default:
        throw Error(ErrorCode::kInternal, "A vector of {} has an unknown layout", type_);
    }
  }

 private:
  template <typename T>
  const T& Element(idx_t at) const {
    return duckdb::UnifiedVectorFormat::GetDataUnsafe<T>(*format_)[at];
  }

  Value ReadList(duckdb::list_entry_t list) const {
    Row items;
    items.reserve(list.length);
    for (idx_t i = 0; i < list.length; ++i) items.push_back(children_[0].Read(list.offset + i));
    return Value::Items(std::move(items));
  }

  Value ReadStruct(idx_t at) const {
    Row items;
    items.reserve(children_.size());
    for (const ValueReader& field : children_) items.push_back(field.Read(at));
    return Value::Items(std::move(items));
  }

  Value ReadUnion(idx_t at) const {
    const Value tag = children_[0].Read(at);
    if (tag.IsNull()) return {};
    return Value::Items({tag, children_.at(static_cast<size_t>(tag.integer()) + 1).Read(at)});
  }

  Type type_;  // of a map's entries too
  Layout layout_;
  // On the heap, since a format may point into itself.
  std::unique_ptr<duckdb::UnifiedVectorFormat> format_ =
      std::make_unique<duckdb::UnifiedVectorFormat>();
  std::vector<ValueReader> children_;
};

template <typename T, typename From>
void Put(From value, idx_t row, Vector& vector) {
  FlatVector::GetDataMutableUnsafe<T>(vector)[row] = static_cast<T>(value);
}

void WriteList(const Row& items, const Type& type, idx_t row, Vector& vector) {
  const idx_t offset = ListVector::GetListSize(vector);
  ListVector::Reserve(vector, offset + items.size());
  ListVector::SetListSize(vector, offset + items.size());
  Put<duckdb::list_entry_t>(duckdb::list_entry_t(offset, items.size()), row, vector);
  Vector& child = ListVector::GetChildMutable(vector);
  // A map's entries are written as structs of the map's two children.
  const Type& item_type = type.Is(kMap) ? type : type.child(0);
  for (size_t i = 0; i < items.size(); ++i) WriteValue(items[i], item_type, offset + i, child);
}

void WriteStruct(const Row& items, const Type& type, idx_t row, Vector& vector) {
  auto& fields = StructVector::GetEntries(vector);
  if (!type.Is(kUnion)) {
    for (size_t i = 0; i < fields.size(); ++i) {
      WriteValue(items.at(i), type.child(i), row, fields[i]);
    }
    return;
  }
  const auto tag = static_cast<size_t>(items[0].integer());
  WriteValue(items[0], kTinyInt, row, fields[0]);
  for (size_t i = 1; i < fields.size(); ++i) FlatVector::SetNull(fields[i], row, true);
  WriteValue(items[1], type.child(tag), row, fields[tag + 1]);
}

}  // namespace

LogicalType PhysicalType(const Type& type) {
  switch (type.kind()) {
    case kVoid:
    case kBoolean:
      return LogicalType::BOOLEAN;
    case kTinyInt:
      return LogicalType::TINYINT;
    case kSmallInt:
      return LogicalType::SMALLINT;
    case kInt:
    case kDate:
    case kYearMonthInterval:
      return LogicalType::INTEGER;
    case kBigInt:
      return LogicalType::BIGINT;
    case kDecimal:
      return type.precision() <= Type::kMaxShortPrecision ? LogicalType::BIGINT
                                                          : LogicalType::HUGEINT;
    case kFloat:
      return LogicalType::FLOAT;
    case kDouble:
      return LogicalType::DOUBLE;
    case kTimestamp:
    case kInstant:
    case kDayTimeInterval:
      return LogicalType::HUGEINT;
    case kArray:
      return LogicalType::LIST(PhysicalType(type.child(0)));
    case kMap:
      return LogicalType::LIST(StructOf(type));
    case kStruct:
    case kUnion:
      return StructOf(type);
    default:
      return LogicalType::BLOB;
  }
}

void ReadValues(const Vector& vector, const Type& type, idx_t count, std::vector<Value>& out) {
  out.clear();
  if (count == 0) return;
  out.reserve(count);
  const ValueReader reader(vector, type);
  // Lets emplace_back build the value in its place; moving it there takes as long as making it.
  struct InPlace {
    const ValueReader& reader;
    idx_t row;
    [[gnu::always_inline]] explicit operator Value() const { return reader.Read(row); }
  };
  for (idx_t row = 0; row < count; ++row) out.emplace_back(InPlace{reader, row});
}

void WriteValue(const Value& value, const Type& type, idx_t row, Vector& vector) {
  if (value.IsNull()) {
    FlatVector::SetNull(vector, row, true);
    return;
  }
  FlatVector::ValidityMutable(vector).SetValid(row);
  switch (vector.GetType().InternalType()) {
    case Layout::BOOL:
      Put<bool>(value.boolean(), row, vector);
      break;
    case Layout::INT8:
      Put<int8_t>(value.integer(), row, vector);
      break;
    case Layout::INT16:
      Put<int16_t>(value.integer(), row, vector);
      break;
    case Layout::INT32:
      Put<int32_t>(value.integer(), row, vector);
      break;
    case Layout::INT64:
      Put<int64_t>(type.Is(kDecimal) ? value.wide() : value.integer(), row, vector);
      break;
    case Layout::INT128:
      Put<duckdb::hugeint_t>(ToHuge(value.wide()), row, vector);
      break;
    case Layout::FLOAT:
      Put<float>(value.real(), row, vector);
      break;
    case Layout::DOUBLE:
      Put<double>(value.real(), row, vector);
      break;
    case Layout::VARCHAR:
      Put<duckdb::string_t>(
          duckdb::StringVector::AddStringOrBlob(vector, value.bytes().data(), value.bytes().size()),
          row, vector);
      break;
    case Layout::LIST:
      WriteList(value.items(), type, row, vector);
      break;
    default:
      WriteStruct(value.items(), type, row, vector);
  }
}

void SetConstant(const Value& value, const Type& type, idx_t count, Vector& vector) {
  Vector single(vector.GetType(), 1);
  WriteValue(value, type, 0, single);
  single.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  FlatVector::SetSize(single, count);
  vector.Reference(single);
}

}  // namespace skep
