"""Fixtures that give each test a warehouse of its own. Installing the package registers them."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from skepdb.connection import Connection, Settings


@pytest.fixture
def skep_warehouse(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder of an empty warehouse."""
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture
def skep_settings() -> Settings:
    """The settings of `skep`. Override this fixture to change them."""
    return {}


@pytest.fixture
def skep(skep_warehouse: Path, skep_settings: Settings) -> Iterator[Connection]:
    """A connection to an empty warehouse, in UTC."""
    connection = Connection(
        skep_warehouse, settings={"hive.local.time.zone": "UTC", **skep_settings}
    )
    yield connection
    connection.close()
