"""Stops each kind of write at each of its file and catalog operations in turn.

Afterwards the tables must be wholly as before or wholly as after, and as after if the statement
succeeded. The next process must be able to write and to compact at once.
"""

import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from .client import PROGRAM, command
from .tables import ACID, KINDS, PLAIN

INJECTOR = Path(PROGRAM).parent.parent / "libfault_injector.so"
ROWS = [(k, k * 10, k % 2) for k in range(8)]
MERGE = (
    "MERGE INTO t USING (VALUES (1, 5), (2, -1), (50, 7)) s (k, v) ON t.k = s.k"
    " WHEN MATCHED AND s.v < 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = s.v"
    " WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.v, 2)"
)
INSERT = "INSERT INTO t VALUES (20, 1, 0), (21, 1, 2)"
OVERWRITE = "INSERT OVERWRITE TABLE t SELECT k, v + 1, p FROM t WHERE k < 4"
UPDATE = "UPDATE t SET v = v + 1 WHERE k < 3"
DELETE = "DELETE FROM t WHERE k IN (1, 6)"
INGEST = ["ingest", "--table", "t", "--writer-id", "feed"]
LINES = "30,1,0\n31,1,2\n"

# The table's kind; the write, as statements or as arguments; and what comes before it.
WRITES = {
    "acid_insert": ("acid_bucketed", INSERT, ""),
    "acid_overwrite": ("acid_bucketed", OVERWRITE, ""),
    "acid_update": ("acid_converted", UPDATE, ""),
    "acid_delete": ("acid", DELETE, ""),
    "acid_merge": ("acid_bucketed", MERGE, ""),
    "acid_truncate": ("acid", "TRUNCATE TABLE t", ""),
    "acid_load": ("acid", "LOAD DATA LOCAL INPATH 'plain' INTO TABLE t", ""),
    "acid_create": ("acid", f"CREATE TABLE made STORED AS ORC {ACID} AS SELECT * FROM t", ""),
    "acid_convert": ("acid", f"ALTER TABLE plain SET {ACID}", ""),
    "acid_multi_insert": ("acid", "FROM plain INSERT INTO t SELECT * INSERT INTO u SELECT *", ""),
    "acid_transaction": ("acid", f"BEGIN; {DELETE}; INSERT INTO u SELECT * FROM t; COMMIT", ""),
    "acid_ingest": ("acid", INGEST, ""),
    "acid_minor": ("acid", "ALTER TABLE t COMPACT 'minor' AND WAIT", UPDATE),
    "acid_major": ("acid_converted", "ALTER TABLE t PARTITION (p=0) COMPACT 'major'", UPDATE),
    "insert_only_insert": ("insert_only", INSERT, ""),
    "insert_only_overwrite": ("insert_only", OVERWRITE, ""),
    "insert_only_major": ("insert_only", "ALTER TABLE t PARTITION (p=0) COMPACT 'major'", ""),
    "delta_insert": ("delta_vectors", INSERT, ""),
    "delta_overwrite": ("delta", OVERWRITE, ""),
    "delta_update": ("delta", UPDATE, INSERT),
    "delta_delete": ("delta_vectors", DELETE, ""),
    "delta_merge": ("delta_vectors", MERGE, DELETE),
    "delta_truncate": ("delta", "TRUNCATE TABLE t", ""),
    "delta_create": ("delta", "CREATE TABLE made STORED AS DELTA AS SELECT * FROM t", ""),
    "delta_ingest": ("delta", INGEST, ""),
    "delta_optimize": ("delta_vectors", "OPTIMIZE t", DELETE),
    "delta_restore": ("delta", "RESTORE TABLE t TO VERSION AS OF 1", ""),
}
MULTI_INSERT = "FROM plain INSERT OVERWRITE TABLE t SELECT k, -v, 1 INSERT INTO {} SELECT k, v, 3"
TO_DIRECTORY = " INSERT OVERWRITE DIRECTORY 'plain' STORED AS ORC SELECT k, -v AS v, p"
SHARED = "ALTER TABLE plain SET TBLPROPERTIES ('skep.folder.shared'='true')"
CREATE = "CREATE TABLE made PARTITIONED BY (p) {} AS SELECT * FROM t"
# As WRITES. These move or replace files, so what they leave on the disk is examined too.
MOVES = {
    "plain_append": ("plain", "INSERT INTO plain VALUES (20, 1, 0)", ""),
    "plain_insert": ("plain", INSERT, ""),
    "plain_overwrite": ("plain", OVERWRITE, ""),
    "plain_replace": ("plain", "INSERT OVERWRITE TABLE plain SELECT k, -v, p FROM plain", ""),
    "plain_new_format": (
        "plain",
        OVERWRITE,
        "SET hive.exec.schema.evolution=false; ALTER TABLE t SET FILEFORMAT PARQUET",
    ),
    "plain_truncate": ("plain", "TRUNCATE TABLE t", ""),
    "plain_concatenate": ("plain", "ALTER TABLE t PARTITION (p=0) CONCATENATE", ""),
    "plain_load": ("plain", "LOAD DATA INPATH 'plain' OVERWRITE INTO TABLE t PARTITION (p=1)", ""),
    "plain_directory": ("plain", f"{TO_DIRECTORY} FROM t", SHARED),
    "directory_multi_insert": ("plain", MULTI_INSERT.format("u") + TO_DIRECTORY, SHARED),
    "plain_create": ("plain", CREATE.format(""), ""),
    "plain_import": ("plain", "IMPORT TABLE made FROM 'out'", "EXPORT TABLE t TO 'out'"),
    "plain_multi_insert": ("plain", MULTI_INSERT.format("u"), ""),
    "plain_two_clauses": ("plain", "FROM plain INSERT INTO t SELECT * INSERT INTO t SELECT *", ""),
    "plain_rename": ("plain", "ALTER TABLE t RENAME TO d.t", "CREATE DATABASE d"),
    "plain_rename_partition": (
        "plain",
        "ALTER TABLE t PARTITION (p=1) RENAME TO PARTITION (p=7)",
        "",
    ),
    "plain_exchange": ("plain", "ALTER TABLE u EXCHANGE PARTITION (p=1) WITH TABLE t", ""),
    "plain_drop": ("plain", "DROP TABLE t", ""),
    "plain_drop_partitions": ("plain", "ALTER TABLE t DROP PARTITION (p < 2)", ""),
    "plain_drop_database": (
        "plain",
        "DROP DATABASE d CASCADE",
        "CREATE DATABASE d; ALTER TABLE t RENAME TO d.t; ALTER TABLE plain RENAME TO d.u",
    ),
    "mixed_multi_insert": ("acid", MULTI_INSERT.format("plain"), ""),
    "acid_move_in": ("acid", "LOAD DATA INPATH 'plain' INTO TABLE t", ""),
    "acid_new_folder": ("plain", CREATE.format(f"STORED AS ORC {ACID}"), ""),
    "acid_rename": ("acid", "ALTER TABLE t RENAME TO made", ""),
    "acid_drop": ("acid", "DROP TABLE t", ""),
    "delta_two_clauses": ("delta", "FROM plain INSERT INTO t SELECT * INSERT INTO t SELECT *", ""),
    "delta_multi_insert": ("delta", MULTI_INSERT.format("u"), ""),
    "delta_mixed_insert": ("delta_vectors", MULTI_INSERT.format("plain"), ""),
    "delta_acid_insert": (
        "acid",
        MULTI_INSERT.format("made"),
        "CREATE TABLE made (k INT, v INT, p INT) STORED AS DELTA",
    ),
    "delta_new_folder": ("plain", CREATE.format("STORED AS DELTA"), ""),
    "delta_rename": ("delta", "ALTER TABLE t RENAME TO made", ""),
    "delta_drop": ("delta", "DROP TABLE t", ""),
}
KEY = "ALTER TABLE u ADD CONSTRAINT pk PRIMARY KEY (k) DISABLE"
REFERENCE = "ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (k) REFERENCES u (k) DISABLE"
# As WRITES. Each takes several calls of a metastore, or changes a log and the catalog.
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
    "analyze": ("plain", "ANALYZE TABLE t PARTITION (p) COMPUTE STATISTICS FOR COLUMNS", ""),
    "delta_columns": ("delta", "ALTER TABLE t ADD COLUMNS (w INT)", ""),
    "delta_properties": (
        "delta",
        "ALTER TABLE t SET TBLPROPERTIES ('delta.appendOnly'='true', 'comment'='c', 'skep.k'='v')",
        "",
    ),
    "delta_old_columns": (
        "delta",
        "RESTORE TABLE t TO VERSION AS OF 1",
        "ALTER TABLE t ADD COLUMNS (w INT)",
    ),
}
MODES = ["kill", "power", "full", "once"]
# For a shorter run, each kind of fault comes at only one operation in so many, and each at another.
STRIDE = int(os.environ.get("SKEP_STRIDE", "1"))
SETTINGS = {}  # by warehouse
RECORDS = ["journal", "follow-ups", "new-tables", "changes", "transactions"]
CONTENTS = "SELECT * FROM ({}) contents ORDER BY 1, 2, 3, 4".format(
    " UNION ALL ".join(f"SELECT '{name}' AS name, * FROM {name}" for name in ("t", "u", "plain"))
)


def stopping(fault):
    return os.environ | {"LD_PRELOAD": str(INJECTOR), "SKEP_FAULT": fault}


@contextmanager
def embedded(_warehouse):
    yield


def run(warehouse, work, fault="none:0"):
    arguments = work if isinstance(work, list) else ["-e", work]
    return subprocess.run(
        [*command(warehouse, SETTINGS.get(warehouse, ())), "-S", *arguments],
        cwd=warehouse,
        input=LINES,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
        env=stopping(fault),
    )


def records_in(warehouse):
    return [path for path in warehouse.glob(".skep/**/*") if path.parent.name in RECORDS]


def succeed(warehouse, work):
    result = run(warehouse, work)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def setup(kind, first):
    tables = [
        *kind.create("t", ROWS),
        f"CREATE TABLE u {kind.definition}",
        "CREATE TABLE plain STORED AS ORC AS SELECT * FROM t",
    ]
    return "; ".join([*tables, first])


def examination(kind, write):
    """Shows what the tables hold, and what they hold after more work on them."""
    later = ["INSERT INTO t VALUES (99, 9, 0)", *kind.compactions("t", 0)[-1:]]
    if kind.updates:
        later.insert(1, "UPDATE t SET v = -v WHERE k % 2 = 0")
    if isinstance(write, str) and write.startswith("CREATE"):
        later += [write.replace("TABLE", "TABLE IF NOT EXISTS", 1), "SELECT sum(v) FROM made"]
    return "; ".join([CONTENTS, "SHOW TABLES", *later, CONTENTS])


def rows_and_files(warehouse, kind, write):
    """Which tables there are and what they hold, before and after more work, and then the disk."""
    tables = ["t", "u", "plain", "made", "d.t", "d.u"]
    contents = [f"SELECT '{name}', * FROM {name} ORDER BY k, v, p" for name in tables]
    later = [
        *(f"INSERT INTO {name} VALUES (99, 9, 0)" for name in tables[:4] if name in write.split()),
        *([f"{TO_DIRECTORY} FROM t"] if "DIRECTORY" in write else []),
        *(f"VACUUM {name}" for name in ("u", "made") if f"INSERT INTO {name} " in write),
        *(["VACUUM t"] if kind.delta else kind.compactions("t", 0)[-1:]),
        "CREATE TABLE other AS SELECT 1 AS one",
    ]
    partitions = [f"SHOW PARTITIONS {name}" for name in ("t", "u", "made")]
    script = "; ".join([*contents, *partitions, *later, *contents[:3]])
    result = run(warehouse, ["--force", "-e", script])
    failures = [line[:21] for line in result.stderr.splitlines() if line.startswith("FAILED")]
    paths = [path.relative_to(warehouse) for path in warehouse.rglob("*")]
    leftovers = [
        path
        for path in paths
        if path.name.startswith((".skep-staging", ".skep-commit", ".dropped"))
    ]
    assert leftovers + records_in(warehouse) == []
    files = [path for path in paths if (warehouse / path).is_file() and path.parts[0] != ".skep"]
    # The names of ACID and Delta files differ from run to run.
    named_alike = kind.plain and "STORED AS DELTA" not in write and ACID not in write
    return result.stdout, failures, {path if named_alike else path.parts[0] for path in files}


def definitions(warehouse, _kind, _write):
    shown = ["SHOW TABLES", "SHOW PARTITIONS t", "SHOW CREATE TABLE t", "SHOW PARTITIONS u"]
    shown += [f"DESCRIBE FORMATTED t PARTITION (p={p}) {k}" for p in (0, 1) for k in ("", "k")]
    shown += [f"SELECT * FROM {name} ORDER BY 1, 2, 3" for name in ("t", "u")]
    text = run(warehouse, ["--force", "-e", "; ".join(shown)]).stdout
    assert records_in(warehouse) == []
    # A Delta table's columns are shown from its log, and not as the catalog has them.
    with closing(sqlite3.connect(warehouse / ".skep/catalog.sqlite")) as catalog:
        ((record,),) = catalog.execute("SELECT hex(record) FROM tables WHERE name = 't'")
    unsettled = ("Time", "_time", "_by", "numF", "numR", "Size", "STATS", "skep.written", "/")
    lines = [line for line in text.splitlines() if not any(word in line for word in unsettled)]
    return lines, b"1:w," in bytes.fromhex(record)


def stop_at_each_step(tmp_path, case, mode, examine, catalog=embedded):
    kind_name, write, earlier = case
    kind = KINDS.get(kind_name, PLAIN)
    start = tmp_path / "start" / "warehouse"
    start.mkdir(parents=True)
    with catalog(start):
        succeed(start, setup(kind, earlier))

    @contextmanager
    def copy(name):
        warehouse = shutil.copytree(start, tmp_path / name / "warehouse")
        with catalog(warehouse):
            yield warehouse
        shutil.rmtree(warehouse)

    with copy("before") as untouched:
        before = examine(untouched, kind, write)
    with copy("after") as done:
        succeed(done, write)
        after = examine(done, kind, write)

    def stop_at(step):
        with copy(str(step)) as warehouse:
            return stop_in(warehouse, step)

    def stop_in(warehouse, step):
        result = run(warehouse, write, f"{mode}:{step}")
        errors = result.stderr.replace("fault injected\n", "")
        if mode in ("full", "once"):
            assert result.returncode == (1 if errors else 0), (step, errors)
            assert not errors or errors.startswith("FAILED"), (step, errors)
        if write is INGEST:
            succeed(warehouse, write)
        # The recovery can be stopped too.
        if mode == "kill" and [*records_in(warehouse), *warehouse.glob("*/.skep-commit")]:
            run(warehouse, CONTENTS, f"power:{1 + step % 5}")
        allowed = [after] if result.returncode == 0 or write is INGEST else [before, after]
        assert examine(warehouse, kind, write) in allowed, (step, errors)
        return errors != result.stderr

    width = os.cpu_count()
    with ThreadPoolExecutor(width) as pool:
        for first in itertools.count(1 + MODES.index(mode) % STRIDE, width * STRIDE):
            reached = list(pool.map(stop_at, range(first, first + width * STRIDE, STRIDE)))
            if not all(reached):
                break
    assert first + sum(reached) * STRIDE > 2
    return before, after


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", WRITES)
def test_a_stopped_write_is_all_or_nothing(tmp_path, name, mode):
    def examine(warehouse, kind, write):
        return succeed(warehouse, examination(kind, write))

    stop_at_each_step(tmp_path, WRITES[name], mode, examine)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", MOVES)
def test_a_stopped_move_is_all_or_nothing_and_is_cleared_up(tmp_path, name, mode):
    before, after = stop_at_each_step(tmp_path, MOVES[name], mode, rows_and_files)
    assert before != after


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_stopped_definition_is_all_or_nothing(tmp_path, name, mode):
    before, after = stop_at_each_step(tmp_path, DEFINITIONS[name], mode, definitions)
    assert before != after


def test_a_loss_of_power_takes_back_just_what_was_not_synced(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    for name in ("renamed", "removed", "written"):
        (folder / name).write_text("old")
    script = (
        "from os import *; write(f := open('synced', O_WRONLY | O_CREAT), b'new'); fsync(f);"
        "write(open('named', O_WRONLY | O_CREAT), b'new'); fsync(open('.', O_RDONLY));"
        "write(open('written', O_WRONLY), b'newer'); rename('renamed', 'other'); remove('removed');"
        "mkdir('made')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=stopping("power:99"), check=True)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "synced": "new",
        "named": "",
        "renamed": "old",
        "removed": "old",
        "written": "old",
    }
