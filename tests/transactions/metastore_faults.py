"""As faults.py, with a metastore as the catalog. Skep's own service stands in for Hive's.

Each call that changes the metastore is an operation too, and carries one partition.
"""

from contextlib import contextmanager

import pytest

from tests.servers import serve

from . import faults
from .faults import DEFINITIONS, MODES, MOVES, STRIDE, WRITES, succeed

# A metastore has no place for a batch's number.
NAMES = [name for name in WRITES if name != "acid_ingest"]


@contextmanager
def served(warehouse):
    with serve.start(warehouse.parent) as server:
        uri = f"hive.metastore.uris={server.metastore_uri}"
        faults.SETTINGS[warehouse] = [
            uri,
            "hive.metastore.batch.retrieve.max=1",
            "skep.metastore.recovery.wait=1ms",
        ]
        yield


def cases(names):
    """Each step starts a server, so in a shorter run each statement meets one kind of fault."""
    return [
        (name, mode)
        for number, name in enumerate(names)
        for mode in (MODES if STRIDE == 1 else [MODES[number % len(MODES)]])
    ]


@pytest.mark.parametrize(("name", "mode"), cases(NAMES))
def test_a_stopped_write_is_all_or_nothing(tmp_path, name, mode):
    def examine(warehouse, kind, write):
        return succeed(warehouse, faults.examination(kind, write))

    faults.stop_at_each_step(tmp_path, WRITES[name], mode, examine, served)


@pytest.mark.parametrize(("name", "mode"), cases(MOVES))
def test_a_stopped_move_is_all_or_nothing_and_is_cleared_up(tmp_path, name, mode):
    before, after = faults.stop_at_each_step(
        tmp_path, MOVES[name], mode, faults.rows_and_files, served
    )
    assert before != after


@pytest.mark.parametrize(("name", "mode"), cases(DEFINITIONS))
def test_a_stopped_definition_is_all_or_nothing(tmp_path, name, mode):
    before, after = faults.stop_at_each_step(
        tmp_path, DEFINITIONS[name], mode, faults.definitions, served
    )
    assert before != after
