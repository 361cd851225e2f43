// A snapshot that tasks share, and a write that tasks stage.
#include "cluster/single_tasks.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "fs/file_steps.h"
#include "interchange/batch_builder.h"
#include "session/pinned_snapshot.h"
#include "session/tasked_write.h"
#include "support/text_sink.h"

namespace skep {
namespace {

class BatchWriter final : public ChunkWriter {
 public:
  explicit BatchWriter(const Schema& columns) : builder(columns, {.exact = true}) {}

  void Write(duckdb::DataChunk& chunk) override { builder.Append(chunk); }
  void Close() override {}

  BatchBuilder builder;
};

// The parameter completes CREATE TABLE t (n INT, s STRING).
class SingleTasksTest : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    Run("CREATE TRANSACTIONAL TABLE source (n INT, s STRING) PARTITIONED BY (p INT) STORED AS ORC");
    Run("INSERT INTO source SELECT n, concat('s', n), n % 3 "
        "FROM (SELECT posexplode(split(space(98), ' ')) AS (n, x)) numbers");
    Run("DELETE FROM source WHERE n >= 90");
    Run(fmt::format("CREATE TABLE t (n BIGINT, s STRING) {}", GetParam()));
  }

  void TearDown() override { std::filesystem::remove_all(warehouse_); }

  std::string Run(const std::string& statement) {
    TextSink sink;
    session_.Execute(statement, sink);
    return sink.text;
  }

  // One attempt to copy a share of the query to the write.
  std::string Attempt(const SharedQuery& query, size_t task, const TaskedWrite& write) {
    BatchWriter rows(query.columns);
    cluster::ReadShare(query.tasks[task], engine_, rows);
    cluster::StagingTask staging(write.order(), task, engine_);
    staging.Add({rows.builder.Finish()});
    return staging.Finish();
  }

  std::vector<std::string> Attempts(const SharedQuery& query, const TaskedWrite& write) {
    std::vector<std::string> reports;
    for (size_t task = 0; task < query.tasks.size(); ++task)
      reports.push_back(Attempt(query, task, write));
    return reports;
  }

  bool HasStagedFiles() const {
    return std::ranges::any_of(
        std::filesystem::recursive_directory_iterator(warehouse_), [](const auto& entry) {
          return entry.path().string().find(".skep-staging") != std::string::npos;
        });
  }

  std::string warehouse_ = MakeTemporaryFolder();
  Session session_{{.warehouse = warehouse_}};
  Engine engine_;
  IgnoredResult nothing_;
};

TEST_P(SingleTasksTest, OneAttemptOfEachTaskIsCommittedFromOneSnapshot) {
  PinnedSnapshot snapshot(session_);
  const SharedQuery query = snapshot.Share("SELECT s, p, n FROM source WHERE p > 0", 4);
  EXPECT_GT(query.tasks.size(), 1);
  Run("INSERT OVERWRITE TABLE source VALUES (1000, 'later', 1)");
  TaskedWrite write(session_, {.table = "t", .input = query.columns});
  Attempts(query, write);
  const std::vector<std::string> reports = Attempts(query, write);
  Attempt(query, 0, write);
  EXPECT_EQ(Run("SELECT count(*) FROM t"), "0\n");
  EXPECT_EQ(write.Commit(reports, nothing_), 60);
  EXPECT_EQ(Run("SELECT p, count(*), sum(n), count(DISTINCT s) FROM t GROUP BY p ORDER BY p"),
            "1\t30\t1335\t30\n2\t30\t1365\t30\n");
  EXPECT_FALSE(HasStagedFiles());
}

TEST_P(SingleTasksTest, TwoAttemptsOfOneTaskAreRefusedAndLeaveNothing) {
  PinnedSnapshot snapshot(session_);
  const SharedQuery query = snapshot.Share("SELECT * FROM source", 1);
  TaskedWrite write(session_, {.table = "t", .input = query.columns});
  EXPECT_THROW(
      write.Commit(std::array{Attempt(query, 0, write), Attempt(query, 0, write)}, nothing_),
      Error);
  EXPECT_EQ(Run("SELECT count(*) FROM t"), "0\n");
  EXPECT_FALSE(HasStagedFiles());
}

TEST_P(SingleTasksTest, ABatchIsTakenOnce) {
  PinnedSnapshot snapshot(session_);
  const SharedQuery query = snapshot.Share("SELECT * FROM source", 2);
  const TaskedWrite::Request request{
      .table = "t", .input = query.columns, .batch = {{"stream", 0}}};
  if (GetParam().ends_with("TEXTFILE")) {
    EXPECT_THROW(TaskedWrite(session_, request), Error);
    return;
  }
  for (const bool is_repeat : {false, true}) {
    TaskedWrite write(session_, request);
    EXPECT_EQ(write.IsRepeat(), is_repeat);
    write.Commit(Attempts(query, write), nothing_);
    EXPECT_EQ(Run("SELECT count(*) FROM t"), "90\n");
  }
}

TEST_P(SingleTasksTest, TasksGetNoPasswordThatTheyDoNotNeed) {
  Run("SET javax.jdo.option.ConnectionPassword=open-sesame");
  Run("SET plain.setting=visible-value");
  const SharedQuery query = PinnedSnapshot(session_).Share("SELECT * FROM source", 1);
  const TaskedWrite write(session_, {.table = "t", .input = query.columns});
  for (const std::string& bytes : {query.tasks.at(0), write.order()}) {
    EXPECT_NE(bytes.find("visible-value"), std::string::npos);
    EXPECT_EQ(bytes.find("open-sesame"), std::string::npos);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, SingleTasksTest,
    testing::Values("PARTITIONED BY (p INT) STORED AS TEXTFILE",
                    "PARTITIONED BY (p INT) STORED AS DELTA",
                    "PARTITIONED BY (p INT) STORED AS ORC TBLPROPERTIES ('transactional'='true')",
                    "PARTITIONED BY (p INT) CLUSTERED BY (n) INTO 3 BUCKETS STORED AS ORC "
                    "TBLPROPERTIES ('transactional'='true')",
                    "PARTITIONED BY (p INT) STORED AS PARQUET TBLPROPERTIES "
                    "('transactional'='true', 'transactional_properties'='insert_only')"));

}  // namespace
}  // namespace skep
