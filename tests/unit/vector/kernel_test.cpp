#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <random>

#include "types/cast.h"
#include "vector/hash_kernel.h"
#include "vector/per_row.h"

namespace skep {
namespace {

using enum TypeKind;

enum class Shape : uint8_t { kFlat, kConstant, kDictionary };

// `count` rows that are drawn from `choices`.
Vector MakeVector(const Row& choices, const Type& type, Shape shape, idx_t count,
                  std::mt19937& random) {
  Vector vector(PhysicalType(type));
  if (shape == Shape::kConstant) {
    SetConstant(choices[random() % choices.size()], type, count, vector);
    return vector;
  }
  const idx_t size = shape == Shape::kFlat ? count : choices.size();
  for (idx_t row = 0; row < size; ++row) {
    WriteValue(choices[shape == Shape::kFlat ? random() % choices.size() : row], type, row, vector);
  }
  duckdb::FlatVector::SetSize(vector, size);
  if (shape == Shape::kDictionary) {
    duckdb::SelectionVector selection(count);
    for (idx_t row = 0; row < count; ++row) selection.set_index(row, random() % size);
    vector.Slice(selection, count);
  }
  return vector;
}

Row Read(const Vector& vector, const Type& type, idx_t count) {
  Row values;
  ReadValues(vector, type, count, values);
  return values;
}

Row Call(const Kernel::Body& body, DataChunk& arguments, idx_t count, const Type& type) {
  arguments.SetCardinalityUnsafe(count);
  Vector result(PhysicalType(type));
  body(arguments, result);
  return Read(result, type, count);
}

Type AnyType(std::mt19937& random, int depth) {
  const auto child = [&] { return AnyType(random, depth - 1); };
  const std::array<Type, 9> primitives{kBoolean,
                                       kSmallInt,
                                       kInt,
                                       kBigInt,
                                       kFloat,
                                       kDouble,
                                       kString,
                                       Type::Decimal(9, 2),
                                       Type::Decimal(30, 4)};
  switch (depth == 0 ? 4 : random() % 5) {
    case 0:
      return Type::Array(child());
    case 1:
      return Type::Map(AnyType(random, 0), child());
    case 2:
      return Type::Struct({{"p", child()}, {"q", child()}});
    case 3:
      return Type::Union({child(), child()});
    default:
      return primitives.at(random() % primitives.size());
  }
}

// The same nesting around other primitive types.
Type Retyped(const Type& type, std::mt19937& random) {
  if (!type.IsNested()) return random() % 4 == 0 ? type : AnyType(random, 0);
  std::vector<Field> children(type.children().begin(), type.children().end());
  for (Field& child : children) child.type = Retyped(child.type, random);
  return type.WithChildren(children);
}

Value AnyValue(const Type& type, std::mt19937& random) {
  if (random() % 5 == 0) return {};
  const auto child = [&](size_t index) { return AnyValue(type.child(index), random); };
  if (type.Is(kStruct)) return Value::Items({child(0), child(1)});
  if (type.Is(kUnion)) {
    const auto tag = static_cast<int64_t>(random() % 2);
    return Value::Items({Value::Integer(tag), child(tag)});
  }
  if (!type.IsNested()) {
    const std::string text = std::to_string(static_cast<int32_t>(random()) >> random() % 32);
    return CastValue(Value::Bytes(text + ".250"), kString, type, {});
  }
  Row items(random() % 6);
  for (Value& item : items) item = type.Is(kMap) ? Value::Items({child(0), child(1)}) : child(0);
  return Value::Items(std::move(items));
}

// Up to a full batch, so that the elements of lists can be more than that.
idx_t AnyCount(std::mt19937& random) { return random() % 8 == 0 ? kBatchRows : 1 + random() % 100; }

Vector AnyVector(const Type& type, idx_t count, std::mt19937& random) {
  Row choices(1 + random() % 12);
  for (Value& choice : choices) choice = AnyValue(type, random);
  return MakeVector(choices, type, Shape(random() % 3), count, random);
}

TEST(CastKernel, AgreesWithCastValueForNestedTypes) {
  EXPECT_TRUE(rc::check([](uint32_t seed) {
    std::mt19937 random(seed);
    const Type from = AnyType(random, 3);
    const Type to = Retyped(from, random);
    const KernelPtr kernel = CastKernel(from, to, {});
    RC_PRE(static_cast<bool>(kernel));
    const idx_t count = AnyCount(random);
    DataChunk chunk;
    chunk.data.push_back(AnyVector(from, count, random));
    Row expected = Read(chunk.data[0], from, count);
    for (Value& value : expected) value = CastValue(value, from, to, {});
    RC_ASSERT(static_cast<bool>(Call(kernel->Instantiate(), chunk, count, to) == expected));
  }));
}

TEST(HashKernel, AgreesWithHashRow) {
  EXPECT_TRUE(rc::check([](uint32_t seed) {
    std::mt19937 random(seed);
    const HashVersion version = random() % 2 == 0 ? HashVersion::kJava : HashVersion::kMurmur;
    const idx_t count = AnyCount(random);
    std::vector<Type> types(1 + random() % 3);
    DataChunk chunk;
    std::vector<Row> rows(count);
    for (Type& type : types) {
      type = AnyType(random, random() % 4 == 0 ? 1 : 0);
      chunk.data.push_back(AnyVector(type, count, random));
      const Row column = Read(chunk.data.back(), type, count);
      for (idx_t row = 0; row < count; ++row) rows[row].push_back(column[row]);
    }
    Row expected;
    for (const Row& row : rows) expected.push_back(Value::Integer(HashRow(row, types, version)));
    const Row hashes = Call(HashKernel(types, version)->Instantiate(), chunk, count, kInt);
    RC_ASSERT(static_cast<bool>(hashes == expected));
  }));
}

TEST(PerRow, AgreesWithItsFunctionForEveryShapeOfVector) {
  const Row texts{Value::Bytes(""), Value::Bytes("more than twelve bytes"), Value()};
  const Row numbers{Value::Integer(-1), Value::Integer(0), Value::Integer(2), Value()};
  // One body serves every run, so what it keeps between batches is tested too.
  const Kernel::Body body = PerRow([](std::string_view text, int64_t n, std::string& out) {
                              out.append(text).append(std::to_string(n));
                              return n != 0;
                            })->Instantiate();
  EXPECT_TRUE(rc::check([&](uint32_t seed) {
    std::mt19937 random(seed);
    const idx_t count = 1 + random() % 300;
    DataChunk chunk;
    chunk.data.push_back(MakeVector(texts, kString, Shape(random() % 3), count, random));
    chunk.data.push_back(MakeVector(numbers, kSmallInt, Shape(random() % 3), count, random));
    const Row left = Read(chunk.data[0], kString, count);
    const Row right = Read(chunk.data[1], kSmallInt, count);
    Row expected(count);
    for (idx_t row = 0; row < count; ++row) {
      if (left[row].IsNull() || right[row].IsNull() || right[row].integer() == 0) continue;
      expected[row] = Value::Bytes(left[row].bytes() + std::to_string(right[row].integer()));
    }
    RC_ASSERT(static_cast<bool>(Call(body, chunk, count, kString) == expected));
  }));
}

TEST(PerRow, RunsOnceForEachDictionaryEntryInUse) {
  constexpr idx_t kRows = 100;
  Vector vector(PhysicalType(kString));
  WriteValue(Value::Bytes("unused"), kString, 0, vector);
  WriteValue(Value::Bytes("used"), kString, 1, vector);
  duckdb::FlatVector::SetSize(vector, 2);
  duckdb::SelectionVector selection(kRows);
  std::fill_n(selection.data(), kRows, 1);
  DataChunk chunk;
  chunk.data.emplace_back(vector, selection, kRows);
  std::vector<std::string> seen;
  const KernelPtr kernel =
      PerRow([&seen](std::string_view text) { return !seen.emplace_back(text).empty(); });
  EXPECT_EQ(Call(kernel->Instantiate(), chunk, kRows, kBoolean), Row(kRows, Value::Boolean(true)));
  EXPECT_EQ(seen, std::vector<std::string>{"used"});
}

TEST(Vectors, HoldNestedValuesOfAnyLength) {
  const Type type = Type::Map(kInt, Type::Union({kString, Type::Array(Type::Decimal(5, 1))}));
  const Value many = Value::Items({Value::Integer(1), Value::Items(Row(3000, Value::Wide(7)))});
  const Row values{Value::Items({Value::Items({Value::Integer(1), many})}), Value(),
                   Value::Items({}),
                   Value::Items({Value::Items({Value::Integer(2), Value()}),
                                 Value::Items({Value::Integer(3), many})})};
  Vector vector(PhysicalType(type));
  for (idx_t row = 0; row < values.size(); ++row) WriteValue(values[row], type, row, vector);
  EXPECT_EQ(Read(vector, type, values.size()), values);
  SetConstant(values[3], type, 2, vector);
  EXPECT_EQ(Read(vector, type, 2), Row(2, values[3]));
}

TEST(CastKernel, AgreesWithCastValueForEveryPairOfTypes) {
  const std::vector<Type> types{kBoolean,
                                kTinyInt,
                                kSmallInt,
                                kInt,
                                kBigInt,
                                kFloat,
                                kDouble,
                                Type::Decimal(4, 2),
                                Type::Decimal(18, 3),
                                Type::Decimal(19, 3),
                                Type::Decimal(38, 20),
                                kString,
                                Type::Varchar(3),
                                Type::Char(5),
                                kBinary,
                                kDate,
                                kTimestamp,
                                kInstant,
                                kYearMonthInterval,
                                kDayTimeInterval};
  const TimeZone zone = TimeZone::Named("Asia/Kolkata");
  std::mt19937 random(1);
  constexpr idx_t kRows = 100;
  for (const Type& from : types) {
    Row choices{Value()};
    for (const char* text : {"0", "-1.555", "127", "3000000000", "1e30", "NaN", "off ", "1-2",
                             "-3 04:05:06.7", "1969-12-31 23:59:59.5", "9999-12-31"}) {
      choices.push_back(CastValue(Value::Bytes(text), kString, from, zone));
    }
    for (const Type& to : types) {
      if (!CanCast(from, to)) continue;
      DataChunk chunk;
      chunk.data.push_back(MakeVector(choices, from, Shape::kFlat, kRows, random));
      Row expected = Read(chunk.data[0], from, kRows);
      for (Value& value : expected) value = CastValue(value, from, to, zone);
      const KernelPtr kernel = CastKernel(from, to, zone);
      EXPECT_EQ(
          kernel ? Call(kernel->Instantiate(), chunk, kRows, to) : Read(chunk.data[0], to, kRows),
          expected)
          << from.ToString() << " to " << to.ToString();
    }
  }
}

}  // namespace
}  // namespace skep
