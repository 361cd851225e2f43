"""Skep and Hive take turns on one transactional table, and must agree on it after every step.

Each has its own catalog, so the other gets a copy of the folder, whose write ids it then adopts:
Skep when the table is declared, and Hive in MSCK REPAIR TABLE.
"""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.interop import hive, skep

ROWS = 12000
# Small stripes, and in Hive a split for each, so that it relies on hive.acid.key.index.
ORC = (
    "STORED AS ORC TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true', {})".format(
        "'orc.stripe.size'='2048', 'orc.compress.size'='1024', 'orc.row.index.stride'='1000', "
        "'orc.rows.between.memory.checks'='1000'"
    )
)
HIVE_SETTINGS = [
    "hive.exec.orc.split.strategy=ETL",
    "hive.fetch.task.conversion=none",
    "hive.compute.query.using.stats=false",
    "mapreduce.input.fileinputformat.split.minsize=1",
    "mapreduce.input.fileinputformat.split.maxsize=1",
]
NUMBERS = f"(SELECT posexplode(split(space({ROWS - 1}), ' ')) AS (i, e)) numbers"
SUMMARY = "SELECT count(*), sum(id), sum(crc32(concat(id, v, p))) FROM t"
IDENTITIES = (
    "SELECT count(*), sum(crc32(concat(id, v, p))), "
    "sum(crc32(concat(id, '-', ROW__ID.writeid, '-', ROW__ID.bucketid, '-', ROW__ID.rowid))) FROM t"
)


def insert(first):
    return f"INSERT INTO t SELECT i + {first}, md5(CAST(i AS STRING)), i % 2 FROM {NUMBERS}"


def changes(turn):
    source = f"(SELECT i * 5 + {turn} AS id FROM {NUMBERS}) s"
    return [
        f"UPDATE t SET v = concat(v, 'u') WHERE id % 7 = {turn}",
        f"DELETE FROM t WHERE id % 11 = {turn}",
        f"MERGE INTO t USING {source} ON t.id = s.id "
        "WHEN MATCHED AND s.id % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'merged' "
        "WHEN NOT MATCHED THEN INSERT VALUES (s.id, md5(CAST(s.id AS STRING)), s.id % 2)",
    ]


@pytest.fixture(scope="module")
def acid_hive(tmp_path_factory) -> Iterator[hive.Hive]:
    with hive.start(tmp_path_factory.mktemp("acid-hive"), transactional=True) as started:
        for setting in HIVE_SETTINGS:
            started.rows(f"SET {setting}")
        yield started


class Peers:
    """The table `t` in both, each over its own folder."""

    def __init__(self, oracle: hive.Hive, root: Path, definition: str) -> None:
        self._oracle, self._root = oracle, root
        self._definition = definition.replace("TBLPROPERTIES", "LOCATION '{}' TBLPROPERTIES")
        self._copies = 0
        self._folders: dict[str, Path] = {}

    def skep(self, *statements: str) -> list[str]:
        answers = skep.run(self._root / "warehouse", statements)
        assert [answer.error for answer in answers if answer.error] == []
        return answers[-1].rows

    def hive(self, *statements: str) -> list[str]:
        return [self._oracle.rows(statement) for statement in statements][-1]

    def declare(self, name: str, copy_of: str | None = None) -> None:
        self._copies += 1
        # Hive keeps its managed tables inside its warehouse.
        root = self._oracle.warehouse / self._root.name if name == "hive" else self._root
        folder = root / f"{name}{self._copies}"
        if copy_of:
            shutil.copytree(self._folders[copy_of], folder, ignore=shutil.ignore_patterns(".*.crc"))
        self._folders[name] = folder
        run: Callable[..., list[str]] = getattr(self, name)
        run("DROP TABLE IF EXISTS t", f"CREATE TABLE t {self._definition.format(folder)}")
        if copy_of:
            run("MSCK REPAIR TABLE t")

    def hand_over(self, writer: str, reader: str, query: str = IDENTITIES) -> None:
        self.declare(reader, copy_of=writer)
        assert self.hive(query) == self.skep(query)

    def names(self, name: str) -> set[str]:
        return {path.name for path in self._folders[name].rglob("*")}


UNPARTITIONED = f"(id INT, v STRING, p INT) {ORC}"
BUCKETED = f"(id INT, v STRING) PARTITIONED BY (p INT) CLUSTERED BY (id) INTO 2 BUCKETS {ORC}"
LAYOUTS = pytest.mark.parametrize("definition", [UNPARTITIONED, BUCKETED], ids=["flat", "bucketed"])


@LAYOUTS
def test_hive_reads_skep(acid_hive, tmp_path, definition):
    peers = Peers(acid_hive, tmp_path, definition)
    peers.declare("skep")
    peers.skep(insert(0).replace("INTO", "OVERWRITE TABLE"), insert(ROWS), *changes(1))
    peers.skep("BEGIN", insert(2 * ROWS), "DELETE FROM t", "ROLLBACK")
    peers.skep("BEGIN", insert(6 * ROWS), *changes(2), "COMMIT")
    plan = peers.skep("EXPLAIN ANALYZE SELECT max(v) FROM t")
    files, stripes = (int(part.split(",")[0].split()[-1]) for part in plan[-2].split(";")[:2])
    assert stripes > files
    peers.hand_over("skep", "hive")
    row_mode = "SET hive.vectorized.execution.enabled="
    assert peers.hive(f"{row_mode}false", IDENTITIES) == peers.skep(IDENTITIES)
    peers.hive(f"{row_mode}true")

    before = peers.skep(IDENTITIES)
    assert peers.skep("ALTER TABLE t COMPACT 'minor' AND WAIT", IDENTITIES) == before
    peers.hand_over("skep", "hive")
    assert peers.skep("ALTER TABLE t COMPACT 'major' AND WAIT", IDENTITIES) == before
    peers.skep(*changes(3))
    peers.hand_over("skep", "hive")

    # Hive's deletes find Skep's rows.
    delete = "DELETE FROM t WHERE id % 13 = 0"
    expected = peers.skep(delete, SUMMARY)
    assert peers.hive(delete, SUMMARY) == expected
    peers.skep("TRUNCATE TABLE t")
    peers.hand_over("skep", "hive")


@LAYOUTS
def test_skep_reads_hive(acid_hive, tmp_path, definition):
    peers = Peers(acid_hive, tmp_path, definition)
    peers.declare("hive")
    peers.hive(insert(0), *changes(1))
    failing = (
        f"INSERT INTO t SELECT i, CAST(assert_true(i < {ROWS - 1}) AS STRING), 0 FROM {NUMBERS}"
    )
    assert acid_hive.run(failing).error
    peers.hive("CLEAN")
    peers.hand_over("hive", "skep")

    partition = "PARTITION (p=0)" if definition == BUCKETED else ""
    peers.hive(f"ALTER TABLE t {partition} COMPACT 'minor'")
    assert any(name.startswith("delta_") and "_v" in name for name in peers.names("hive"))
    peers.hand_over("hive", "skep")
    # Hive would refuse the next compaction until this one has been cleaned.
    peers.declare("hive", copy_of="hive")
    peers.hive(f"ALTER TABLE t {partition} COMPACT 'major'", changes(2)[0])
    assert any(name.startswith("base_") for name in peers.names("hive"))
    peers.hand_over("hive", "skep")

    # Skep's deletes and compaction find Hive's rows.
    peers.skep(*changes(3), "ALTER TABLE t COMPACT 'minor' AND WAIT")
    peers.hand_over("skep", "hive")


def test_converted_and_loaded_files(acid_hive, tmp_path):
    peers = Peers(acid_hive, tmp_path, UNPARTITIONED)
    peers.declare("skep")
    folder, rows = tmp_path / "skep1", insert(0).removeprefix("INSERT INTO t")
    peers.skep(
        "DROP TABLE t",
        f"CREATE TABLE t (id INT, v STRING, p INT) STORED AS ORC LOCATION '{folder}'",
        insert(0),
        insert(ROWS),
        "ALTER TABLE t SET TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true')",
        f"INSERT OVERWRITE DIRECTORY '{tmp_path}/plain' STORED AS ORC {rows}",
        f"LOAD DATA INPATH '{tmp_path}/plain' INTO TABLE t",
        *changes(1)[:2],
    )
    peers.hand_over("skep", "hive")
    peers.skep("ALTER TABLE t COMPACT 'major' AND WAIT", *changes(2)[:2])
    peers.hand_over("skep", "hive")


def test_insert_only(acid_hive, tmp_path):
    properties = "'transactional'='true', 'transactional_properties'='insert_only'"
    definition = f"(id INT, v STRING, p INT) STORED AS PARQUET TBLPROPERTIES ({properties})"
    peers = Peers(acid_hive, tmp_path, definition)
    peers.declare("skep")
    peers.skep(insert(0), "TRUNCATE TABLE t", insert(1), insert(2))
    peers.skep("ALTER TABLE t COMPACT 'minor' AND WAIT", insert(3))
    peers.hand_over("skep", "hive", SUMMARY)
    peers.hive(insert(4), "ALTER TABLE t COMPACT 'major'", insert(5))
    peers.hand_over("hive", "skep", SUMMARY)
