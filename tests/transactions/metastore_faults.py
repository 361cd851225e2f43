"""As faults.py, with a metastore as the catalog. Skep's own service stands in for Hive's.

Each call that changes the metastore is an operation too, and carries one partition.
"""

from contextlib import contextmanager

import pytest

from tests.servers import serve

from . import faults
from .faults import MODES, MOVES, STRIDE, WRITES, succeed

# A metastore has no place for a batch's number.
NAMES = [name for name in WRITES if name != "acid_ingest"]
KEY = "ALTER TABLE u ADD CONSTRAINT pk PRIMARY KEY (k) DISABLE"
REFERENCE = "ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (k) REFERENCES u (k) DISABLE"
# As WRITES. Each of these takes several calls.
DEFINITIONS = {
    "add_partitions": ("plain", "ALTER TABLE t ADD PARTITION (p=5) PARTITION (p=6)", ""),
    "add_columns": ("plain", "ALTER TABLE t ADD COLUMNS (w INT) CASCADE", ""),
    "repair": (
        "plain",
        "MSCK REPAIR TABLE t",
        "ALTER TABLE t SET TBLPROPERTIES ('EXTERNAL'='TRUE'); ALTER TABLE t DROP PARTITION (p < 2)",
    ),
    "partition_formats": ("plain", "ALTER TABLE t PARTITION (p) SET SERDEPROPERTIES ('k'='v')", ""),
    "constraints": (
        "plain",
        "ALTER TABLE t CHANGE v w INT CONSTRAINT filled NOT NULL DISABLE CASCADE",
        "",
    ),
    "drop_parent": ("plain", "DROP TABLE u", f"{KEY}; {REFERENCE}"),
    "acid_new_partitions": ("acid_bucketed", "INSERT INTO t VALUES (20, 1, 5), (21, 1, 6)", ""),
    "acid_new_format": (
        "insert_only",
        "INSERT OVERWRITE TABLE t SELECT k, -v, p FROM t",
        "ALTER TABLE t SET FILEFORMAT SEQUENCEFILE",
    ),
    "exchange_by_copy": (
        "plain",
        "ALTER TABLE u EXCHANGE PARTITION (p=5) WITH TABLE t",
        "ALTER TABLE t ADD PARTITION (p=5) LOCATION 'elsewhere'; INSERT INTO t VALUES (1, 2, 5)",
    ),
}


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


def stop_at_each_step(tmp_path, case, mode, examine):
    # Each step starts a server, so a shorter run is shorter still.
    return faults.stop_at_each_step(tmp_path, case, mode, examine, served, stride=STRIDE**2)


def definitions(warehouse, _kind, _write):
    shown = ["SHOW TABLES", "SHOW PARTITIONS t", "SHOW CREATE TABLE t", "SHOW PARTITIONS u"]
    shown += [f"DESCRIBE FORMATTED t PARTITION (p={p})" for p in range(2)]
    shown += [f"SELECT * FROM {name} ORDER BY 1, 2, 3" for name in ("t", "u")]
    text = faults.run(warehouse, ["--force", "-e", "; ".join(shown)]).stdout
    assert faults.records_in(warehouse) == []
    unsettled = ("Time", "time", "_by", "num", "Size", "STATS", "skep.written", str(warehouse))
    return [line for line in text.splitlines() if not any(word in line for word in unsettled)]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", NAMES)
def test_a_stopped_write_is_all_or_nothing(tmp_path, name, mode):
    def examine(warehouse, kind, write):
        return succeed(warehouse, faults.examination(kind, write))

    stop_at_each_step(tmp_path, WRITES[name], mode, examine)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", MOVES)
def test_a_stopped_move_is_all_or_nothing_and_is_cleared_up(tmp_path, name, mode):
    before, after = stop_at_each_step(tmp_path, MOVES[name], mode, faults.rows_and_files)
    assert before != after


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_stopped_definition_is_all_or_nothing(tmp_path, name, mode):
    before, after = stop_at_each_step(tmp_path, DEFINITIONS[name], mode, definitions)
    assert before != after
