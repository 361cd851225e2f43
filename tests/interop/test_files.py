"""A table that either of Skep and Hive writes must read the same in both."""

from pathlib import Path

import pytest

from tests.interop import expressions, skep
from tests.interop.hive import Hive

COLUMNS = ", ".join(
    [
        "id int",
        *expressions.COLUMNS,
        "bin binary",
        "nested array<struct<k:string,v:map<string,int>>>",
    ]
)
# ORC cannot hold a fraction of the last second before 1970, so Skep refuses to write one.
SOURCE = (
    "SELECT *, CAST(s AS BINARY), array(named_struct('k', t, 'v', m)) FROM samples "
    "WHERE ts IS NULL OR year(ts) <> 1969"
)
FORMATS = [
    "TEXTFILE",
    *(f"ORC TBLPROPERTIES ('orc.compress'='{codec}')" for codec in ("ZLIB", "SNAPPY", "ZSTD")),
    *(f"PARQUET TBLPROPERTIES ('parquet.compression'='{codec}')" for codec in ("SNAPPY", "GZIP")),
]


@pytest.mark.parametrize("writer", ["skep", "hive"])
@pytest.mark.parametrize("storage", FORMATS)
def test_written_table(
    oracle: Hive, samples: str, tmp_path: Path, storage: str, writer: str
) -> None:
    kind, _, properties = storage.partition(" ")
    create = [
        "DROP TABLE IF EXISTS written",
        f"CREATE EXTERNAL TABLE written ({COLUMNS}) STORED AS {kind} "
        f"LOCATION '{tmp_path / 'written'}' {properties}",
    ]

    def in_skep(*statements: str) -> list[str]:
        answers = skep.run(tmp_path / "warehouse", statements)
        assert [answer.error for answer in answers if answer.error] == []
        return sorted(answers[-1].rows)

    def in_hive(*statements: str) -> list[str]:
        return sorted([oracle.rows(statement) for statement in statements][-1])

    in_skep(samples, *create)
    in_hive(samples, *create)
    {"skep": in_skep, "hive": in_hive}[writer](f"INSERT INTO written {SOURCE}")
    # Hive tests its filters against the file's statistics too.
    for condition in [
        "true",
        "i = 65",
        "s >= 'h'",
        "d1 < 0",
        "dt = DATE '1900-03-01'",
        "ts > TIMESTAMP '2038-01-01 00:00:00'",
    ]:
        query = f"SELECT * FROM written WHERE {condition}"
        ours = in_skep(query)
        assert ours == in_hive(query), condition
        assert ours
    if writer == "skep":
        assert in_hive("SELECT * FROM written") == in_hive(SOURCE)
