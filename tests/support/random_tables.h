#pragma once

#include <gtest/gtest.h>

#include <random>

#include "support/format_rows.h"
#include "support/rounds.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/utf8.h"

// Random tables, and what the reader of every columnar format must do with them.
namespace skep::test {

// Values come in stretches of one pattern each, so that every kind of encoded run occurs.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  Type AnyType(int depth) {
    switch (Below(depth > 0 ? 21 : 16)) {
      case 0:
      case 1:
      case 2: {
        const int precision = 1 + static_cast<int>(Below(Type::kMaxPrecision));
        return Type::Decimal(precision, static_cast<int>(Below(precision + 1)));
      }
      case 3:
        return OneOf({Type::Char(9), Type::Varchar(14)});
      case 16:
        return Type::Array(AnyType(depth - 1));
      case 17:
        return Type::Map(TypeKind::kInt, AnyType(depth - 1));
      case 18:
        return Type::Union({AnyType(depth - 1), AnyType(depth - 1)});
      case 19:
      case 20:
        return Type::Struct(AnyFields(depth - 1));
      default:
        return OneOf({TypeKind::kBoolean, TypeKind::kTinyInt, TypeKind::kSmallInt, TypeKind::kInt,
                      TypeKind::kBigInt, TypeKind::kFloat, TypeKind::kDouble, TypeKind::kString,
                      TypeKind::kString, TypeKind::kBinary, TypeKind::kDate, TypeKind::kTimestamp,
                      TypeKind::kInstant});
    }
  }

  Schema AnyFields(int depth) {
    Schema fields(1 + Below(3));
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = {fmt::format("f{}", i), AnyType(depth)};
    return fields;
  }

  std::vector<Value> Values(const Type& type, size_t count) {
    std::vector<Value> values = type.IsNested() ? NestedValues(type, count) : Leaves(type, count);
    const auto null_percent = OneOf<uint64_t>({0, 0, 0, 1, 30, 98});
    for (Value& value : values) {
      if (Below(100) < null_percent) value = Value();
    }
    return values;
  }

  // Keeps some of the fields of each struct.
  Type Narrowed(const Type& type) {
    if (!type.IsNested()) return type;
    Schema kept;
    for (const Field& child : type.children()) {
      const bool is_needed = kept.empty() && &child == &type.children().back();
      if (!type.Is(TypeKind::kStruct) || is_needed || Below(3) > 0) {
        kept.push_back({child.name, Narrowed(child.type)});
      }
    }
    return type.WithChildren(std::move(kept));
  }

 private:
  uint64_t Bits(uint64_t width) { return random_() >> (64 - std::min<uint64_t>(width, 64)); }

  std::vector<int64_t> Integers(size_t count) {
    std::vector<int64_t> values;
    const auto max_width = OneOf<uint64_t>({3, 12, 31, 50, 64});
    while (values.size() < count) {
      const uint64_t pattern = Below(5);
      const uint64_t width = 1 + Below(max_width);
      const auto sign = static_cast<uint64_t>(OneOf({1, -1}));
      uint64_t value = sign * Bits(1 + Below(max_width + 9));
      const uint64_t step = sign * Bits(width);
      for (uint64_t left = 1 + Below(OneOf({4, 12, 700})); left > 0; --left) {
        if (pattern == 1) value += step;
        if (pattern == 2) value += sign * Bits(width);
        const uint64_t outlier = pattern == 4 && Below(40) == 0 ? Bits(width + 9) : 0;
        values.push_back(static_cast<int64_t>(
            pattern < 3 ? value : (pattern == 3 ? 0 : value) + Bits(width) + outlier));
      }
    }
    values.resize(count);
    return values;
  }

  std::vector<Value> Leaves(const Type& type, size_t count) {
    std::vector<Value> values;
    for (const int64_t number : Integers(count)) values.push_back(Leaf(type, number));
    return values;
  }

  static Value Leaf(const Type& type, int64_t number) {
    switch (type.kind()) {
      case TypeKind::kBoolean:
        return Value::Boolean(number % 2 != 0);
      case TypeKind::kTinyInt:
        return Value::Integer(static_cast<int8_t>(number));
      case TypeKind::kSmallInt:
        return Value::Integer(static_cast<int16_t>(number));
      case TypeKind::kInt:
        return Value::Integer(static_cast<int32_t>(number));
      case TypeKind::kBigInt:
        return Value::Integer(number);
      case TypeKind::kDate:
        return Value::Integer(number % 700'000);
      case TypeKind::kFloat:
      case TypeKind::kDouble:
        return Value::Real(number % 5000 == 7 ? NAN : static_cast<float>(number) / 8);
      case TypeKind::kDecimal:
        return Value::Wide(Int128{number} * std::abs(number / 2) % PowerOfTen(type.precision()));
      case TypeKind::kTimestamp:
      case TypeKind::kInstant: {
        const Int128 nanos =
            Int128{number} * 50 * PowerOfTen(std::abs(number % 7)) % MidnightOf(700'000);
        return Value::Wide(nanos < 0 ? nanos - kNanosPerSecond : nanos);
      }
      default: {
        std::string text = fmt::format("{}é", number).substr(0, 30);
        text.resize(number % 401 == 400 ? 3000 : std::abs(number % 29), 'x');
        return Value::Bytes(std::string(FitText(text, type)));
      }
    }
  }

  std::vector<Value> NestedValues(const Type& type, size_t count) {
    const bool is_list = type.Is(TypeKind::kArray) || type.Is(TypeKind::kMap);
    std::vector<size_t> lengths(count, 1);
    if (is_list) std::ranges::generate(lengths, [&] { return Below(4000) == 0 ? 2500 : Below(3); });
    std::vector<std::vector<Value>> children;
    for (const Field& child : type.children()) {
      children.push_back(Values(child.type, std::reduce(lengths.begin(), lengths.end())));
    }
    std::vector<Value> values;
    size_t next = 0;
    for (const size_t length : lengths) {
      Row items;
      for (const size_t end = next + length; next < end; ++next) {
        Row fields;
        for (std::vector<Value>& child : children) fields.push_back(std::move(child[next]));
        if (type.Is(TypeKind::kUnion)) {
          const auto tag = static_cast<int64_t>(Below(fields.size()));
          fields = {Value::Integer(tag), fields[tag]};
        }
        if (type.Is(TypeKind::kMap)) fields = {Value::Items(std::move(fields))};
        items.insert(items.end(), fields.begin(), fields.end());
      }
      values.push_back(Value::Items(std::move(items)));
    }
    return values;
  }

  std::mt19937_64 random_;
};

struct Table {
  Table(Generator& generator, Schema fields, size_t count) : schema(std::move(fields)) {
    for (const Field& field : schema) columns.push_back(generator.Values(field.type, count));
  }

  void Write(const FileFormat& format, const Properties& properties) {
    std::vector<Row> rows(columns[0].size());
    for (const std::vector<Value>& column : columns) {
      for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back(column[row]);
    }
    description = fmt::format("{} {}", Type::Struct(schema), properties);
    bytes = WriteRows(format, {.declared = schema, .properties = properties}, rows);
  }

  Schema schema;
  std::vector<std::vector<Value>> columns;
  std::string description;
  std::string bytes;
};

inline Value Project(const Value& value, const Type& from, const Type& to) {
  if (value.IsNull() || !from.IsNested()) return value;
  const Row& items = value.items();
  const auto child = [&](const Value& item, size_t index) {
    return Project(item, from.child(index), to.child(index));
  };
  Row kept;
  if (from.Is(TypeKind::kUnion)) {
    kept = {items[0], child(items[1], items[0].integer())};
  } else if (from.Is(TypeKind::kStruct)) {
    for (const Field& field : to.children()) {
      const size_t index = from.FindField(field.name).value();
      kept.push_back(Project(items[index], from.child(index), field.type));
    }
  } else {
    for (const Value& item : items) {
      kept.push_back(from.Is(TypeKind::kArray)
                         ? child(item, 0)
                         : Value::Items({item.items()[0], child(item.items()[1], 1)}));
    }
  }
  return Value::Items(std::move(kept));
}

// Leaves out random batches, rows and struct fields.
inline void CheckSelections(Generator& generator, const Table& table, const FileReader& file,
                            size_t section) {
  std::vector<ColumnRequest> requests;
  for (const Field& field : table.schema) {
    requests.push_back({requests.size(), generator.Narrowed(field.type)});
  }
  const auto reader = file.Read(section, requests);
  for (Batch batch = reader->Next(); batch.rows > 0; batch = reader->Next()) {
    for (const auto& [column, type, predicate] : requests) {
      const auto per_thousand = generator.OneOf<uint64_t>({0, 0, 1, 20, 500, 995, 1000});
      std::vector<uint32_t> offsets;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        if (generator.Below(1000) < per_thousand) offsets.push_back(row);
      }
      if (offsets.empty()) continue;
      const auto values = ReadSelected(*reader, column, type, {offsets.data(), offsets.size()});
      ASSERT_EQ(values.size(), offsets.size());
      for (size_t i = 0; i < offsets.size(); ++i) {
        const size_t row = batch.first_row + offsets[i];
        ASSERT_TRUE(values[i] ==
                    Project(table.columns[column][row], table.schema[column].type, type))
            << "column " << column << ", row " << row;
      }
    }
  }
}

// Neither statistics nor bloom filters may rule out a row that matches.
inline void CheckPruning(const Value& wanted, const std::vector<Value>& all, const FileReader& file,
                         size_t column) {
  const Predicate predicate = wanted.IsNull() ? Predicate({}, true) : Predicate::OneOf({wanted});
  EXPECT_EQ(std::ranges::count(ReadColumn(file, column, predicate), wanted),
            std::ranges::count(all, wanted));
  for (size_t index = 0; index < file.sections().size(); ++index) {
    const Section& section = file.sections()[index];
    if (std::ranges::count(std::span(all).subspan(section.first_row, section.rows.value()),
                           wanted) > 0) {
      EXPECT_TRUE(predicate.MayMatch(file.Statistics(index, column)));
    }
  }
}

inline void CheckReads(Generator& generator, const Table& table, const FileReader& file) {
  ASSERT_EQ(Type::Struct(file.schema()), Type::Struct(table.schema));
  for (size_t column = 0; column < table.schema.size(); ++column) {
    const std::vector<Value>& all = table.columns[column];
    ASSERT_TRUE(ReadColumn(file, column) == all) << "column " << column;
    if (!table.schema[column].type.IsNested()) {
      CheckPruning(all[generator.Below(all.size())], all, file, column);
    }
  }
  for (size_t i = 0; i < 3 * file.sections().size(); ++i) {
    CheckSelections(generator, table, file, i / 3);
  }
}

// Reads every other batch, so that it seeks too.
inline void ReadDamaged(const FileFormat& format, const std::string& bytes) {
  const auto file = format.Open(std::make_shared<BytesFile>(bytes), {});
  for (size_t section = 0; section < file->sections().size(); ++section) {
    for (size_t column = 0; column < file->schema().size(); ++column) {
      const Type& type = file->schema()[column].type;
      file->Statistics(section, column);
      const auto reader = file->Read(section, {{column, type, Predicate({Range{}}, false)}});
      for (Batch batch = reader->Next(); batch.rows > 0; reader->Next(), batch = reader->Next()) {
        Vector vector(PhysicalType(type));
        reader->Read(0, {.count = batch.rows}, vector);
      }
    }
  }
}

// Damages a file in 100 ways. Each must give rows or a fitting error; returns how many gave errors.
inline int CountDamageErrors(Generator& generator, const FileFormat& format,
                             const std::string& intact) {
  int errors = 0;
  for (int attempt = 0; attempt < 100; ++attempt) {
    std::string bytes = intact;
    const size_t reach = std::min(bytes.size(), generator.OneOf<size_t>({400, bytes.size()}));
    for (uint64_t flips = 1 + generator.Below(3); flips > 0; --flips) {
      bytes[bytes.size() - 1 - generator.Below(reach)] = static_cast<char>(generator.Below(256));
    }
    if (attempt % 20 == 0) bytes.resize(generator.Below(bytes.size()));
    try {
      ReadDamaged(format, bytes);
    } catch (const Error& error) {
      ++errors;
      EXPECT_TRUE(error.code() == ErrorCode::kCorruptFile ||
                  error.code() == ErrorCode::kUnsupported)
          << error.what();
    }
  }
  return errors;
}

}  // namespace skep::test
