"""What the next statement makes of one that was killed between two calls to a metastore.

A test file derives from these classes, as from those of contract.py.
"""

import time
from functools import partial

import pytest

from tests.catalogs.contract import ACID, COMMIT_UNKNOWN, InOwnDatabase, location, numbers, refusal

ADD = b"add_partitions_req"
WAIT = "skep.metastore.recovery.wait=1ms"
PARTITIONED = "CREATE TABLE {} (a INT) PARTITIONED BY (p INT)"


class Crashing(InOwnDatabase):
    """The clients from `again` take one way, and so share their journals. `one` has its own."""

    @pytest.fixture
    def again(self, site, connect, way):
        return partial(connect, site.at(way.port), "hive.metastore.batch.retrieve.max=1", WAIT)

    @pytest.fixture
    def kill(self, way, again):
        """Kills a statement once it has sent these calls. The last of them never arrives."""

        def kill(statement, *calls):
            client = again()
            with way.holding(*calls, after=partial(client.send, statement), then_drop=True):
                client.process.kill()
                client.process.wait()

        return kill


class Crashes(Crashing):
    @pytest.mark.parametrize(("sent", "rows"), [(1, []), (2, [(1, 1), (1, 2)])])
    def test_a_multi_insert_stands_once_a_part_does(self, one, kill, again, sent, rows):
        one.run(PARTITIONED.format("t"), PARTITIONED.format("u"))
        clauses = "INSERT INTO t SELECT n + 1, 1 INSERT INTO u SELECT n + 1, 2"
        kill(f"FROM {numbers(1)} {clauses}", *[ADD] * sent)
        assert again().run("SELECT * FROM t UNION ALL SELECT * FROM u") == rows
        assert len(one.run("SHOW PARTITIONS t") + one.run("SHOW PARTITIONS u")) == len(rows)

    def test_a_multi_insert_falls_if_another_warehouse_has_undone_a_part(self, one, kill, again):
        one.run(PARTITIONED.format("t"), PARTITIONED.format("u"))
        kill(f"FROM {numbers(1)} INSERT INTO t SELECT n, 1 INSERT INTO u SELECT n, 2", ADD, ADD)
        assert one.run("SELECT * FROM u") == []
        assert again().run("SELECT * FROM t UNION ALL SELECT * FROM u") == []

    def test_a_load_that_another_warehouse_has_undone_keeps_its_source(
        self, one, kill, again, tmp_path
    ):
        (source := tmp_path / "rows").write_text("1\n")
        one.run(PARTITIONED.format("t"))
        kill(f"LOAD DATA INPATH '{source}' INTO TABLE t PARTITION (p=1)", ADD)
        one.run("SELECT * FROM t", "ALTER TABLE t ADD PARTITION (p=1)")
        assert (again().run("SELECT * FROM t"), source.read_text()) == ([], "1\n")

    def test_an_exchange_that_another_has_repeated_keeps_its_rows(self, one, kill, again):
        one.run(
            PARTITIONED.format("t"),
            PARTITIONED.format("u"),
            "ALTER TABLE t ADD PARTITION (p=1) LOCATION 'elsewhere'",
            "INSERT INTO t VALUES (7, 1)",
        )
        kill("ALTER TABLE u EXCHANGE PARTITION (p=1) WITH TABLE t", ADD)
        one.run(f"ALTER TABLE u ADD PARTITION (p=2) LOCATION '{location(one, 'u')}/p=1'")
        assert again().run("SELECT * FROM u") == [(7, 2)]

    def test_a_call_that_arrives_late_is_waited_for(self, site, connect, one, way):
        one.run(PARTITIONED.format("t"))
        client, settling = connect(site.at(way.port)), connect(site.at(way.port))
        with way.holding(ADD, after=partial(client.send, "INSERT INTO t VALUES (1, 1)")):
            client.process.kill()
            client.process.wait()
            way.sent.clear()
            settling.send("SELECT * FROM t")
            while way.sent.count(b"get_partitions_by_names") < 2:
                time.sleep(0.01)
        assert settling.answer() == [(1, 1)]

    def test_a_new_table_gets_all_its_partitions(self, one, kill, again):
        kill(f"CREATE TABLE t PARTITIONED BY (p) AS SELECT 7 AS a, n AS p FROM {numbers(2)}", ADD)
        again()
        assert one.run("SELECT * FROM t") == [(7, 0), (7, 1)]

    def test_a_cascade_reaches_all_partitions(self, one, way, kill, again):
        way.hide(b"skep_swap_partitions")
        one.run(PARTITIONED.format("t"), "INSERT INTO t VALUES (1, 1), (2, 2)")
        kill("ALTER TABLE t ADD COLUMNS (b INT) CASCADE", b"alter_partitions")
        again()
        for p in (1, 2):
            assert "b" in [row[0].strip() for row in one.run(f"DESCRIBE t PARTITION (p={p})")]

    def test_a_partition_that_was_written_since_is_not_dropped_late(self, one, kill, again):
        one.run(PARTITIONED.format("t"), "INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)")
        kill("ALTER TABLE t DROP PARTITION (p > 0)", *[b"drop_partitions_req"] * 2)
        one.run("INSERT INTO t VALUES (4, 3)")
        assert again().run("SELECT * FROM t") == [(3, 3), (4, 3)]
        assert [path.name for path in location(one, "t").iterdir()] == ["p=3"]

    def test_a_drop_that_never_arrived_spares_the_table_under_a_new_name(
        self, one, kill, again, tmp_path
    ):
        one.run(
            f"CREATE EXTERNAL TABLE t (a INT) LOCATION '{tmp_path}'"
            " TBLPROPERTIES ('external.table.purge'='true')",
            "INSERT INTO t VALUES (1)",
        )
        kill("DROP TABLE t", b"drop_table")
        one.run("ALTER TABLE t RENAME TO u")
        assert again().run("SELECT a FROM u") == [(1,)]

    def test_a_drop_that_arrived_loses_its_files(self, one, way, again):
        one.run("CREATE TABLE t AS SELECT 1 AS a")
        folder, client = location(one, "t"), again()
        way.lose_answer(b"drop_table")
        assert refusal(client, "DROP TABLE t").code == COMMIT_UNKNOWN
        assert (again().run("SHOW TABLES"), folder.exists()) == ([], False)


class TransactionCrashes(Crashing):
    @pytest.mark.parametrize("is_new", [False, True])
    def test_an_insert_leaves_no_lock_partition_or_table(self, one, kill, again, database, is_new):
        rows = f"SELECT 7 AS a, n AS p FROM {numbers(2)}"
        if is_new:
            kill(f"CREATE TABLE t PARTITIONED BY (p) {ACID} AS {rows}", b"commit_txn")
        else:
            one.run(f"{PARTITIONED.format('t')} {ACID}")
            kill(f"INSERT INTO t {rows}", b"commit_txn")
        assert again().run("SHOW TABLES" if is_new else "SHOW PARTITIONS t") == []
        assert database not in str(one.run("SHOW LOCKS"))

    @pytest.mark.parametrize(("call", "rows"), [(b"commit_txn", []), (ADD, [(1,), (1,)])])
    def test_the_commit_decides_a_plain_table_too(self, one, kill, again, call, rows):
        one.run(f"CREATE TABLE t (a INT) {ACID}", PARTITIONED.format("u"))
        kill(f"FROM {numbers(1)} INSERT INTO t SELECT n + 1 INSERT INTO u SELECT n + 1, 2", call)
        assert again().run("SELECT a FROM t UNION ALL SELECT a FROM u") == rows
