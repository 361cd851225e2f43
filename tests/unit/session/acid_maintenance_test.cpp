// What compaction, cleaning, aborts and DDL do to other sessions, and to the table's folder.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "fs/file_system.h"
#include "session/session.h"
#include "support/text_sink.h"

namespace skep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

std::string Ask(Session& session, std::string_view script) {
  TextSink sink;
  for (const std::string_view statement : SplitAt(script, ';')) session.Execute(statement, sink);
  return sink.text;
}

class AcidMaintenance : public testing::Test {
 protected:
  AcidMaintenance() {
    Ask(one_,
        "CREATE TRANSACTIONAL TABLE t (a INT) STORED AS ORC; INSERT INTO t VALUES (1), (2);"
        "INSERT INTO t VALUES (4)");
  }
  ~AcidMaintenance() override { std::filesystem::remove_all(root_); }

  std::vector<std::string> Folders() const {
    std::vector<std::string> names;
    for (const FileStatus& entry : FileSystem::For(root_).List(root_ + "/t")) {
      names.emplace_back(BaseName(entry.path));
    }
    return names;
  }

  static auto Fails(std::string_view text) { return ThrowsMessage<Error>(HasSubstr(text)); }

  const std::string root_ = fmt::format("{}skep-maintenance-{}", testing::TempDir(), getpid());
  Session one_{{.warehouse = root_}};
  Session other_{{.warehouse = root_}};
};

TEST_F(AcidMaintenance, TheCleanerLeavesWhatASnapshotNeeds) {
  Ask(other_, "BEGIN");
  Ask(one_, "DELETE FROM t WHERE a = 1; ALTER TABLE t COMPACT 'major' AND WAIT");
  EXPECT_THAT(Ask(one_, "SHOW COMPACTIONS t"), HasSubstr("MAJOR\tready for cleaning"));
  EXPECT_EQ(Ask(other_, "SELECT sum(a) FROM t; COMMIT; SELECT sum(a) FROM t"), "7\n6\n");
  Ask(one_, "INSERT INTO t VALUES (8)");
  EXPECT_THAT(Folders(), ElementsAre(StartsWith("base_0000003_v"), "delta_0000004_0000004_0000"));
  EXPECT_THAT(Ask(one_, "SHOW COMPACTIONS STATUS 'succeeded'"), HasSubstr("default\tt\t"));
}

TEST_F(AcidMaintenance, CompactionStopsBelowAnOpenWriteAndKeepsItsDeletesValid) {
  Ask(other_, "BEGIN; UPDATE t SET a = 20 WHERE a = 2");
  Ask(one_, "INSERT INTO t VALUES (8); ALTER TABLE t COMPACT 'major' AND WAIT");
  EXPECT_THAT(Folders().front(), StartsWith("base_0000002_v"));
  EXPECT_EQ(Ask(other_, "COMMIT; SELECT sum(a) FROM t"), "33\n");
}

TEST_F(AcidMaintenance, AnAbortedTransactionLosesItsFilesAndCannotCommit) {
  Ask(other_, "BEGIN; INSERT INTO t VALUES (8)");
  EXPECT_THAT(Ask(one_, "SHOW LOCKS t"), HasSubstr("ACQUIRED"));
  const std::string open = Ask(one_, "SHOW TRANSACTIONS");
  Ask(one_, "ABORT TRANSACTIONS " + open.substr(0, open.find('\t')));
  EXPECT_THAT(Ask(one_, "SHOW TRANSACTIONS"), HasSubstr("ABORTED"));
  EXPECT_EQ(Folders().size(), 2);

  // Its folder has the name of one that the new table needs.
  Ask(one_,
      "DROP TABLE t; CREATE TRANSACTIONAL TABLE t (a INT) STORED AS ORC; INSERT INTO t VALUES (1);"
      "INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)");
  EXPECT_THAT([&] { Ask(other_, "COMMIT"); }, Fails("was aborted"));
  EXPECT_EQ(Ask(one_, "SELECT sum(a) FROM t"), "6\n");
  // The next writer forgets it.
  EXPECT_EQ(Ask(one_, "INSERT INTO t VALUES (4); SHOW TRANSACTIONS"), "");
}

TEST_F(AcidMaintenance, DdlWaitsForATransactionAndTheWaitCanEnd) {
  Ask(other_, "BEGIN; SELECT * FROM t");
  std::jthread canceller([&] {
    Session watcher({.warehouse = root_});
    while (Ask(watcher, "SHOW LOCKS").find("WAITING") == std::string::npos) {
      std::this_thread::yield();
    }
    one_.Cancel();
  });
  EXPECT_THAT([&] { Ask(one_, "DROP TABLE t"); }, Fails("ancel"));
  canceller.join();
  Ask(one_, "SET hive.lock.numretries=1; SET hive.lock.sleep.between.retries=5ms");
  EXPECT_THAT([&] { Ask(one_, "ALTER TABLE t RENAME TO u"); }, Fails("Timed out"));
  EXPECT_EQ(Ask(other_, "SELECT sum(a) FROM t; COMMIT"), "7\n");
  EXPECT_EQ(Ask(one_, "ALTER TABLE t RENAME TO u; SELECT sum(a) FROM u"), "7\n");
}

TEST_F(AcidMaintenance, ASnapshotCannotReadATableThatWasMadeAnew) {
  Ask(other_, "BEGIN");
  Ask(one_, "DROP TABLE t; CREATE TRANSACTIONAL TABLE t STORED AS ORC AS SELECT 9 AS a");
  EXPECT_THAT([&] { Ask(other_, "SELECT * FROM t"); }, Fails("after the transaction began"));
}

TEST_F(AcidMaintenance, FoldersAreNotAdoptedUnderTheIdOfAnOpenWrite) {
  Ask(one_, "CREATE TRANSACTIONAL TABLE u (a INT) PARTITIONED BY (p INT) STORED AS ORC");
  std::filesystem::copy(root_ + "/t", root_ + "/copy", std::filesystem::copy_options::recursive);
  const std::string add =
      fmt::format("ALTER TABLE u ADD PARTITION (p=1) LOCATION '{}/copy'", root_);
  Ask(other_, "BEGIN; INSERT INTO u VALUES (8, 2)");
  EXPECT_THAT([&] { Ask(one_, add); }, Fails("open or aborted"));
  Ask(other_, "ROLLBACK");
  EXPECT_EQ(Ask(one_, add + "; SELECT sum(a) FROM u"), "7\n");
}

TEST_F(AcidMaintenance, ARenamedPartitionIsStillCleaned) {
  Ask(one_,
      "CREATE TRANSACTIONAL TABLE u (a INT) PARTITIONED BY (p INT); INSERT INTO u VALUES (1, 1);"
      "SET hive.compactor.cleaner.on=false; TRUNCATE TABLE u; RESET;"
      "ALTER TABLE u PARTITION (p=1) RENAME TO PARTITION (p=2); INSERT INTO t VALUES (8)");
  EXPECT_EQ(FileSystem::For(root_).List(root_ + "/u/p=2").size(), 1);
}

TEST_F(AcidMaintenance, HeartbeatsKeepAnIdleTransactionOpen) {
  Ask(other_, "SET hive.txn.timeout=900ms; BEGIN; INSERT INTO t VALUES (8)");
  std::this_thread::sleep_for(std::chrono::seconds(1));
  Ask(one_, "INSERT INTO t VALUES (16)");
  EXPECT_EQ(Ask(other_, "COMMIT; SELECT sum(a) FROM t"), "31\n");
}

TEST_F(AcidMaintenance, AFailedCompactionFailsNoWriteAndIsNotTriedForEver) {
  std::ofstream(root_ + "/t/delta_0000002_0000002_0000/bucket_00000") << "damaged";
  Ask(one_, "SET hive.compactor.delta.num.threshold=1");
  for (int i = 0; i < 4; ++i) Ask(one_, "INSERT INTO t VALUES (0)");
  EXPECT_EQ(std::ranges::count(Ask(one_, "SHOW COMPACTIONS STATUS 'failed'"), '\n'), 2);
  EXPECT_THAT([&] { Ask(one_, "ALTER TABLE t COMPACT 'minor' AND WAIT"); }, Fails("bucket_00000"));
  EXPECT_EQ(Folders().size(), 6);
}

}  // namespace
}  // namespace skep
