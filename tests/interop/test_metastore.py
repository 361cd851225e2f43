"""Skep as the client of Hive's own metastores, and beside Hive on one of them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.catalogs import contract, crashes
from tests.catalogs.contract import ACID, location, parameters, refusal
from tests.interop import hive, hive_metastore
from tests.servers import kdc, relay
from tests.transactions.client import Client

CLEANER = {
    "metastore.compactor.cleaner.on": "true",
    "hive.compactor.cleaner.on": "true",
    "hive.compactor.cleaner.run.interval": "500ms",
    "hive.compactor.cleaner.retention.time.seconds": "0s",
    "metastore.txn.opentxn.timeout": "100ms",
}


@pytest.fixture(scope="module")
def site_of(tmp_path_factory):
    """Starts each version once."""
    sites = {}
    with ExitStack() as running:

        def site_of(version):
            if version not in sites:
                folder = tmp_path_factory.mktemp("metastore")
                settings = {}
                if version == "4.1":
                    settings = {
                        **CLEANER,
                        "hive.metastore.warehouse.external.dir": folder / "other",
                    }
                started = running.enter_context(
                    hive_metastore.start(folder, version, settings=settings)
                )
                # On Derby, Hive 4.1 deadlocks when a check_lock overlaps a commit_txn.
                way = running.enter_context(relay.start(started.port, one_at_a_time=True))
                sites[version] = contract.Site(folder / "unused", started.uri).at(way.port)
            return sites[version]

        yield site_of


class OnVersion:
    version = "4.1"

    @pytest.fixture
    def site(self, site_of):
        return site_of(self.version)


class TestHive2(
    OnVersion, contract.Objects, contract.Service, contract.GuardedTables, crashes.Crashes
):
    version = "2.3"

    def test_what_it_cannot_hold_is_refused(self, one):
        for definition in [f"(a INT) {ACID}", "(a INT NOT NULL)"]:
            assert "Hive 3 or later" in str(refusal(one, f"CREATE TABLE t {definition}"))
        assert one.run("SHOW TABLES") == []


class AllOfTheContract(
    contract.Objects,
    contract.Transactions,
    contract.Service,
    contract.ServiceTransactions,
    crashes.Crashes,
    crashes.TransactionCrashes,
):
    pass


class TestHive3(OnVersion, AllOfTheContract):
    version = "3.1"

    def test_a_compaction_is_left_to_its_workers(self, one):
        one.run(f"CREATE TABLE t (a INT) {ACID}", *["INSERT INTO t VALUES (1)"] * 2)
        one.run("ALTER TABLE t COMPACT 'major'")
        assert [row[5] for row in one.run("SHOW COMPACTIONS t")] == ["initiated"]


class TestHive4(OnVersion, AllOfTheContract, contract.GuardedTables):
    pass


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def shared_hive(site_of, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hive")
    with hive.start(folder, transactional=True, metastore=site_of("4.1").uri) as started:
        yield started


class TestBesideHive(OnVersion, contract.InOwnDatabase):
    @pytest.fixture
    def peer(self, shared_hive, database):
        shared_hive.rows(f"USE {database}")
        return shared_hive

    def test_both_update_one_row_at_once(self, one, peer):
        peer.rows(f"CREATE TABLE t (k INT, n INT) PARTITIONED BY (p INT) {ACID}")
        one.run("INSERT INTO t VALUES (0, 0, 0)")
        add = "UPDATE t SET n = n + 1 WHERE k = 0"
        statements = [add, "INSERT INTO t VALUES (1, 0, 1)", add, add]
        rounds = 8

        def hives_turns():
            for statement in statements:
                # Hive does not run a statement again that has lost a conflict.
                while error := peer.run(statement).error:
                    assert "write conflict" in error

        with ThreadPoolExecutor() as pool:
            in_hive = pool.submit(hives_turns)
            for _ in range(rounds):
                one.run(add, "INSERT INTO t VALUES (2, 0, 1)")
                time.sleep(1)  # so that these are spread over Hive's slower ones
            in_hive.result()
        summary = "SELECT k, count(*), sum(n) FROM t GROUP BY k ORDER BY k"
        assert one.run(summary) == [(0, 1, rounds + 3), (1, 1, 0), (2, rounds, 0)]
        assert peer.rows(summary) == [f"0\t1\t{rounds + 3}", "1\t1\t0", f"2\t{rounds}\t0"]

    def test_hive_sees_only_what_has_committed(self, one, peer):
        one.run(f"CREATE TABLE t {ACID} AS SELECT 1 AS a", "BEGIN", "UPDATE t SET a = 2")
        assert peer.rows("SELECT a FROM t") == ["1"]
        one.run("COMMIT", "BEGIN", "DELETE FROM t")
        (transaction,) = {row[7] for row in one.run("SHOW LOCKS t")}
        one.process.kill()
        assert peer.rows("SELECT a FROM t") == ["2"]
        peer.rows(f"ABORT TRANSACTIONS {transaction}")
        assert peer.rows("SELECT a FROM t") == ["2"]

    def test_a_transaction_loses_to_hives_update(self, one, peer):
        one.run(f"CREATE TABLE t {ACID} AS SELECT 1 AS a", "BEGIN", "SELECT a FROM t")
        peer.rows("UPDATE t SET a = 2")
        one.run("UPDATE t SET a = 3")
        assert refusal(one, "COMMIT").code == contract.CONFLICT
        assert one.run("SELECT a FROM t") == [(2,)]

    def test_hives_cleaner_waits_for_a_reader_after_a_compaction(self, one, other, peer):
        one.run(f"CREATE TABLE t {ACID} AS SELECT 1 AS a", "INSERT INTO t VALUES (2)")
        other.run("BEGIN", "SELECT a FROM t")
        one.run("DELETE FROM t WHERE a = 1", "ALTER TABLE t COMPACT 'major' AND WAIT")
        assert peer.rows("SELECT a FROM t") == ["2"]
        time.sleep(2)  # for several runs of the cleaner
        assert other.run("SELECT a FROM t") == [(1,), (2,)]
        other.run("COMMIT")
        wait_until(lambda: one.run("SHOW COMPACTIONS t")[0][5] == "succeeded")
        assert not list(location(one, "t").glob("*delta_*"))
        peer.rows("INSERT INTO t VALUES (3)")
        assert one.run("SELECT a FROM t") == [(2,), (3,)]

    @pytest.mark.parametrize("kind", ["STORED AS ORC", ACID])
    def test_hive_never_counts_from_stale_statistics(self, one, peer, kind):
        peer.rows("SET hive.stats.autogather=true")
        peer.rows(f"CREATE TABLE t (a INT) PARTITIONED BY (p INT) {kind}")
        peer.rows("INSERT INTO t PARTITION (p=1) VALUES (1)")
        peer.rows("SET hive.stats.autogather=false")
        assert "BASIC_STATS" in parameters(one, "t PARTITION (p=1)")["COLUMN_STATS_ACCURATE"]
        one.run("INSERT INTO t VALUES (2, 1), (3, 2)")
        assert peer.rows("SELECT count(*) FROM t") == ["3"]

    def test_what_skep_does_not_model_survives(self, one, peer):
        peer.rows(
            "CREATE EXTERNAL TABLE t (a INT, b STRUCT<`order`:INT>) SKEWED BY (a) ON (1, 2)"
            " STORED AS DIRECTORIES"
        )
        peer.rows("ALTER TABLE t SET SKEWED LOCATION (1='file:/skewed/one')")
        peer.rows("ALTER TABLE t SET OWNER ROLE admin")
        before = peer.rows("DESCRIBE FORMATTED t")
        one.run("ALTER TABLE t SET TBLPROPERTIES ('team'='etl')")
        lost = set(before) - set(peer.rows("DESCRIBE FORMATTED t"))
        assert all("transient_lastDdlTime" in line for line in lost), lost

    def test_each_reads_the_others_view(self, one, peer):
        one.run("CREATE TABLE t AS SELECT 1 AS a", "CREATE VIEW v AS SELECT a + 1 AS b FROM t")
        peer.rows("CREATE VIEW w AS SELECT b + 1 AS c FROM v")
        assert (peer.rows("SELECT * FROM w"), one.run("SELECT * FROM w")) == (["3"], [(3,)])

    @pytest.mark.parametrize(
        ("provider", "folder"), [("delta", "t-__PLACEHOLDER__"), ("DELTA", "")]
    )
    def test_a_delta_table_as_spark_or_trino_registers_it(self, one, peer, provider, folder):
        one.run("CREATE TABLE own STORED AS DELTA AS SELECT 1 AS a, 'x' AS b")
        root = location(one, "own")
        peer.rows(
            "CREATE EXTERNAL TABLE t (col ARRAY<STRING> COMMENT 'from deserializer')"
            " ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'"
            f" WITH SERDEPROPERTIES ('path'='file:{root}') STORED AS SEQUENCEFILE"
            f" LOCATION '{root.with_name(folder) if folder else root}'"
            f" TBLPROPERTIES ('spark.sql.sources.provider'='{provider}')"
        )
        assert one.run("SELECT b, a FROM t") == [("x", 1)]
        assert "read-only" in str(refusal(one, "DELETE FROM t"))
        assert one.run("DROP TABLE t", "SELECT a FROM own") == [(1,)]


def test_kerberos_from_the_sites_files(tmp_path, monkeypatch):
    with kdc.start(tmp_path / "kdc") as realm:
        security = {
            "hadoop.security.authentication": "kerberos",
            "hadoop.rpc.protection": "privacy",
            "hadoop.security.auth_to_local": "RULE:[1:$1]\nRULE:[2:$1]",
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": f"hive/localhost@{kdc.REALM}",
            "hive.metastore.kerberos.keytab.file": realm.keytab("hive/localhost"),
        }
        java = [f"-Djava.security.krb5.conf={realm.configuration}"]
        with hive_metastore.start(tmp_path, "3.1", settings=security, java_options=java) as started:
            (tmp_path / "client").mkdir()
            site = {**security, "hive.metastore.uris": started.uri}
            hive_metastore.write_site(tmp_path / "client" / "hive-site.xml", site)
            monkeypatch.setenv("HIVE_CONF_DIR", str(tmp_path / "client"))
            monkeypatch.delenv("SKEP_WAREHOUSE", raising=False)
            for key, value in realm.environment.items():
                monkeypatch.setenv(key, value)
            with Client(None) as stranger:
                assert "Kerberos" in str(refusal(stranger, "SHOW TABLES"))
            monkeypatch.setenv("KRB5CCNAME", realm.log_in("analyst")["KRB5CCNAME"])
            with Client(None) as client:
                client.run(f"CREATE TABLE t {ACID} AS SELECT 1 AS a")
                assert client.run("SELECT a FROM t") == [(1,)]
                assert location(client, "t") == tmp_path / "warehouse" / "t"
