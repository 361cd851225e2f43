"""Skep as the client of its own metastore service. tests/interop has Hive's."""

import pytest

from tests.catalogs import contract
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
):
    pass
