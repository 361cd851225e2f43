"""Spark reads the ORC and Parquet files that Skep writes."""

import json
import os
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from scripts import cache
from tests.interop import skep, typed_rows

# Spark has no UNIONTYPE, nor a reader for ORC's instants.
COLUMNS = ", ".join(name for name in typed_rows.COLUMNS if name not in ("tz", "un"))
TABLES = [
    *(("orc", "orc.compress", codec) for codec in ("ZLIB", "SNAPPY", "ZSTD", "LZ4")),
    *(("parquet", "parquet.compression", codec) for codec in ("SNAPPY", "GZIP", "ZSTD", "LZ4_RAW")),
]
CONDITIONS = {"true": [1, 2, 3, 4, None], "d2 < 0 OR st >= 'x'": [1, 4]}


def parse(text):
    """Spark keeps microseconds."""
    rows = json.loads(re.sub(r"(:\d\d\.\d{6})\d{3}", r"\1", text), parse_float=Decimal)
    return {row["id"]: row for row in rows}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Skep's rows, and Spark's for each table and condition."""
    folder = tmp_path_factory.mktemp("spark")
    statements = [typed_rows.create_table(folder / "typed")]
    queries = {}
    for kind, key, codec in TABLES:
        path = folder / f"{kind}_{codec}"
        statements.append(
            f"CREATE TABLE {path.name} STORED AS {kind} LOCATION '{path}' "
            f"TBLPROPERTIES ('{key}'='{codec}') AS SELECT {COLUMNS} FROM typed"
        )
        for condition in CONDITIONS:
            queries[kind, codec, condition] = f"SELECT * FROM {kind}.`{path}` WHERE {condition}"
    assert [answer.error for answer in skep.run(folder / "w", statements) if answer.error] == []
    ours = [os.environ["SKEP"], "--warehouse", folder / "w", "-S", "--outputformat=jsonl"]
    lines = subprocess.check_output([*ours, "-e", f"SELECT {COLUMNS} FROM typed"], encoding="utf-8")
    python = cache.CACHE / "peers" / "bin" / "python"
    answers = subprocess.check_output(
        [python, Path(__file__).with_name("spark_rows.py"), *queries.values()],
        env={
            **os.environ,
            "JAVA_HOME": str(cache.CACHE / "java" / "lib" / "jvm"),
            "PYSPARK_PYTHON": str(python),
            "PYTHONUTF8": "1",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "TZ": "UTC",
        },
        encoding="utf-8",
    )
    theirs = map(parse, answers.splitlines()[-len(queries) :])
    return parse(f"[{','.join(lines.splitlines())}]"), dict(zip(queries, theirs, strict=True))


@pytest.mark.parametrize(("kind", "codec"), [(kind, codec) for kind, _, codec in TABLES])
def test_spark_reads_every_type(written, kind, codec):
    ours, theirs = written
    for condition, ids in CONDITIONS.items():
        assert theirs[kind, codec, condition] == {key: ours[key] for key in ids}, condition
