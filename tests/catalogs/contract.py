"""What every catalog must do, as seen by the processes that share it.

A test file derives from these classes, and gives the fixture `site`.
"""

import itertools
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pytest

from tests.servers import relay
from tests.servers.ports import free_port
from tests.transactions.client import CONFLICT, Client, FailedError

ACID = "STORED AS ORC TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true')"
ABORTED = 10263
COMMIT_UNKNOWN = 50020
NUMBERS = itertools.count()


@dataclass(frozen=True)
class Site:
    warehouse: Path
    uri: str = ""

    @property
    def port(self):
        return int(re.findall(r":(\d+)", self.uri)[-1])

    def at(self, *ports):
        uris = [self.uri.replace(f":{self.port}", f":{port}") for port in ports]
        return replace(self, uri=",".join(uris))

    def client(self, *settings):
        patience = ["hive.lock.numretries=20", "hive.lock.sleep.between.retries=1s"]
        return Client(self.warehouse, [f"hive.metastore.uris={self.uri}", *patience, *settings])


def numbers(count):
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (n, e)) numbers"


def refusal(client, statement):
    with pytest.raises(FailedError) as failure:
        client.run(statement)
    return failure.value


def location(client, name):
    rows = client.run(f"DESCRIBE FORMATTED {name}")
    return Path(next(row[1] for row in rows if row[0].startswith("Location")).strip())


def parameters(client, name):
    rows = client.run(f"DESCRIBE FORMATTED {name}")
    return {str(row[1]).strip(): str(row[2]).strip() for row in rows if row[2:] and row[0] == ""}


class InOwnDatabase:
    @pytest.fixture
    def way(self, site):
        with relay.start(site.port) as started:
            yield started

    @pytest.fixture
    def database(self, site):
        name = f"contract_{os.getpid()}_{next(NUMBERS)}"
        with site.client() as client:
            client.run(f"CREATE DATABASE {name}")
        return name

    @pytest.fixture
    def connect(self, site, database):
        with ExitStack() as clients:

            def connect(through=site, *settings):
                client = clients.enter_context(through.client(*settings))
                client.run(f"USE {database}")
                return client

            yield connect

    @pytest.fixture
    def one(self, connect):
        return connect()

    @pytest.fixture
    def other(self, connect):
        return connect()


class Objects(InOwnDatabase):
    def test_databases(self, one, other, database):
        assert "already exists" in str(refusal(other, f"CREATE DATABASE {database}"))
        one.run(f"ALTER DATABASE {database} SET DBPROPERTIES ('team'='etl')")
        assert "team=etl" in str(other.run(f"DESCRIBE DATABASE EXTENDED {database}"))
        one.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v AS SELECT a + 1 AS b FROM t")
        assert other.run("SELECT b FROM v") == [(2,)]
        folder = location(one, "t")
        assert "not empty" in str(refusal(other, f"DROP DATABASE {database}"))
        other.run(f"DROP DATABASE {database} CASCADE")
        assert (database,) not in one.run("SHOW DATABASES")
        assert not folder.exists()

    def test_a_cascade_keeps_the_files_of_external_tables(self, one, other, database):
        one.run(
            "CREATE TABLE own AS SELECT 1 AS a",
            "CREATE EXTERNAL TABLE kept (a INT)",
            "INSERT INTO kept VALUES (1)",
            "CREATE VIEW v AS SELECT * FROM own",
        )
        own, kept = location(one, "own"), location(one, "kept")
        one.run("USE default", f"DROP DATABASE {database} CASCADE")
        assert (database,) not in other.run("SHOW DATABASES")
        assert (own.exists(), [path.read_text() for path in kept.iterdir()]) == (False, ["1\n"])

    def test_a_table_keeps_its_definition(self, one, other):
        one.run(
            "CREATE TABLE t (a INT COMMENT 'key', b MAP<STRING, ARRAY<DECIMAL(9,2)>>)"
            " PARTITIONED BY (p DATE) CLUSTERED BY (a) SORTED BY (a DESC) INTO 4 BUCKETS"
            " ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' TBLPROPERTIES ('k'='v')",
            "ALTER TABLE t ADD COLUMNS (c VARCHAR(3))",
        )
        text = re.sub(" +", "", str(other.run("DESCRIBE FORMATTED t")))
        for part in ["'key'", "decimal(9,2)", "varchar(3)", "col:a,order:0", "'|'", "'k','v'"]:
            assert part in text, text
        assert "already exists" in str(refusal(other, "CREATE TABLE t (a INT)"))

    def test_renaming_and_dropping_take_the_files_along(self, one, other):
        one.run("CREATE TABLE t (a INT) PARTITIONED BY (p INT)", "INSERT INTO t VALUES (1, 2)")
        old = location(one, "t")
        one.run("ALTER TABLE t RENAME TO u")
        assert other.run("SHOW TABLES") == [("u",)]
        assert other.run("SELECT * FROM u") == [(1, 2)]
        new = location(other, "u")
        other.run("ALTER TABLE u PARTITION (p=2) RENAME TO PARTITION (p=3)")
        assert one.run("SELECT * FROM u") == [(1, 3)]
        one.run("DROP TABLE u")
        assert (new.name, old.exists(), new.exists()) == ("u", False, False)

    def test_partitions(self, one, other):
        one.run(
            "CREATE TABLE t (a INT) PARTITIONED BY (p STRING, q INT)",
            "CREATE TABLE u LIKE t",
            "INSERT INTO t VALUES (1, 'a/b=c%', 1), (2, 'x y', 2), (3, 'x y', NULL)",
        )
        assert other.run("SELECT a FROM t WHERE p = 'a/b=c%' OR q IS NULL") == [(1,), (3,)]
        other.run("ALTER TABLE u EXCHANGE PARTITION (p='x y') WITH TABLE t")
        assert one.run("SHOW PARTITIONS t") == [("p=a%2Fb%3Dc%25/q=1",)]
        one.run("ALTER TABLE u DROP PARTITION (q > 1)")
        assert other.run("SELECT a FROM u") == [(3,)]

    def test_an_exchange_takes_just_its_partitions_wherever_they_are(self, one, other):
        one.run(
            "CREATE TABLE t (a INT) PARTITIONED BY (p STRING)",
            "CREATE TABLE u LIKE t",
            "ALTER TABLE t ADD PARTITION (p='far') LOCATION 'elsewhere'",
            "INSERT INTO t VALUES (1, '1.5'), (2, '1x5'), (3, 'far'), (4, 'a/b=c%')",
        )
        for value in ("1.5", "far", "a/b=c%"):
            one.run(f"ALTER TABLE u EXCHANGE PARTITION (p='{value}') WITH TABLE t")
        assert other.run("SELECT a FROM t") == [(2,)]
        assert other.run("DROP TABLE t", "SELECT a FROM u") == [(1,), (3,), (4,)]

    def test_a_statement_that_fails_changes_nothing(self, one, other):
        one.run("CREATE TABLE t (a INT) PARTITIONED BY (p INT)", "INSERT INTO t VALUES (1, 2)")
        refusal(one, "ALTER TABLE t ADD PARTITION (p=1) PARTITION (p=2)")
        assert other.run("SHOW PARTITIONS t") == [("p=2",)]

    def test_a_folder_that_another_table_uses_is_kept(self, one, other, tmp_path):
        one.run(
            f"CREATE TABLE t (a INT) LOCATION '{tmp_path}/t'",
            f"CREATE EXTERNAL TABLE u (a INT) LOCATION '{tmp_path}/t'",
            "INSERT INTO t VALUES (1)",
        )
        other.run("DROP TABLE t")
        assert one.run("SELECT a FROM u") == [(1,)]

    def test_what_lies_behind_a_link_is_kept(self, one, tmp_path):
        (tmp_path / "outside/empty").mkdir(parents=True)
        (tmp_path / "outside/rows").write_text("2\n")
        one.run("CREATE TABLE t AS SELECT 1 AS a")
        folder = location(one, "t")
        for statement in ("INSERT OVERWRITE TABLE t VALUES (3)", "DROP TABLE t"):
            (folder / "link").symlink_to(tmp_path / "outside")
            one.run(statement)
            assert {path.name for path in (tmp_path / "outside").iterdir()} == {"empty", "rows"}
        assert not folder.exists()

    def test_keys_follow_their_tables(self, one, other, database):
        one.run(
            f"CREATE TABLE t (a INT, CONSTRAINT {database}_key PRIMARY KEY (a) DISABLE)",
            "CREATE TABLE u (b INT)",
            f"ALTER TABLE u ADD CONSTRAINT {database}_link FOREIGN KEY (b) REFERENCES t (a)"
            " DISABLE",
            "ALTER TABLE t RENAME TO parent",
            "ALTER TABLE u ADD COLUMNS (c INT)",
        )
        assert ".parent.a" in str(other.run("DESCRIBE FORMATTED u"))
        one.run("DROP TABLE parent")
        assert "Foreign Keys" not in str(other.run("DESCRIBE FORMATTED u"))

    def test_statistics_are_right_or_not_marked_so(self, one, other, tmp_path):
        one.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2)", "INSERT INTO t SELECT 2")
        stored = parameters(other, "t")
        assert stored["numRows"] == "3"
        assert "BASIC_STATS" in stored["COLUMN_STATS_ACCURATE"]
        one.run("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS")
        assert re.search(r"distinct_count\W+2\b", str(other.run("DESCRIBE FORMATTED t a")))
        (tmp_path / "rows").write_text("4\n")
        one.run(f"LOAD DATA LOCAL INPATH '{tmp_path}/rows' INTO TABLE t")
        assert "COLUMN_STATS_ACCURATE" not in parameters(other, "t")

    def test_a_delta_table_is_its_own(self, one, other):
        one.run("CREATE TABLE t STORED AS DELTA AS SELECT 1 AS a", "UPDATE t SET a = 2")
        assert other.run("SELECT a FROM t") == [(2,)]
        folder = location(other, "t")
        other.run("DROP TABLE t")
        assert not folder.exists()

    def test_writers_add_one_partition_at_once(self, one, connect):
        one.run("CREATE TABLE t (a INT) PARTITIONED BY (p INT)")
        writers = [one, connect(), connect()]
        for partition in range(3):
            for writer in writers:
                writer.send(f"INSERT INTO t VALUES (1, {partition})")
            for writer in writers:
                writer.answer()
        assert one.run("SELECT p, count(*) FROM t GROUP BY p") == [(0, 3), (1, 3), (2, 3)]


class Transactions(InOwnDatabase):
    def test_each_kind_of_write(self, one, other):
        one.run(
            f"CREATE TABLE t PARTITIONED BY (p) {ACID} AS SELECT n, n % 2 AS p FROM {numbers(4)}"
        )
        other.run("UPDATE t SET n = n + 10 WHERE p = 1", "DELETE FROM t WHERE n = 0")
        one.run(
            "MERGE INTO t USING (VALUES (2), (5)) s (n) ON t.n = s.n WHEN MATCHED THEN DELETE"
            " WHEN NOT MATCHED THEN INSERT VALUES (s.n, 2)"
        )
        assert other.run("SELECT * FROM t") == [(11, 1), (13, 1), (5, 2)]
        one.run("INSERT OVERWRITE TABLE t PARTITION (p=1) SELECT 7", "ALTER TABLE t RENAME TO u")
        assert other.run("SELECT * FROM u") == [(5, 2), (7, 1)]
        other.run("TRUNCATE TABLE u")
        assert one.run("SELECT * FROM u") == []

    def test_a_plain_table_converts(self, one, other):
        one.run(
            "CREATE TABLE t STORED AS ORC AS SELECT explode(array(1, 2)) AS a",
            "ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='FALSE', 'transactional'='true')",
            "UPDATE t SET a = 3 WHERE a = 1",
        )
        assert other.run("SELECT a FROM t") == [(2,), (3,)]

    def test_a_snapshot_stays_and_a_rollback_leaves_nothing(self, one, other):
        one.run(f"CREATE TABLE t (a INT) {ACID}", "INSERT INTO t VALUES (1)")
        one.run("BEGIN", "INSERT INTO t VALUES (2)")
        other.run("INSERT INTO t VALUES (3)")
        assert one.run("SELECT a FROM t") == [(1,), (2,)]
        assert other.run("SELECT a FROM t") == [(1,), (3,)]
        assert one.run("ROLLBACK", "SELECT a FROM t") == [(1,), (3,)]

    def test_a_rollback_leaves_no_partition(self, one, other):
        one.run(f"CREATE TABLE t (a INT) PARTITIONED BY (p INT) {ACID}")
        one.run("BEGIN", "INSERT INTO t VALUES (1, 1), (2, 2)", "ROLLBACK")
        assert other.run("SHOW PARTITIONS t") == []

    def test_a_rollback_keeps_the_partition_for_another_writer(self, one, other):
        one.run(f"CREATE TABLE t (a INT) PARTITIONED BY (p INT) {ACID}")
        one.run("BEGIN", "INSERT INTO t VALUES (1, 1), (2, 2)")
        other.run("BEGIN", "INSERT INTO t VALUES (3, 1)")
        one.run("ROLLBACK")
        other.run("COMMIT")
        assert one.run("SHOW PARTITIONS t") == [("p=1",)]
        assert one.run("SELECT a FROM t") == [(3,)]

    def test_of_two_updates_the_later_fails(self, one, other):
        one.run(f"CREATE TABLE t (a INT) {ACID}", "INSERT INTO t VALUES (1)", "BEGIN")
        other.run("DELETE FROM t")
        one.run("UPDATE t SET a = 2")
        assert refusal(one, "COMMIT").code == CONFLICT
        assert other.run("SELECT a FROM t") == []

    def test_no_update_is_lost(self, one, connect):
        one.run(f"CREATE TABLE t (a INT) {ACID}", "INSERT INTO t VALUES (0)")
        clients = [one, connect(), connect()]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda client: client.run(*["UPDATE t SET a = a + 1"] * 3), clients))
        assert one.run("SELECT a FROM t") == [(9,)]

    def test_an_aborted_transaction_cannot_commit(self, one, other, database):
        one.run(f"CREATE TABLE t (a INT) {ACID}", "BEGIN", "INSERT INTO t VALUES (1)")
        (transaction,) = {row[7] for row in other.run("SHOW LOCKS t")}
        assert (transaction, "OPEN") in [row[:2] for row in other.run("SHOW TRANSACTIONS")]
        other.run(f"ABORT TRANSACTIONS {transaction}")
        assert refusal(one, "COMMIT").code == ABORTED
        assert other.run(f"SELECT a FROM {database}.t") == []

    def test_ddl_waits_for_a_transaction(self, one, other):
        one.run(f"CREATE TABLE t (a INT) {ACID}", "BEGIN", "INSERT INTO t VALUES (1)")
        dropping = threading.Thread(target=other.run, args=["DROP TABLE t"])
        dropping.start()
        while "WAITING" not in str(one.run("SHOW LOCKS")):
            assert dropping.is_alive()
        assert one.run("SELECT a FROM t") == [(1,)]
        one.run("COMMIT")
        dropping.join()
        assert one.run("SHOW TABLES") == []


class Service(InOwnDatabase):
    """For a metastore that speaks Thrift."""

    def test_a_query_fetches_only_its_partitions(self, site, connect, way):
        client = connect(site.at(way.port), "hive.metastore.batch.retrieve.max=20")
        client.run(
            "CREATE TABLE t (a INT) PARTITIONED BY (p INT)",
            "ALTER TABLE t ADD " + " ".join(f"PARTITION (p={n})" for n in range(60)),
            "INSERT INTO t VALUES (1, 7)",
        )
        assert way.sent.count(b"add_partitions_req") == 3
        way.sent.clear()
        assert client.run("SELECT a FROM t WHERE p + 1 = 8") == [(1,)]
        assert set(re.findall(rb"p=\d+", way.sent)) == {b"p=7"}

    def test_it_goes_on_at_another_address(self, site, connect, way):
        client = connect(site.at(free_port(), way.port, site.port))
        client.run("CREATE TABLE t (a INT)")
        way.lose_answer(b"get_table_req", then_stop=True)
        assert client.run("INSERT INTO t VALUES (1)", "SELECT a FROM t") == [(1,)]
        assert not re.search(rb"alter_table|swap_table", way.sent)

    @pytest.mark.parametrize(
        ("place", "call"),
        [("", b"exchange_partitions"), ("LOCATION 'elsewhere'", b"add_partitions_req")],
    )
    def test_an_exchange_keeps_the_rows_until_the_metastore_knows(
        self, site, connect, way, place, call
    ):
        one, slow = connect(), connect(site.at(way.port))
        one.run(
            "CREATE TABLE t (a INT) PARTITIONED BY (p INT)",
            "CREATE TABLE u LIKE t",
            f"ALTER TABLE t ADD PARTITION (p=1) {place}",
            "INSERT INTO t VALUES (7, 1)",
        )
        both = "SELECT 't', a FROM t UNION ALL SELECT 'u', a FROM u"
        exchange = partial(slow.send, "ALTER TABLE u EXCHANGE PARTITION (p=1) WITH TABLE t")
        with way.holding(call, after=exchange):
            assert one.run(both) == [("t", 7)]
        slow.answer()
        assert one.run(both) == [("u", 7)]
        assert list(location(one, "t").iterdir()) == []

    @pytest.mark.parametrize("kind", ["ORC", "DELTA"])
    def test_a_change_is_sent_once_and_keeps_its_files(self, site, connect, way, kind):
        client = connect(site.at(way.port))
        client.run("CREATE TABLE first (a INT)")
        way.sent.clear()
        way.lose_answer(b"create_table")
        failure = refusal(client, f"CREATE TABLE t STORED AS {kind} AS SELECT 1 AS a")
        assert (failure.code, way.sent.count(b"create_table")) == (COMMIT_UNKNOWN, 1)
        assert client.run("SELECT a FROM t") == [(1,)]


class GuardedTables(InOwnDatabase):
    """For a metastore that can check a parameter as it alters a table."""

    def test_a_write_keeps_what_another_altered_meanwhile(self, site, connect, other):
        with relay.start(site.port) as way:
            way.hide(b"skep_swap_table")
            client = connect(site.at(way.port))
            client.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (0)")
            insert = partial(client.send, "INSERT INTO t VALUES (1)")
            with way.holding(b"expected_parameter_key", b"expected_parameter_key", after=insert):
                other.run("ALTER TABLE t ADD COLUMNS (b INT)")
            client.answer()
        assert other.run("SELECT a, b FROM t") == [(0, "NULL"), (1, "NULL")]


class ServiceTransactions(InOwnDatabase):
    @pytest.mark.parametrize("then_stop", [False, True])
    def test_a_commit_whose_answer_is_lost_stands(self, site, one, connect, then_stop):
        one.run(f"CREATE TABLE t (a INT) {ACID}")
        with relay.start(site.port) as way:
            client = connect(site.at(way.port), "hive.metastore.connect.retries=1")
            way.lose_answer(b"commit_txn", then_stop=then_stop)
            if then_stop:
                assert refusal(client, "INSERT INTO t VALUES (1)").code == COMMIT_UNKNOWN
            else:
                client.run("INSERT INTO t VALUES (1)")
        assert one.run("SELECT a FROM t") == [(1,)]
