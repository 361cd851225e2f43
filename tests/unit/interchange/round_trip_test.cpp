#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "interchange/batch_builder.h"
#include "interchange/batch_bytes.h"
#include "interchange/batch_snapshot.h"
#include "support/random_tables.h"

namespace skep {
namespace {

using Columns = std::vector<std::vector<Value>>;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Value> Scanned(const Schema& schema, const ArrowBatches& batches, size_t column) {
  const auto snapshot = SnapshotOfBatches(schema, batches);
  const FileLayout& layout = *snapshot->Splits({})[0].layout;
  return test::ReadColumn(*layout.format->Open(nullptr, {}), column);
}

std::shared_ptr<arrow::RecordBatch> BatchOf(const Schema& schema, const Columns& columns,
                                            const ArrowOptions& options) {
  BatchBuilder builder(schema, options);
  builder.Append(columns);
  return builder.Finish();
}

TEST(Interchange, TheExactFormKeepsEveryValueThroughBytesAndASpool) {
  for (uint64_t round = 0; round < 40; ++round) {
    test::Generator generator(test::Seed(round));
    const test::Table table(generator, generator.AnyFields(2), 1 + generator.Below(3000));
    SCOPED_TRACE(Type::Struct(table.schema).ToString());
    const auto whole = BatchOf(table.schema, table.columns, {.exact = true});
    ASSERT_TRUE(whole->ValidateFull().ok());
    const auto cut = static_cast<int64_t>(generator.Below(whole->num_rows()));
    BatchSpool spool(std::filesystem::temp_directory_path(), generator.OneOf({0, 1 << 30}));
    spool.Add(whole->Slice(0, cut));
    spool.Add(DecodeBatch(EncodeBatch(*whole->Slice(cut)), whole->schema()));
    const ArrowBatches batches = spool.Finish();
    for (size_t i = 0; i < table.schema.size(); ++i) {
      EXPECT_TRUE(Scanned(table.schema, batches, i) == table.columns[i]);
    }
  }
}

TEST(Interchange, TakesChosenRowsOfDictionaryAndConstantVectors) {
  for (uint64_t round = 0; round < 60; ++round) {
    test::Generator generator(test::Seed(round));
    const Type type = generator.AnyType(2);
    SCOPED_TRACE(type.ToString());
    const std::vector<Value> entries = generator.Values(type, 50);
    Vector flat(PhysicalType(type));
    for (size_t i = 0; i < entries.size(); ++i) WriteValue(entries[i], type, i, flat);
    duckdb::FlatVector::SetSize(flat, entries.size());

    constexpr size_t kRows = 200;
    duckdb::SelectionVector selection(kRows);
    std::vector<uint32_t> chosen;
    Columns expected(2);
    for (uint32_t row = 0; row < kRows; ++row) {
      selection.set_index(row, generator.Below(entries.size()));
      if (generator.Below(2) == 0) continue;
      chosen.push_back(row);
      expected[0].push_back(entries[selection.get_index(row)]);
      expected[1].push_back(entries[0]);
    }
    DataChunk chunk;
    chunk.data.emplace_back(flat, selection, kRows);
    SetConstant(entries[0], type, kRows, chunk.data.emplace_back(PhysicalType(type)));

    const Schema schema{{"a", type}, {"b", type}};
    BatchBuilder builder(schema, {.exact = true});
    builder.Append(chunk, std::span(chosen).first(7));
    builder.Append(chunk, std::span(chosen).subspan(7));
    const ArrowBatches batches{builder.Finish(), builder.Finish()};
    for (size_t i = 0; i < 2; ++i) {
      EXPECT_TRUE(batches[i]->ValidateFull().ok());
      EXPECT_TRUE(Scanned(schema, batches, i) == expected[i]);
    }
  }
}

TEST(Interchange, TheNaturalFormRefusesWhatItCannotHold) {
  const auto convert = [](const Type& type, std::vector<Value> values, ArrowOptions options = {}) {
    return [=] { BatchOf({{"c", type}}, {values}, options); };
  };
  EXPECT_THAT(convert(TypeKind::kTimestamp, {Value::Wide(1)}),
              ThrowsMessage<Error>(HasSubstr("00:00:00.000000001")));
  EXPECT_THAT(
      convert(TypeKind::kTimestamp, {Value::Wide(MidnightOf(200'000))}, {.nanos_per_unit = 1}),
      ThrowsMessage<Error>(HasSubstr("timestamp[ns]")));
  // Together the two would be one character.
  EXPECT_THAT(convert(TypeKind::kString, {Value::Bytes("\xC3"), Value::Bytes("\xA9")}),
              ThrowsMessage<Error>(HasSubstr("UTF-8")));
  EXPECT_THAT(convert(Type::Map(TypeKind::kInt, TypeKind::kInt),
                      {Value::Items({Value::Items({Value(), Value::Integer(1)})})}),
              ThrowsMessage<Error>(HasSubstr("NULL key")));
}

}  // namespace
}  // namespace skep
