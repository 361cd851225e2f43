"""Skep as the client of its own metastore service. tests/interop has Hive's."""

import pytest

from tests.catalogs import contract, crashes
from tests.servers import serve


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serve.start(folder, "--root", folder.parent) as server:
        yield contract.Site(tmp_path_factory.mktemp("unused"), server.metastore_uri)


class TestContract(
    contract.Objects,
    contract.Transactions,
    contract.Service,
    contract.GuardedTables,
    contract.ServiceTransactions,
    crashes.Crashes,
    crashes.TransactionCrashes,
):
    pass


@pytest.mark.parametrize("is_link", [False, True])
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_folder_that_another_tables_partition_uses_is_kept(tmp_path, is_link, is_remote):
    with serve.start(tmp_path) as server:
        site = contract.Site(server.warehouse, server.metastore_uri if is_remote else "")
        with site.client() as client:
            client.run("CREATE TABLE t AS SELECT 1 AS a")
            client.run("CREATE EXTERNAL TABLE u (a INT) PARTITIONED BY (p INT)")
            folder = contract.location(client, "t")
            if is_link:
                (contract.location(client, "u") / "p=1").symlink_to(folder)
            place = "" if is_link else f"LOCATION '{folder}'"
            client.run(f"ALTER TABLE u ADD PARTITION (p=1) {place}")
            assert "default.u" in str(contract.refusal(client, "TRUNCATE TABLE t"))
            assert client.run("DROP TABLE t", "SELECT a FROM u") == [(1,)]


def test_a_frame_that_is_too_large_is_refused_with_the_limit(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.message.limit": "100k"}) as server:
        site = contract.Site(tmp_path / "unused", server.metastore_uri)
        with site.client("hive.metastore.thrift.framed.transport.enabled=true") as client:
            large = f"CREATE TABLE t (a INT) TBLPROPERTIES ('k'='{'x' * 200_000}')"
            assert "limit of 102400 bytes" in str(contract.refusal(client, large))
