// The expected faults and results are those of Hive's HMSHandler and ObjectStore.
#include <rapidcheck/gtest.h>
#include <thrift/TApplicationException.h>

#include <fstream>

#include "catalog/thrift/objects.h"
#include "server/metastore/partition_index.h"
#include "thrift/hms_requests_types.h"
#include "unit/server/metastore_client.h"

namespace skep::server {
namespace {

using hms::Fault;
using hms::Only;
using std::filesystem::exists;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

hms::FieldSchema Column(const char* name, const char* type) {
  hms::FieldSchema column;
  column.name = name;
  column.type = type;
  return column;
}

hms::Table TextTable(const char* name) {
  hms::Table table;
  table.dbName = "default";
  table.tableName = name;
  table.tableType = "MANAGED_TABLE";
  table.sd.cols = {Column("n", "int")};
  table.sd.__set_inputFormat("org.apache.hadoop.mapred.TextInputFormat");
  table.sd.__set_outputFormat("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat");
  table.sd.serdeInfo.__set_serializationLib("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
  return table;
}

hms::Table View(const char* name, const char* text) {
  hms::Table view;
  view.dbName = "default";
  view.tableName = name;
  view.tableType = "VIRTUAL_VIEW";
  view.sd.cols = {Column("m", "string")};
  view.__set_viewOriginalText("as written");
  view.__set_viewExpandedText(text);
  return view;
}

std::string Printed(const auto& object) { return (std::ostringstream() << object).str(); }

TEST_F(MetastoreTest, WhatAClientStoresComesBackUnchanged) {
  hms::Table table = TextTable("odd");
  table.tableType = "INDEX_TABLE";
  table.__set_owner("etl");
  table.__set_ownerType(hms::PrincipalType::ROLE);
  table.__set_catName("hive");
  table.lastAccessTime = 7;
  table.retention = 30;
  table.parameters = {{"EXTERNAL", "TRUE"}, {"transient_lastDdlTime", "1"}, {"k", {"\0\xff", 2}}};
  table.partitionKeys = {Column("p", "DECIMAL(5, 2)")};
  hms::StorageDescriptor& sd = table.sd;
  sd.cols = {Column("a", "geometry(4326)"), Column("b", "struct<Order:INT,a b:timestamp>")};
  sd.cols[1].__set_comment("");
  sd.__set_location("gs://bucket/odd");
  sd.__set_inputFormat("com.example.Input");
  sd.compressed = true;
  sd.parameters = {{"x", "y"}};
  sd.serdeInfo.__set_name("odd");
  sd.serdeInfo.__set_description("its own");
  sd.__set_storedAsSubDirectories(true);
  sd.__isset.skewedInfo = true;
  sd.skewedInfo.skewedColValueLocationMaps[{"1"}] = "gs://bucket/one";
  Call("create_table", table);

  hms::Partition partition;
  partition.dbName = "default";
  partition.tableName = "odd";
  partition.values = {"1.50"};
  partition.lastAccessTime = 9;
  partition.sd = sd;
  partition.parameters = {{"transient_lastDdlTime", "1"}};
  partition.__set_catName("hive");
  partition.createTime = Call<hms::Partition>("add_partition", partition).createTime;

  Do({"ALTER TABLE odd SET OWNER USER etl"});
  hms::Table stored = Get("ODD");
  EXPECT_GT(stored.createTime, 0);
  table.createTime = stored.createTime;
  table.parameters["transient_lastDdlTime"] = stored.parameters["transient_lastDdlTime"];
  table.__set_id(-1);
  EXPECT_EQ(Printed(stored), Printed(table));
  EXPECT_EQ(Printed(Call<hms::Partition>("get_partition_by_name", "default", "odd", "p=1.50")),
            Printed(partition));

  EXPECT_THAT(Sql("SHOW TABLES"), ElementsAre("odd"));
  EXPECT_THAT(Sql("DESCRIBE odd"), Contains("a geometry(4326)"));
  for (const char* statement : {"SELECT b FROM odd", "INSERT INTO odd SELECT NULL, NULL, 1"}) {
    EXPECT_THAT(Sql(statement), ElementsAre(HasSubstr("has the type geometry(4326)")));
  }
}

TEST_F(MetastoreTest, FaultsAreThoseThatEachCallDeclares) {
  Call("create_table", TextTable("t"));
  EXPECT_EQ(FaultOf("create_table", TextTable("T")), Fault::kAlreadyExists);
  EXPECT_EQ(FaultOf("create_table", TextTable("a.b")), Fault::kInvalidObject);
  EXPECT_EQ(FaultOf("create_table", TextTable("")), Fault::kInvalidObject);
  EXPECT_EQ(FaultOf("get_table", "default", "absent"), Fault::kNoSuchObject);
  EXPECT_EQ(FaultOf("get_fields", "default", "absent"), Fault::kUnknownTable);
  EXPECT_EQ(FaultOf("alter_table", "default", "absent", TextTable("u")), Fault::kInvalidOperation);
  EXPECT_EQ(FaultOf("drop_database", "default", true, true), Fault::kInvalidOperation);
  EXPECT_EQ(FaultOf("get_database", "@spark#default"), Fault::kMeta);
  EXPECT_EQ(FaultOf("get_partitions_by_filter", "default", "t", "n = "), Fault::kMeta);
  EXPECT_THROW(Call("get_delegation_token", "etl"), apache::thrift::TApplicationException);
  EXPECT_THAT(Call<Names>("get_databases", "@hive#"), ElementsAre("default"));
  EXPECT_THAT(Call<Names>("get_tables", "@hive#default", "x|T*"), ElementsAre("t"));
}

TEST_F(MetastoreTest, FoldersFollowTheirTables) {
  Call("create_table", TextTable("t"));
  Do({"INSERT INTO t VALUES (1)"});
  hms::Table table = Get("t");
  EXPECT_EQ(table.sd.location, "file:" + options.warehouse + "/t");
  table.tableName = "u";
  Call("alter_table", "default", "t", table);
  EXPECT_THAT(Sql("SELECT * FROM u"), ElementsAre("1"));
  Call("drop_table", "default", "u", false);
  EXPECT_TRUE(exists(options.warehouse + "/u"));
  Call("create_table", TextTable("u"));
  Call("truncate_table", "default", "u");
  EXPECT_THAT(Sql("SELECT * FROM u"), IsEmpty());
  Call("drop_table", "default", "u", true);
  EXPECT_FALSE(exists(options.warehouse + "/u"));
}

TEST_F(MetastoreTest, DeltaAndIcebergTablesKeepTheirNature) {
  Do({"CREATE TABLE d STORED AS DELTA AS SELECT 1 AS n"});
  hms::Table delta = Get("d");
  delta.tableName = "e";
  Call("alter_table", "default", "d", delta);
  EXPECT_THAT(Sql("SELECT * FROM e"), ElementsAre("1"));
  EXPECT_THAT(Sql("SHOW TBLPROPERTIES e"), Contains(HasSubstr("DeltaStorageHandler")));

  hms::Table table = TextTable("t");
  table.parameters = {{"table_type", "ICEBERG"}};
  Call("create_table", table);
  table.tableName = "u";
  Call("alter_table", "default", "t", table);
  EXPECT_EQ(Get("u").sd.location, "file:" + options.warehouse + "/t");
  EXPECT_THAT(Call<Names>("get_table_names_by_filter", "default",
                          R"(hive_filter_field_tableName__ like "(?i)U.*")"),
              ElementsAre("u"));

  table = TextTable("theirs");
  table.parameters = {{"spark.sql.sources.provider", "delta"}};
  Call("create_table", table);
  EXPECT_EQ(FaultOf("alter_table", "default", "theirs", TextTable("theirs")),
            Fault::kInvalidOperation);
}

TEST_F(MetastoreTest, DropKeepsWhatASessionWouldKeep) {
  Do({"CREATE TABLE kept (n INT)", "INSERT INTO kept VALUES (1)"});
  for (const std::string& location : {folder, options.warehouse, options.warehouse + "/kept"}) {
    hms::Table table = TextTable("t");
    table.sd.__set_location(location);
    Call("create_table", table);
    Call("drop_table", "default", "t", true);
    EXPECT_THAT(Sql("SELECT * FROM kept"), ElementsAre("1")) << location;
  }
}

TEST_F(MetastoreTest, StatisticsOfOtherFilesAreNoLongerAccurate) {
  Do({"CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)", "ANALYZE TABLE t COMPUTE STATISTICS"});
  Call("alter_table", "default", "t", Get("t"));
  EXPECT_TRUE(Get("t").parameters.contains("COLUMN_STATS_ACCURATE"));
  std::ofstream(options.warehouse + "/t/more") << "2\n";
  Call("alter_table", "default", "t", Get("t"));
  EXPECT_FALSE(Get("t").parameters.contains("COLUMN_STATS_ACCURATE"));
  EXPECT_EQ(Get("t").parameters["numFiles"], "2");
}

TEST_F(MetastoreTest, OtherUsersNameNoPathsOrCode) {
  Connect({.user = "analyst",
           .access = {.administrator = false,
                      .roots = {options.warehouse},
                      .closed = {options.warehouse + "/.skep"}}});
  const auto is_refused = [&](std::optional<Fault> fault) {
    return fault == Fault::kMeta && message.starts_with("Only an administrator");
  };
  hms::Table table = TextTable("t");
  table.partitionKeys = {Column("p", "int")};
  Call("create_table", table);
  hms::Partition partition;
  partition.dbName = "default";
  partition.tableName = "t";
  partition.values = {"1"};
  hms::Database database;
  database.name = "d";
  for (const std::string& path : {folder + "/outside", options.warehouse + "/.skep"}) {
    table.sd.__set_location(path);
    partition.sd.__set_location(path);
    database.__set_locationUri(path);
    EXPECT_TRUE(is_refused(FaultOf("create_table", table)));
    EXPECT_TRUE(is_refused(FaultOf("alter_table", "default", "t", table)));
    EXPECT_TRUE(is_refused(FaultOf("add_partition", partition)));
    EXPECT_TRUE(is_refused(FaultOf("create_database", database)));
  }
  table = TextTable("u");
  table.parameters["avro.schema.url"] = folder + "/outside";
  EXPECT_TRUE(is_refused(FaultOf("create_table", table)));
  EXPECT_TRUE(is_refused(FaultOf("create_function", hms::Function())));
  EXPECT_TRUE(
      is_refused(FaultOf("create_table", View("v", "SELECT TRANSFORM (n) USING 'cat' FROM t"))));
  // Its table may come later, and an administrator then read it.
  Call("create_table", View("w", "SELECT TRANSFORM (n) USING 'cat' AS m FROM later"));
  Do({"CREATE TABLE later (n INT)"});
  EXPECT_THAT(Sql("SELECT * FROM w"), ElementsAre(HasSubstr("Skep cannot use default.w")));
  EXPECT_EQ(hms::FromThrift(Get("w")).view_text, "");
  EXPECT_EQ(Get("w").viewExpandedText, "SELECT TRANSFORM (n) USING 'cat' AS m FROM later");
}

TEST_F(MetastoreTest, ViewsWorkBothWays) {
  Do({"CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)",
      "CREATE VIEW plain AS WITH c AS (SELECT n FROM t) SELECT c.n FROM c JOIN `t` u ON u.n = c.n",
      "CREATE VIEW renamed (m) AS SELECT * FROM plain"});
  EXPECT_EQ(Get("plain").viewExpandedText,
            "WITH c AS (SELECT `t`.`n` FROM `default`.t) SELECT c.n FROM c JOIN `default`.`t` u "
            "ON u.n = c.n");
  EXPECT_EQ(Get("renamed").viewExpandedText,
            "SELECT `n` AS `m` FROM (SELECT `plain`.`n` FROM `default`.plain) `renamed`");
  Call("create_table", View("v", "SELECT concat('x', `t`.`n`) FROM `default`.`t`"));
  EXPECT_THAT(Sql("SELECT m FROM v"), ElementsAre("x1"));
  EXPECT_EQ(Get("v").viewOriginalText, "as written");
  Call("create_table", View("wider", "SELECT 1, 2"));
  EXPECT_THAT(Sql("SELECT * FROM wider"), ElementsAre(HasSubstr("its query gives 2")));
}

TEST_F(MetastoreTest, PartitionListsFollowEveryChange) {
  const auto filtered = [&](const char* filter) {
    Names names;
    for (const auto& partition :
         Call<std::vector<hms::Partition>>("get_partitions_by_filter", "default", "t", filter)) {
      names.push_back(partition.values[0] + " " + partition.values[1]);
    }
    return names;
  };
  Do({"CREATE TABLE t (n INT) PARTITIONED BY (d DATE, s STRING)",
      "ALTER TABLE t ADD PARTITION (d='2024-01-02', s='a/b') PARTITION (d='2024-02-01', s='ab')"});
  EXPECT_THAT(filtered("d > 2024-01-31"), ElementsAre("2024-02-01 ab"));
  EXPECT_THAT(filtered("s like \"a/.*\" or (S) in ('c')"), ElementsAre("2024-01-02 a/b"));
  EXPECT_THAT(Call<Names>("get_partition_names_ps", "default", "t", Names{"", "a/b"}),
              ElementsAre("d=2024-01-02/s=a%2Fb"));
  Do({"ALTER TABLE t DROP PARTITION (s='ab')"});
  Call("append_partition", "default", "t", Names{"2024-03-01", "c"});
  EXPECT_THAT(filtered("DATE '2024-01-31' < d"), ElementsAre("2024-03-01 c"));

  hms::DropPartitionsRequest drop;
  drop.dbName = "default";
  drop.tblName = "t";
  drop.__set_deleteData(true);
  drop.parts.__set_exprs({hms::DropPartitionsExpr()});
  EXPECT_EQ(FaultOf("drop_partitions_req", drop), Fault::kMeta);
  EXPECT_EQ(filtered("").size(), 2U);
  EXPECT_TRUE(Call<bool>("drop_partition", "default", "t", Names{"2024-03-01", "c"}, true));
  EXPECT_FALSE(exists(options.warehouse + "/t/d=2024-03-01"));
  Do({"DROP TABLE t", "CREATE TABLE t (n INT) PARTITIONED BY (d DATE, s STRING)"});
  EXPECT_THAT(Call<Names>("get_partition_names", "default", "t"), IsEmpty());
}

RC_GTEST_PROP(PartitionIndex, FiltersAsEachValueWould, ()) {
  const auto small = rc::gen::inRange(-12, 12);
  const auto pairs = *rc::gen::container<std::set<std::pair<int, int>>>(
      *rc::gen::inRange<size_t>(0, 30), rc::gen::pair(small, small));
  const int low = *small;
  const int other = *small;
  std::vector<std::vector<std::string>> values = {{"__HIVE_DEFAULT_PARTITION__", "x"}};
  std::set<std::vector<std::string>> expected;
  for (const auto& [a, b] : pairs) {
    values.push_back({std::to_string(a), std::to_string(b)});
    if ((a >= low && a <= 5 && b != other) || other > b) expected.insert(values.back());
  }
  const metastore::PartitionIndex index({{"a", TypeKind::kTinyInt}, {"b", TypeKind::kInt}}, values);
  std::set<std::vector<std::string>> found;
  for (const size_t row : index.Select(metastore::ParseFilter(
           fmt::format("(a between {0} and 5 AND `b` <> {1}) or {1} > b", low, other)))) {
    found.insert(index.values()[row]);
  }
  RC_ASSERT(found == expected);
}

TEST(Filter, RefusesBadText) {
  for (const std::string& text : {std::string("a"), std::string("a = 'x"), std::string("`a = 1"),
                                  std::string("a = 1 b"), std::string(100'000, '(')}) {
    EXPECT_THROW(metastore::ParseFilter(text), Error);
  }
}

TEST_F(MetastoreTest, ColumnStatisticsAreSharedWithSessions) {
  Do({"CREATE TABLE t (x DECIMAL(9,2)) PARTITIONED BY (p INT)",
      "INSERT INTO t VALUES (-1.29, 1), (NULL, 1), (1.28, 2), (NULL, 2)",
      "ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS"});
  hms::PartitionsStatsRequest request;
  request.dbName = "default";
  request.tblName = "t";
  request.colNames = {"x"};
  request.partNames = {"p=1", "p=2", "p=3"};
  const auto total = Call<hms::AggrStats>("get_aggr_stats_for", request);
  EXPECT_EQ(total.partsFound, 2);
  const hms::DecimalColumnStatsData& data = total.colStats.at(0).statsData.decimalStats;
  EXPECT_EQ(data.numNulls, 2);
  // Java's BigInteger.toByteArray of -129 and 128.
  EXPECT_EQ(data.lowValue.unscaled, "\xff\x7f");
  EXPECT_EQ(data.highValue.unscaled, std::string("\0\x80", 2));

  hms::ColumnStatistics statistics;
  statistics.statsDesc.dbName = "default";
  statistics.statsDesc.tableName = "t";
  statistics.statsDesc.__set_partName("p=1");
  statistics.statsObj = total.colStats;
  Call("update_partition_column_statistics", statistics);
  EXPECT_THAT(Sql("DESCRIBE FORMATTED t PARTITION (p=1) x"),
              testing::IsSupersetOf({"min -1.29", "max 1.28"}));
}

TEST_F(MetastoreTest, ConstraintsAndFunctionsAreSharedWithSessions) {
  Do({"CREATE TABLE t (a INT, b INT, CONSTRAINT k PRIMARY KEY (b, a) DISABLE)",
      "CREATE TABLE u (x INT, y INT, FOREIGN KEY (x, y) REFERENCES t (b, a) DISABLE)"});
  hms::ForeignKeysRequest request;
  request.__set_parent_db_name("default");
  request.__set_parent_tbl_name("t");
  const auto keys = Call<Only<std::vector<hms::SQLForeignKey>>>("get_foreign_keys", request).value;
  ASSERT_EQ(keys.size(), 2U);
  EXPECT_EQ(keys[1].pk_name + keys[1].pkcolumn_name + keys[1].fkcolumn_name, "kay");

  hms::SQLNotNullConstraint rule;
  rule.table_db = "default";
  rule.table_name = "u";
  rule.column_name = "x";
  rule.enable_cstr = true;
  Call("add_not_null_constraint", Only{std::vector{rule}});
  EXPECT_THAT(Sql("INSERT INTO u VALUES (NULL, 1)"), ElementsAre(HasSubstr("NOT NULL")));

  Do({"CREATE DATABASE d"});
  hms::Function function;
  function.dbName = "d";
  function.functionName = "F";
  function.className = "com.example.F";
  function.resourceUris.emplace_back().__set_resourceType(hms::ResourceType::ARCHIVE);
  Call("create_function", function);
  EXPECT_EQ(FaultOf("create_function", function), Fault::kAlreadyExists);
  EXPECT_EQ(Call<hms::Function>("get_function", "d", "f").resourceUris.at(0).resourceType,
            hms::ResourceType::ARCHIVE);
  EXPECT_EQ(FaultOf("drop_database", "d", true, false), Fault::kInvalidOperation);
  Call("drop_database", "d", true, true);
  EXPECT_THAT(Call<Only<std::vector<hms::Function>>>("get_all_functions").value, IsEmpty());
}

}  // namespace
}  // namespace skep::server
