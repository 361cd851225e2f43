// The rules are those of Hive's AcidUtils.getAcidState and VectorizedOrcAcidRowBatchReader.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <roaring/roaring64map.hh>

#include "support/format_rows.h"
#include "tables/acid/acid_snapshot.h"
#include "tables/acid/partition.h"

namespace skep::acid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::vector<std::string> Chosen(std::vector<std::string> names, const Visibility& visibility = {}) {
  std::vector<Folder> folders;
  for (const std::string& name : names) folders.push_back(ParseFolder(name).value());
  const FolderChoice choice = ChooseFolders(std::move(folders), visibility);
  names.clear();
  if (choice.base) names.push_back(choice.base->name);
  for (const Folder& delta : choice.deltas) names.push_back(delta.name);
  return names;
}

TEST(AcidFolders, Names) {
  const Folder folder = ParseFolder("delete_delta_0000003_0000007_0002_v0000041").value();
  EXPECT_EQ(folder.kind, Folder::Kind::kDeleteDelta);
  EXPECT_EQ(std::tuple(folder.first_write, folder.last_write, folder.statement, folder.compaction),
            std::tuple(3, 7, 2, 41));
  EXPECT_EQ(ParseFolder("base_-9223372036854775808").value().last_write, INT64_MIN);
  for (const auto* name : {"base_", "base_x", "delta_1", "delta_2_1", "delta_1_v2_3", "basement"}) {
    EXPECT_FALSE(ParseFolder(name)) << name;
  }
  EXPECT_EQ(BucketOfFile("bucket_00003_1"), 3);
  EXPECT_EQ(BucketOfFile("000012_0_copy_2"), 12);
  EXPECT_EQ(BucketOfFile("part-00000.orc"), std::nullopt);
  EXPECT_EQ(PackBucket(0, 0), 536870912);
}

TEST(AcidFolders, ABaseHidesWhatItCovers) {
  EXPECT_THAT(Chosen({"base_2", "base_4", "delta_3_3", "delta_5_5", "delta_6_6", "delta_7_7"},
                     {.writes = {.high_water_mark = 6, .aborted = {5}}}),
              ElementsAre("base_4", "delta_6_6"));
}

TEST(AcidFolders, ACompactedDeltaHidesItsSources) {
  EXPECT_THAT(Chosen({"delta_1_1_0", "delete_delta_2_2_0", "delta_2_2_0", "delete_delta_1_2",
                      "delta_1_2", "delta_3_3_1", "delta_3_3_0", "delete_delta_3_3_1"}),
              ElementsAre("delta_1_2", "delete_delta_1_2", "delta_3_3_0", "delta_3_3_1",
                          "delete_delta_3_3_1"));
  EXPECT_THAT(Chosen({"delta_1_1_0", "delta_1_1_1", "delta_1_1_v9"}), ElementsAre("delta_1_1_v9"));
}

TEST(AcidFolders, OnlyTheLastCommittedCompactionCounts) {
  const std::vector<std::string> names = {"delta_1_1", "delta_2_2", "delta_1_2_v8", "delta_1_2_v9"};
  EXPECT_THAT(Chosen(names), ElementsAre("delta_1_2_v9"));
  EXPECT_THAT(Chosen(names, {.transactions = {.open = {9}}}), ElementsAre("delta_1_2_v8"));
  EXPECT_THAT(Chosen(names, {.transactions = {.high_water_mark = 7}}),
              ElementsAre("delta_1_1", "delta_2_2"));
}

TEST(AcidFolders, AnOpenWriteRulesOutOnlyACompactedBase) {
  const Visibility open{.writes = {.open = {3}}};
  EXPECT_THAT(Chosen({"base_1", "base_4"}, open), ElementsAre("base_4"));
  EXPECT_THAT(Chosen({"base_1", "base_3"}, open), ElementsAre("base_1"));
  EXPECT_THAT(Chosen({"base_1", "base_4_v9", "delta_4_4"}, open),
              ElementsAre("base_1", "delta_4_4"));
  EXPECT_THAT([&] { Chosen({"base_4_v9"}, open); }, ThrowsMessage<Error>(HasSubstr("base_4_v9")));
}

// Tables of one BIGINT column `n`.
class AcidTable : public testing::Test {
 protected:
  struct Event {
    int64_t write = 0;
    int64_t row_id = 0;
    int64_t current_write = 0;
    std::optional<int64_t> n;  // none in a delete
    int32_t bucket = PackBucket(0, 0);
  };

  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { FileSystem::For(root_).Remove(root_); }

  void Put(std::string_view name, std::string_view bytes) const {
    const auto file = FileSystem::For(root_).Create(JoinPath(root_, name));
    file->Append(bytes);
    file->Close();
  }

  static std::string Events(const std::vector<Event>& events) {
    const Schema schema = {{"operation", TypeKind::kInt},
                           {"originalTransaction", TypeKind::kBigInt},
                           {"bucket", TypeKind::kInt},
                           {"rowId", TypeKind::kBigInt},
                           {"currentTransaction", TypeKind::kBigInt},
                           {"row", Type::Struct({{"n", TypeKind::kBigInt}})}};
    std::vector<Row> rows;
    for (const Event& event : events) {
      rows.push_back({Value::Integer(event.n ? 0 : 2), Value::Integer(event.write),
                      Value::Integer(event.bucket), Value::Integer(event.row_id),
                      Value::Integer(event.current_write),
                      event.n ? Value::Items({Value::Integer(*event.n)}) : Value()});
    }
    return test::WriteRows(OrcFormat(), {schema, {{"orc.stripe.size", "1"}}}, rows);
  }

  static std::string Plain(std::initializer_list<int64_t> numbers) {
    std::vector<Row> rows;
    for (const int64_t n : numbers) rows.push_back({Value::Integer(n)});
    return test::WriteRows(OrcFormat(), {{{"n", TypeKind::kBigInt}}}, rows);
  }

  std::vector<int64_t> Read(const Visibility& visibility = {}) const {
    std::vector<int64_t> numbers;
    for (const DataFile& data : ListPartition(root_, visibility)) {
      const auto file = OpenBucketFile(data.file);
      roaring::Roaring64Map deleted;
      for (size_t section = 0; data.deleted && section < file->sections().size(); ++section) {
        if (const auto rows = data.deleted->InSection(*file, section)) deleted |= *rows;
      }
      const std::vector<Value> values = test::ReadColumn(*file, 0);
      for (size_t row = 0; row < values.size(); ++row) {
        if (!deleted.contains(uint64_t{row})) numbers.push_back(values[row].integer());
      }
    }
    std::ranges::sort(numbers);
    return numbers;
  }

  std::string root_ = testing::TempDir() + "skep-acid-XXXXXX";
};

TEST_F(AcidTable, ADeleteMatchesTheWholeIdentity) {
  const int32_t second = PackBucket(0, 1);
  Put("delta_1_1_0/bucket_00000", Events({{1, 0, 1, 10}, {1, 1, 1, 11}}));
  Put("delta_1_1_1/bucket_00000_0", Events({{1, 0, 1, 20, second}, {1, 1, 1, 21, second}}));
  Put("delta_2_2_0/bucket_00000", Events({{2, 0, 2, 30}, {2, 1, 2, 31}}));
  Put("delete_delta_3_3_0/bucket_00000_1", Events({{1, 1, 3, {}, second}, {2, 0, 3}}));
  EXPECT_THAT(Read(), ElementsAre(10, 11, 20, 31));
}

TEST_F(AcidTable, DeletesReachEveryStripe) {
  std::vector<Event> inserts;
  std::array<std::vector<Event>, 2> deletes;
  std::vector<int64_t> kept;
  for (int64_t n = 0; n < 7000; ++n) {
    // Compaction leaves gaps in the row ids.
    inserts.push_back({1, n + n / 1000, 1, n});
    if (n % 3 == 0) kept.push_back(n);
    if (n % 3 != 0) deletes[n % 2].push_back({1, n + n / 1000, 2 + n % 2});
  }
  Put("base_1/bucket_00000", Events(inserts));
  Put("delete_delta_2_2/bucket_00000", Events(deletes[0]));
  Put("delete_delta_3_3/bucket_00000", Events(deletes[1]));
  EXPECT_EQ(Read(), kept);
}

TEST_F(AcidTable, UncommittedEventsInARangeDoNotCount) {
  Put("delta_1_3/bucket_00000", Events({{1, 0, 1, 1}, {1, 1, 1, 2}, {2, 0, 2, 3}, {3, 0, 3, 4}}));
  Put("delete_delta_1_3/bucket_00000", Events({{1, 0, 2}, {1, 1, 3}}));
  EXPECT_THAT(Read(), ElementsAre(3, 4));
  EXPECT_THAT(Read({.writes = {.aborted = {2}}}), ElementsAre(1, 4));
  EXPECT_THAT(Read({.writes = {.high_water_mark = 1}}), ElementsAre(1, 2));
}

TEST_F(AcidTable, OriginalRowsAreNumberedThroughTheirBucketInTextOrder) {
  Put("000001_0", Plain({1, 2}));
  Put("000000_0", Plain({7}));
  Put("000001_0_copy_1", "");
  Put("000001_0_copy_2", Plain({5, 6}));
  Put("000001_0_copy_10", Plain({3, 4}));
  const int32_t bucket = PackBucket(1, 0);
  Put("delete_delta_9_9_0/bucket_00001", Events({{0, 0, 9, {}, bucket}, {0, 3, 9, {}, bucket}}));
  EXPECT_THAT(Read(), ElementsAre(2, 3, 5, 6, 7));
  Put("base_10/bucket_00000", Events({}));
  EXPECT_THAT(Read(), IsEmpty());
}

TEST_F(AcidTable, LoadedFilesTakeTheirFoldersIds) {
  Put("delta_4_4_0002/000000_0", Plain({1, 2, 3}));
  Put("delete_delta_5_5_0/bucket_00000", Events({{0, 0, 5}, {4, 1, 5, {}, PackBucket(0, 2)}}));
  EXPECT_THAT(Read(), ElementsAre(1, 3));
  Put("delta_6_6_0/part-0.orc", Plain({4}));
  EXPECT_THAT([&] { Read(); }, ThrowsMessage<Error>(HasSubstr("no bucket number")));
}

TEST_F(AcidTable, AStreamedFileEndsAtItsLastFlush) {
  const std::string flushed = Events({{1, 0, 1, 8}});
  const uint64_t length = __builtin_bswap64(flushed.size());
  Put("delta_1_9/bucket_00000", flushed + "half of a stripe");
  Put("delta_1_9/bucket_00000_flush_length",
      std::string(8, '\0') + std::string(reinterpret_cast<const char*>(&length), 8) + "\1\1\1");
  Put("delta_1_9/bucket_00001", "ORC and half of a stripe");
  Put("delta_1_9/bucket_00001_flush_length", std::string(8, '\0'));
  EXPECT_THAT(Read(), ElementsAre(8));
}

TEST_F(AcidTable, DeltasOfHive2AreRefused) {
  Put("delta_1_1/bucket_00000", Events({{1, 0, 1, 8}}));
  Put("delta_2_2/bucket_00000", Events({{1, 0, 2}}));
  EXPECT_THAT([&] { Read(); }, ThrowsMessage<Error>(HasSubstr("major compaction")));
}

TEST_F(AcidTable, PartitionFoldersBecomeColumns) {
  Put("day=a/000000_0", Plain({1}));
  EXPECT_FALSE(IsAcidDirectory(root_));
  Put("day=b%3A/base_1/bucket_00000", Events({{1, 0, 1, 2}}));
  ASSERT_TRUE(IsAcidDirectory(root_));
  const auto snapshot = OpenAcidPath(root_, Settings());
  EXPECT_EQ(Type::Struct(snapshot->schema()).ToString(), "struct<n:bigint,day:string>");
  const std::vector<Split> splits = snapshot->Splits({});
  ASSERT_EQ(splits.size(), 2);
  EXPECT_EQ(splits[1].partition_values->at(0).bytes(), "b:");
}

}  // namespace
}  // namespace skep::acid
