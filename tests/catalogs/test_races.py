"""Clients of Skep's metastore service that meet at the worst moment, which a relay holds open."""

import fcntl
import os
import time
from functools import partial
from pathlib import Path

import pytest

from tests.catalogs import contract
from tests.catalogs.contract import ACID, location, parameters
from tests.servers import serve
from tests.transactions.client import FailedError

SWAP = b"skep_swap_"
PARTITIONED = ["CREATE TABLE t (a INT) PARTITIONED BY (p INT)", "INSERT INTO t VALUES (0, 1)"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with serve.start(tmp_path_factory.mktemp("server")) as server:
        yield contract.Site(server.warehouse, server.metastore_uri)


def await_waiter(folder):
    """Until a process is blocked on the folder's lock."""
    inode, deadline = f":{folder.stat().st_ino} ", time.monotonic() + 30
    locks = Path("/proc/locks")
    while not any("->" in line and inode in line for line in locks.read_text().splitlines()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Racing(contract.InOwnDatabase):
    @pytest.fixture
    def slow(self, site, connect, way):
        return connect(site.at(way.port))

    @pytest.fixture
    def held(self, way, slow):
        return lambda statement, *marks: way.holding(*marks, after=partial(slow.send, statement))

    @pytest.fixture(params=["service", "embedded"])
    def rival(self, request, site, connect):
        return connect(site if request.param == "service" else contract.Site(site.warehouse))


class TestFolders(Racing):
    @pytest.mark.parametrize(
        ("statement", "check", "expected"),
        [
            ("ALTER TABLE t RENAME TO u", "SELECT a FROM u", [(1,)]),
            ("DROP TABLE t", "SHOW TABLES", [("bystander",)]),
            ("INSERT INTO t VALUES (2)", "SELECT a FROM t", [(1,), (2,)]),
        ],
    )
    def test_who_waits_for_a_folder_leaves_the_catalog_free(
        self, slow, held, rival, other, statement, check, expected
    ):
        other.run("CREATE TABLE t (a INT)")
        folder = location(other, "t")
        with held("INSERT INTO t VALUES (1)", SWAP):
            rival.send(statement)
            await_waiter(folder)
            other.run("CREATE TABLE bystander (a INT)")
        slow.answer()
        rival.answer()
        assert other.run(check) == expected

    def test_a_multi_insert_holds_no_folder_while_it_waits_for_another(self, slow, other):
        other.run("CREATE TABLE t (a INT)", "CREATE TABLE u (a INT)")
        reader = os.open(folder := location(other, "u"), os.O_RDONLY)
        fcntl.flock(reader, fcntl.LOCK_SH)
        slow.send("FROM (SELECT 1 AS a) s INSERT INTO t SELECT a INSERT INTO u SELECT a")
        await_waiter(folder)
        assert other.run("SELECT a FROM t") == []
        os.close(reader)
        slow.answer()
        assert other.run("SELECT a FROM t UNION ALL SELECT a FROM u") == [(1,), (1,)]

    def test_a_drop_that_waited_for_an_overwrite_lets_go_of_the_folder(self, slow, held, other):
        other.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (0)")
        folder = location(other, "t")
        with held("INSERT OVERWRITE TABLE t VALUES (1)", SWAP, SWAP):
            other.send("DROP TABLE t")
            await_waiter(folder)
        slow.answer()
        other.answer()
        assert other.run("SHOW TABLES") == []

    def test_an_insert_that_waited_adds_to_the_count(self, slow, held, other):
        other.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (0)")
        folder = location(other, "t")
        with held("INSERT INTO t VALUES (1)", SWAP, SWAP):
            other.send("INSERT INTO t VALUES (2)")
            await_waiter(folder)
        slow.answer()
        other.answer()
        assert parameters(other, "t")["numRows"] == "3"

    def test_an_insert_that_begins_as_its_table_is_renamed_leaves_no_folder(
        self, slow, held, other
    ):
        other.run("CREATE TABLE t (a INT)")
        folder = location(other, "t")
        with held("INSERT INTO t VALUES (1)", b"get_table_statistics_req"):
            other.run("ALTER TABLE t RENAME TO u")
        with pytest.raises(FailedError):
            slow.answer()
        assert not folder.exists()
        assert other.run("ALTER TABLE u RENAME TO t", "SELECT a FROM t") == []

    def test_nor_does_one_that_is_running(self, site, connect, other, tmp_path):
        writer = connect(contract.Site(site.warehouse))
        other.run("CREATE TABLE t (a INT)")
        folder, pipe = location(other, "t"), tmp_path / "rows"
        os.mkfifo(pipe)
        writer.send(f"INSERT INTO t SELECT TRANSFORM(1) USING 'cat {pipe}' AS (a INT)")
        with pipe.open("w") as rows:
            other.run("ALTER TABLE t RENAME TO u")
            rows.write("1\n")
        with pytest.raises(FailedError, match="moved or removed"):
            writer.answer()
        assert not folder.exists()

    def test_who_waited_for_a_killed_insert_finishes_it_first(self, site, connect, way):
        batches = "hive.metastore.batch.retrieve.max=1"
        writer, renamer = (connect(site.at(way.port), batches) for _ in range(2))
        writer.run(PARTITIONED[0])
        folder = location(writer, "t")
        insert = partial(writer.send, "INSERT INTO t VALUES (1, 1), (2, 2)")
        with way.holding(*[b"add_partitions_req"] * 2, after=insert, then_drop=True):
            renamer.send("ALTER TABLE t RENAME TO u")
            await_waiter(folder)
            writer.process.kill()
        renamer.answer()
        assert renamer.run("SELECT * FROM u") == [(1, 1), (2, 2)]


class TestUpdates(Racing):
    def test_an_insert_keeps_new_columns(self, slow, held, rival):
        rival.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (0)")
        with held("INSERT INTO t VALUES (1)", SWAP, SWAP):
            rival.run("ALTER TABLE t ADD COLUMNS (b INT)")
        slow.answer()
        assert rival.run("SELECT a, b FROM t") == [(0, "NULL"), (1, "NULL")]

    @pytest.mark.parametrize("kind", ["", ACID])
    def test_an_insert_keeps_new_properties(self, slow, held, other, kind):
        other.run(f"CREATE TABLE t (a INT) {kind}")
        with held("INSERT INTO t VALUES (1)", SWAP):
            other.run("ALTER TABLE t SET TBLPROPERTIES ('k'='v')")
        slow.answer()
        assert parameters(other, "t")["k"] == "v"
        assert other.run("SELECT a FROM t") == [(1,)]

    @pytest.mark.parametrize(
        ("statement", "value"),
        [
            ("INSERT INTO t VALUES (1, 1)", 1),
            ("ANALYZE TABLE t PARTITION (p=1) COMPUTE STATISTICS FOR COLUMNS", 1),
            ("ALTER TABLE t PARTITION (p=1) RENAME TO PARTITION (p=2)", 2),
        ],
    )
    def test_a_partition_keeps_what_another_set(self, slow, held, other, statement, value):
        other.run(*PARTITIONED)
        marks = [SWAP + b"partition"] * (2 if statement.startswith("INSERT") else 1)
        with held(statement, *marks):
            other.run("ALTER TABLE t PARTITION (p=1) SET SERDEPROPERTIES ('k'='v')")
        slow.answer()
        assert parameters(other, f"t PARTITION (p={value})")["k"] == "v"

    def test_a_view_keeps_its_new_text(self, slow, held, other):
        other.run("CREATE VIEW v AS SELECT 1 AS a")
        with held("ALTER VIEW v SET TBLPROPERTIES ('k'='v')", SWAP):
            other.run("ALTER VIEW v AS SELECT 2 AS a")
        slow.answer()
        assert (other.run("SELECT a FROM v"), parameters(other, "v")["k"]) == ([(2,)], "v")

    def test_of_two_changes_of_columns_the_later_fails(self, slow, held, other):
        other.run("CREATE TABLE t (a INT)")
        with held("ALTER TABLE t ADD COLUMNS (b INT)", SWAP):
            other.run("ALTER TABLE t ADD COLUMNS (c INT)")
        with pytest.raises(FailedError, match="Another client altered"):
            slow.answer()
        assert other.run("SHOW COLUMNS IN t") == [("a",), ("c",)]

    def test_a_database_keeps_both_changes(self, slow, held, other, database):
        with held(f"ALTER DATABASE {database} SET DBPROPERTIES ('mine'='1')", SWAP):
            other.run(f"ALTER DATABASE {database} SET DBPROPERTIES ('theirs'='2')")
            other.run(f"ALTER DATABASE {database} SET OWNER USER etl")
        slow.answer()
        described = str(other.run(f"DESCRIBE DATABASE EXTENDED {database}"))
        assert all(text in described for text in ["mine=1", "theirs=2", "'etl'"])


class TestLocks(Racing):
    def test_a_client_keeps_its_lock_on_a_new_connection(self, site, connect, way):
        client = connect(site.at(way.port))
        client.run(f"CREATE TABLE t (a INT) {ACID}")
        way.lose_answer(b"lock", b"get_table_req")
        assert client.run("ALTER TABLE t RENAME TO u", "SHOW TABLES") == [("u",)]
        assert way.sent.count(b"set_ugi") == 2
