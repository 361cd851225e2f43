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


def test_a_frame_that_is_too_large_is_refused_with_the_limit(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.message.limit": "100k"}) as server:
        site = contract.Site(tmp_path / "unused", server.metastore_uri)
        with site.client("hive.metastore.thrift.framed.transport.enabled=true") as client:
            large = f"CREATE TABLE t (a INT) TBLPROPERTIES ('k'='{'x' * 200_000}')"
            assert "limit of 102400 bytes" in str(contract.refusal(client, large))
