"""A table that either of Skep and Hive writes must read the same in both.

A Hive job takes seconds, so the fixtures of many tables fill them all with one statement.
"""

import re

import pytest

from tests.interop import skep, typed_rows

SERDE = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.{}'".format
FORMATS = ["textfile", "sequencefile", "rcfile", "avro", "jsonfile", "orc", "parquet"]
STORAGES = {
    **{name: f"STORED AS {name}" for name in FORMATS},
    "text_rcfile": f"{SERDE('columnar.ColumnarSerDe')} STORED AS RCFILE",
    "lazy_binary": f"{SERDE('lazybinary.LazyBinarySerDe')} STORED AS SEQUENCEFILE",
    "multi_delimit": f"{SERDE('MultiDelimitSerDe')} WITH SERDEPROPERTIES ('field.delim'='<|>')",
    "open_csv": SERDE("OpenCSVSerde"),
}
# The columns that Hive cannot write to a storage, or cannot read back from its own files.
LACKS = {
    "avro": {"tz"},
    "jsonfile": {"tz", "un"},
    "multi_delimit": {"bn", "un"},
    "orc": {"tz"},
    "parquet": {"tz", "un"},
    "open_csv": set(typed_rows.COLUMNS) - {"id", "st"},
}
# The codec of text, SequenceFile and RCFile, then those of Avro, ORC and Parquet. Hadoop's own
# Zstandard codec needs a native library that its jars lack.
CODECS = [
    ("DefaultCodec", "deflate", "NONE", "UNCOMPRESSED"),
    ("GzipCodec", "xz", "ZLIB", "GZIP"),
    ("SnappyCodec", "snappy", "SNAPPY", "SNAPPY"),
    ("BZip2Codec", "bzip2", "ZSTD", "ZSTD"),
    ("Lz4Codec", "zstandard", "LZ4", "LZ4_RAW"),
]
WRITERS = ["skep", "hive"]
BUCKETS = 4


class Both:
    """The two programs, with the same external tables."""

    def __init__(self, oracle, folder):
        self.oracle, self.folder = oracle, folder

    def skep(self, *statements):
        answers = skep.run(self.folder / "warehouse", statements)
        assert [answer.error for answer in answers if answer.error] == []
        return [sorted(answer.rows) for answer in answers]

    def hive(self, *statements):
        return [sorted(self.oracle.rows(statement)) for statement in statements]

    def declare(self, tables):
        """`tables` gives the clauses before and after each one's LOCATION."""
        statements = [
            f"CREATE EXTERNAL TABLE {name} {before} LOCATION '{self.folder / name}' {after}"
            for name, (before, after) in tables.items()
        ]
        self.skep(*statements)
        self.hive(*statements)

    def run(self, program, *statements):
        return {"skep": self.skep, "hive": self.hive}[program](*statements)


@pytest.fixture(scope="module")
def both(oracle, tmp_path_factory):
    both = Both(oracle, tmp_path_factory.mktemp("files"))
    create = typed_rows.create_table(both.folder / "typed")
    both.skep(create)
    both.hive(create)
    return both


# Each finds one row, which ORC's and Parquet's statistics must not rule out.
CONDITIONS = {
    "bi = 128": "4",
    "st >= 'x'": "4",
    "ch = 'a'": "1",
    "d2 < 0": "1",
    "dt = DATE '0001-01-01'": "1",
    "ts > TIMESTAMP '2038-01-01 00:00:00'": "4",
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("storage", STORAGES)
def test_every_type(both, storage, writer):
    table = f"{writer}_{storage}"
    columns = [name for name in typed_rows.COLUMNS if name not in LACKS.get(storage, ())]
    source = f"SELECT {', '.join(columns)} FROM typed"
    both.declare({table: (f"({typed_rows.definitions(columns)}) {STORAGES[storage]}", "")})
    both.run(writer, "SET skep.avro.allow.truncation=true", f"INSERT INTO {table} {source}")
    [rows] = both.hive(source)
    if storage == "avro":
        rows = [re.sub(r"(:\d\d\.\d{3})\d{6}\t", r"\1\t", row) for row in rows]
        rows = [row.replace(":00.000\t", ":00\t") for row in rows]
    if storage == "open_csv":
        rows = sorted(row.replace("NULL", "") for row in rows)
    expected = {f"SELECT * FROM {table}": rows}
    if storage in ("orc", "parquet"):
        expected |= {f"SELECT id FROM {table} WHERE {c}": [key] for c, key in CONDITIONS.items()}
    assert (both.skep(*expected), both.hive(*expected)) == ([*expected.values()],) * 2


@pytest.fixture(scope="module")
def all_codecs(both):
    both.declare(
        {
            f"{writer}_packed_{name}": (f"(id INT, codec INT) STORED AS {name}", "")
            for writer in WRITERS
            for name in FORMATS
        }
    )
    keys = [
        "mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.",
        "avro.output.codec=",
        "orc.compress=",
        "parquet.compression=",
    ]
    for writer in WRITERS:
        statements = ["SET hive.exec.compress.output=true"]
        for number, codecs in enumerate(CODECS):
            statements += [f"SET {key}{codec}" for key, codec in zip(keys, codecs, strict=True)]
            branches = [
                f"INSERT INTO {writer}_packed_{name} SELECT id, {number}" for name in FORMATS
            ]
            statements.append(f"FROM typed {' '.join(branches)}")
        try:
            both.run(writer, *statements)
        finally:
            both.hive("SET hive.exec.compress.output=false", "SET orc.compress=ZLIB")
            both.hive("SET parquet.compression=UNCOMPRESSED")
    return both


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("storage", FORMATS)
def test_every_codec(all_codecs, storage, writer):
    expected = sorted(
        f"{key}\t{codec}" for key in [*"1234", "NULL"] for codec in range(len(CODECS))
    )
    query = f"SELECT * FROM {writer}_packed_{storage}"
    assert all_codecs.skep(query) == [expected]
    if storage == "rcfile":  # Hive finds no rows in a bzip2 RCFile, even one of its own.
        expected = [row for row in expected if CODECS[int(row[-1])][0] != "BZip2Codec"]
    assert all_codecs.hive(query) == [expected]


# Each format is bucketed by both hash versions, one on a number and one on a string.
BUCKETED = {
    f"{name}_v{version}": (name, version, "n" if (index + version) % 2 else "s")
    for index, name in enumerate(FORMATS)
    for version in (1, 2)
}
NUMBERS = range(-12, 12)


@pytest.fixture(scope="module")
def bucketed(both):
    (both.folder / "keys").mkdir()
    lines = [f"{n * 1001}\x01é{n}\x01{'a b' if n % 3 else 'c'}\n" for n in NUMBERS]
    (both.folder / "keys" / "rows").write_text("".join(lines), "utf-8")
    tables = {
        f"{writer}_{table}": (
            f"(n INT, s STRING) PARTITIONED BY (p STRING) CLUSTERED BY ({key}) "
            f"INTO {BUCKETS} BUCKETS STORED AS {name}",
            f"TBLPROPERTIES ('bucketing_version'='{version}')",
        )
        for writer in WRITERS
        for table, (name, version, key) in BUCKETED.items()
    }
    both.declare({"keys": ("(n INT, s STRING, p STRING)", ""), **tables})
    for writer, reader in zip(WRITERS, reversed(WRITERS), strict=True):
        branches = [f"INSERT INTO {writer}_{t} PARTITION (p) SELECT n, s, p" for t in BUCKETED]
        both.run(writer, f"FROM keys {' '.join(branches)}")
        both.run(reader, *(f"MSCK REPAIR TABLE {writer}_{table}" for table in BUCKETED))
    return both


@pytest.mark.parametrize("table", BUCKETED)
def test_rows_are_in_the_buckets_that_hive_chooses(bucketed, table):
    bucket = "regexp_extract(INPUT__FILE__NAME, '/p=([^/]*/[0-9]{6})_0', 1)"
    ours, theirs = bucketed.skep(*(f"SELECT *, {bucket} FROM {w}_{table}" for w in WRITERS))
    assert ours == theirs
    assert len({row.rpartition("/")[2] for row in ours}) == BUCKETS
    assert bucketed.hive(f"SELECT * FROM skep_{table}") == bucketed.hive("SELECT * FROM keys")


@pytest.mark.parametrize("version", [1, 2])
def test_bucket_pruning_finds_what_the_other_wrote(bucketed, version):
    # Hive refuses a union of tables of different versions.
    keys = {table: key for table, (_, own, key) in BUCKETED.items() if own == version}

    def query(writer):
        conditions = {"n": "n IN (-7007, 5005)", "s": "s IN ('é-7', 'é5')"}
        return " UNION ALL ".join(
            f"SELECT '{table}', n FROM {writer}_{table} WHERE {conditions[key]}"
            for table, key in keys.items()
        )

    expected = sorted(f"{table}\t{n}" for table in keys for n in (-7007, 5005))
    assert bucketed.skep(query("hive")) == [expected]
    _, plan, rows = bucketed.hive(
        "SET hive.tez.bucket.pruning=true", f"EXPLAIN EXTENDED {query('skep')}", query("skep")
    )
    assert sum("buckets included" in line for line in plan) == len(keys)
    assert rows == expected
