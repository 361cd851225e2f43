"""Files that Hive wrote must read the same in both programs after the table's columns change."""

from pathlib import Path

import pytest

from tests.interop import skep
from tests.interop.hive import Hive

# Hive cannot read a JSONFILE table after any change to its columns.
FORMATS = ["TEXTFILE", "SEQUENCEFILE", "RCFILE", "AVRO", "ORC", "PARQUET"]
NESTED = "s STRUCT<x:INT,y:INT>, l ARRAY<STRUCT<v:INT>>, m MAP<STRING,INT>"
COLUMNS = f"a INT, b INT, {NESTED}"
ROW = "1, 2, named_struct('x', 4, 'y', 5), array(named_struct('v', 6)), map('k', 7)"
CHANGES = {
    "add": "ADD COLUMNS (c INT)",
    "rename": "CHANGE b c INT",
    "reorder": "CHANGE b b INT FIRST",
    "widen": "CHANGE a a BIGINT",
    "to text": "CHANGE a a STRING",
    "drop the last": "REPLACE COLUMNS (a INT, b INT)",
    "add a field": "CHANGE s s STRUCT<x:INT,y:INT,z:INT>",
    "drop a field": "CHANGE s s STRUCT<x:INT>",
    "rename a field": "CHANGE s s STRUCT<x:INT,z:INT>",
    "reorder fields": "CHANGE s s STRUCT<y:INT,x:INT>",
    "retype a field": "CHANGE s s STRUCT<x:BIGINT,y:STRING>",
    "change elements": "CHANGE l l ARRAY<STRUCT<v:DOUBLE,w:INT>>",
    "retype values": "CHANGE m m MAP<STRING,BIGINT>",
}
# Binary cells do not say what type they have, so Hive reads their bytes as the new type.
MISREAD_BY_HIVE = {
    ("RCFILE", change, "CASCADE") for change in ("to text", "retype a field", "change elements")
}


@pytest.mark.parametrize("storage", FORMATS)
def test_changed_columns(oracle: Hive, tmp_path: Path, storage: str) -> None:
    folder = tmp_path / "rows"
    oracle.rows("DROP TABLE IF EXISTS old")
    oracle.rows(f"CREATE EXTERNAL TABLE old ({COLUMNS}) STORED AS {storage} LOCATION '{folder}'")
    oracle.rows(f"INSERT INTO old SELECT {ROW}")
    scripts = {
        (name, scope): [
            "DROP TABLE IF EXISTS changed",
            f"CREATE EXTERNAL TABLE changed ({COLUMNS}) PARTITIONED BY (p INT) STORED AS {storage}",
            f"ALTER TABLE changed ADD PARTITION (p=1) LOCATION '{folder}'",
            f"ALTER TABLE changed {change} {scope}",
            "SELECT * FROM changed",
        ]
        for name, change in CHANGES.items()
        for scope in ("RESTRICT", "CASCADE")
    }
    statements = [statement for script in scripts.values() for statement in script]
    answers = iter(skep.run(tmp_path / "warehouse", statements))
    differences, compared = {}, 0
    for case, script in scripts.items():
        *_, our_change, ours = [next(answers) for _ in script]
        *_, their_change, theirs = [oracle.run(statement) for statement in script]
        if their_change.error or theirs.error or (storage, *case) in MISREAD_BY_HIVE:
            continue
        compared += 1
        if our_change.error or ours.rows != theirs.rows:
            differences[case] = (our_change.error or ours.error or ours.rows, theirs.rows)
    assert differences == {}
    assert compared > len(scripts) / 3
