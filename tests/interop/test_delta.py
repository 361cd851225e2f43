"""Skep, delta-rs and Spark read each other's Delta tables, and write to the same ones."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.interop import delta_peers

FEED = "'delta.enableChangeDataFeed'='true', 'delta.checkpointInterval'='5'"
PROPERTIES = {
    "copied": FEED,
    "marked": f"""{FEED}, 'delta.enableDeletionVectors'='true', 'delta.checkpointPolicy'='v2',
        'delta.enableInCommitTimestamps'='true', 'delta.checkpoint.writeStatsAsStruct'='true',
        'delta.checkpoint.writeStatsAsJson'='false'""",
    "mapped": "'delta.checkpointInterval'='5', 'delta.columnMapping.mode'='id'",
}
# Each makes one version. A stream's batch, which is not a statement, comes after them.
COMMITS = [
    "CREATE TABLE {t} PARTITIONED BY (p) STORED AS DELTA TBLPROPERTIES ({properties}) AS "
    "SELECT CAST(pos AS BIGINT) id, concat('s', pos) s, "
    "elt(pos % 4 + 1, 'a', 'b', '%2F +:é', NULL) p "
    "FROM (SELECT posexplode(split(space(39), ' '))) n",
    "INSERT INTO {t} VALUES (100, NULL, 'a'), (101, 'x', 'c')",
    "DELETE FROM {t} WHERE id % 5 = 0",
    "UPDATE {t} SET s = 'updated', p = 'c' WHERE id IN (1, 2, 3)",
    "MERGE INTO {t} t USING (SELECT explode(array(4, 6, 200)) id) n ON t.id = n.id "
    "WHEN MATCHED AND t.id = 4 THEN DELETE WHEN MATCHED THEN UPDATE SET s = 'merged' "
    "WHEN NOT MATCHED THEN INSERT VALUES (n.id, 'new', NULL)",
    "INSERT OVERWRITE TABLE {t} PARTITION (p='b') VALUES (300, 'over')",
    "OPTIMIZE {t}",
    "RESTORE {t} TO VERSION AS OF 3",
    "OPTIMIZE {t} WHERE p = 'c' ZORDER BY (id, s)",
    "TRUNCATE TABLE {t} PARTITION (p='b')",
    "ALTER TABLE {t} ADD CONSTRAINT positive CHECK (id >= 0)",
    "ALTER TABLE {t} ADD COLUMNS (extra INT)",
    "ALTER TABLE {t} SET TBLPROPERTIES ('team'='a')",
    "DELETE FROM {t} WHERE id = 7",
]
LAST = len(COMMITS)
CHANGE_COLUMNS = ["id", "s", "p", "_change_type", "_commit_version"]


def ordered(rows):
    return sorted(rows, key=repr)


class Skep:
    def __init__(self, warehouse):
        self.warehouse = warehouse

    def run(self, *arguments, stdin=None):
        command = [os.environ["SKEP"], *arguments, "-S", "--warehouse", self.warehouse]
        environment = {**os.environ, "TZ": "UTC"}
        return subprocess.check_output(command, input=stdin, text=True, env=environment)

    def __call__(self, *statements):
        output = self.run("--outputformat=jsonl", "-e", ";\n".join(statements))
        return ordered(list(json.loads(line).values()) for line in output.splitlines())

    def adopt(self, name, root):
        self(
            f"CREATE EXTERNAL TABLE {name} STORED AS DELTA LOCATION '{root}' "
            "TBLPROPERTIES ('skep.delta.write'='true')"
        )


@pytest.fixture(scope="module")
def skep(tmp_path_factory):
    return Skep(tmp_path_factory.mktemp("warehouse"))


@pytest.fixture(scope="module")
def spark():
    with delta_peers.start("spark") as peer:
        yield lambda text: ordered(peer("sql", text))


@pytest.fixture(scope="module")
def delta_rs():
    with delta_peers.start("delta-rs") as peer:
        yield peer


@pytest.fixture(scope="module", params=PROPERTIES)
def written(request, skep):
    """A table with every kind of commit. Also a copy with no checkpoint, and one with only that."""
    name = request.param
    skep(*(commit.format(t=name, properties=PROPERTIES[name]) for commit in COMMITS))
    skep.run(
        "ingest", "--table", name, "--format=json", "--writer-id=w", stdin='{"id":400,"p":"a"}\n'
    )
    skep(f"DELETE FROM {name} WHERE id = 11", f"VACUUM {name}")
    root = skep.warehouse / name
    ignore = shutil.ignore_patterns
    shutil.copytree(root, f"{root}-commits", ignore=ignore("*checkpoint*"))
    shutil.copytree(root, f"{root}-checkpoint", ignore=ignore("*0?.json", "*1[0-4].json"))
    return root


def test_delta_rs_reads_every_version(skep, delta_rs, written):
    for version in range(LAST + 2):
        expected = skep(f"SELECT * FROM {written.name} VERSION AS OF {version}")
        assert ordered(delta_rs("query", written, "SELECT * FROM t", version)) == expected, version
    for copy in ("commits", "checkpoint"):
        assert ordered(delta_rs("query", f"{written}-{copy}", "SELECT * FROM t")) == expected
    assert delta_rs("call", f"{written}-checkpoint", "transaction_version", {"app_id": "w"})


@pytest.mark.parametrize("written", ["copied"], indirect=True)
def test_delta_rs_reads_the_change_feed(skep, delta_rs, written):
    query = f"SELECT {', '.join(CHANGE_COLUMNS)} FROM table_changes('copied', 0)"
    assert ordered(delta_rs("changes", written, CHANGE_COLUMNS)) == skep(query)


def test_spark_reads_commits_checkpoints_and_changes(skep, spark, written):
    for copy in ("commits", "checkpoint"):
        query = f"SELECT * FROM delta.`{written}-{copy}` WHERE id > 1"
        assert spark(query) == skep(query)
    if written.name != "mapped":
        query = (
            f"SELECT {', '.join(CHANGE_COLUMNS)} FROM table_changes('delta.`{written}-commits`', 0)"
        )
        assert spark(query) == skep(query)


# By column: a value, and a test of it that all three engines take.
VALUES = {
    "b": ("true", "b"),
    "y": ("-1Y", "y = -1"),
    "f": ("CAST(1.1 AS FLOAT)", "f > 1.09 AND f < 1.11"),
    "d": ("1e-7", "d = 1e-7"),
    "m": ("CAST(1.5 AS DECIMAL(5,2))", "m = 1.5"),
    "w": ("CAST('-12345678901234567890' AS DECIMAL(30,2))", "w < -12345678901234567"),
    "s": ("concat(repeat('é', 40), '😀')", f"s = '{'é' * 40}😀'"),
    "dt": ("DATE '1500-03-01'", "dt = DATE '1500-03-01'"),
    "ntz": ("TIMESTAMP '1969-12-31 23:59:59.999999'", "ntz > '1969-12-31 23:59:59.999998'"),
    "tz": (
        "CAST('2020-01-01 00:00:00.000002' AS TIMESTAMP WITH LOCAL TIME ZONE)",
        "tz > '2020-01-01 00:00:00.000001'",
    ),
}
ALL_MATCH = " AND ".join(test for _, test in VALUES.values())


@pytest.fixture(scope="module")
def typed(skep):
    columns = ", ".join(f"{value} {name}" for name, (value, _) in VALUES.items())
    nested = "named_struct('a', array(1, NULL), 'm', map('k', named_struct('z', 2))) n"
    partitions = ", ".join(VALUES).replace(" s,", "")
    skep(
        f"CREATE TABLE as_data STORED AS DELTA AS SELECT {columns}, {nested}",
        f"CREATE TABLE as_keys PARTITIONED BY ({partitions}) STORED AS DELTA "
        "AS SELECT * FROM as_data",
    )
    return [skep.warehouse / "as_data", skep.warehouse / "as_keys"]


def test_delta_rs_finds_values_of_every_type(delta_rs, typed):
    for root in typed:
        rows = delta_rs("query", root, f"SELECT n FROM t WHERE {ALL_MATCH}")
        assert rows == [[{"a": [1, None], "m": [["k", {"z": 2}]]}]]


def test_spark_finds_values_of_every_type(spark, typed):
    for root in typed:
        rows = spark(f"SELECT n.a, n.m['k'].z FROM delta.`{root}` WHERE {ALL_MATCH}")
        assert rows == [[[1, None], 2]]


GENERATED = {
    "boolean": [
        "i > 0 AND NOT d <= 1.5 OR s IS NULL",
        "i BETWEEN -1 AND 3000000000",
        "s IN ('a ', 'é😀x', NULL)",
        "s LIKE '%_x'",
        "s < 'a '",
        "d <=> d",
        "m * 3 - i >= 0.25",
        "dt > '1582-10-04'",
        "tz >= '2020-03-01 00:00:00'",
        "(i < 0) IS NOT TRUE",
    ],
    "integer": ["year(dt)", "day(dt)", "hour(tz)", "quarter(ntz)", "length(s)", "i % 3", "-i + 1"],
    "long": ["CAST(i AS BIGINT) * 3000000000", "coalesce(i, 0L)"],
    "double": ["i / 3", "d * 0.1 + i"],
    "decimal(12,3)": ["m * 1.5"],
    "date": ["CAST(tz AS DATE)", "to_date(ntz)"],
    "string": [
        "concat(upper(s), '-', lower(s), CAST(i AS STRING))",
        "substring(s, 2, 1)",
        "substring(s, 0)",
        "trim(s)",
        "date_format(tz, 'yyyy-MM-dd-HH')",
        "date_format(dt, 'yyyy-MM')",
        "CASE WHEN i > 0 THEN 'plus' WHEN i < 0 THEN s END",
    ],
}
GIVEN = {
    "i": "integer",
    "d": "double",
    "m": "decimal(6,2)",
    "s": "string",
    "dt": "date",
    "ntz": "timestamp_ntz",
    "tz": "timestamp",
}


def test_generated_columns_have_sparks_values(skep, spark, tmp_path):
    expressions = [(kind, text) for kind, texts in GENERATED.items() for text in texts]
    fields = [(name, kind, {}) for name, kind in GIVEN.items()] + [
        (f"g{number}", kind, {"delta.generationExpression": text})
        for number, (kind, text) in enumerate(expressions)
    ]
    schema = [{"name": n, "type": t, "nullable": True, "metadata": m} for n, t, m in fields]
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["timestampNtz"]}
    protocol["writerFeatures"] = ["timestampNtz", "generatedColumns"]
    metadata = {
        "id": "g",
        "format": {"provider": "parquet", "options": {}},
        "partitionColumns": [],
        "configuration": {},
    }
    metadata["schemaString"] = json.dumps({"type": "struct", "fields": schema})
    (tmp_path / "_delta_log").mkdir()
    commit = tmp_path / "_delta_log" / f"{0:020}.json"
    commit.write_text(
        f"{json.dumps({'protocol': protocol})}\n{json.dumps({'metaData': metadata})}\n"
    )
    skep.adopt("generated", tmp_path)
    skep(
        "SET TIME ZONE 'Asia/Kolkata'",
        f"""INSERT INTO generated ({", ".join(GIVEN)}) VALUES
        (7, 'NaN', 0.05, 'é😀x', '1582-10-10', '2020-12-31 23:59:59.9', '2020-03-01 00:00:00'),
        (-8, -0.0D, -9999.99, ' İßΣ\\t ', '0001-01-01', '1500-04-01 00:00:00',
            '1969-12-31 23:59:59'),
        (0, 1.5, 1, 'a', '9999-12-31', '1970-01-01 00:00:00', '2020-02-29 23:59:59.999999'),
        (2147483647, 'Infinity', 0, '', '2020-02-29', '2020-01-01 00:00:00', '2021-01-01 02:00:00'),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL)""",
    )
    agreements = ", ".join(f"every(g{n} <=> ({text}))" for n, (_, text) in enumerate(expressions))
    spark("SET TIME ZONE 'Asia/Kolkata'")
    [[count, *agreed]] = spark(f"SELECT count(*), {agreements} FROM delta.`{tmp_path}`")
    spark("SET TIME ZONE 'UTC'")
    assert count == 5
    assert [text for (_, text), same in zip(expressions, agreed, strict=True) if not same] == []


def test_skep_and_spark_take_turns(skep, spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    spark(f"""CREATE TABLE {table} (id INT, s STRING, p STRING) USING DELTA
        PARTITIONED BY (p) TBLPROPERTIES (
        'delta.enableChangeDataFeed'='true', 'delta.enableDeletionVectors'='true',
        'delta.checkpointPolicy'='v2', 'delta.checkpointInterval'='3',
        'delta.columnMapping.mode'='name', 'delta.enableInCommitTimestamps'='true',
        'delta.enableTypeWidening'='true')""")
    spark(f"INSERT INTO {table} SELECT id, 'spark', id % 2 FROM range(20)")
    spark(f"DELETE FROM {table} WHERE id < 3")
    spark(f"ALTER TABLE {table} ALTER COLUMN id TYPE BIGINT")
    skep.adopt("turns", tmp_path)
    assert skep("SELECT count(*), sum(id) FROM turns") == [[17, 187]]
    skep("UPDATE turns SET s = 'skep' WHERE id = 5", "DELETE FROM turns WHERE id = 6")
    spark(f"""MERGE INTO {table} t USING (SELECT explode(array(5, 7, 99)) id) n ON t.id = n.id
        WHEN MATCHED THEN UPDATE SET s = concat(s, '!')
        WHEN NOT MATCHED THEN INSERT (id) VALUES (id)""")
    skep("OPTIMIZE turns")
    expected = [[4, "spark"], [5, "skep!"], [7, "spark!"], [99, None]]
    query = f"SELECT id, s FROM {table} WHERE id < 8 AND id > 3 OR id > 19"
    assert spark(query) == skep(query) == expected
    query = f"SELECT {', '.join(CHANGE_COLUMNS)} FROM table_changes('{table}', 4)"
    assert spark(query) == skep(query)


def test_skep_and_delta_rs_take_turns(skep, delta_rs, tmp_path):
    rows = {"id": [1, 2, 3, 4], "s": ["a", "b", None, "d"], "p": ["x y", "x y", "%", None]}
    options = {"partition_by": ["p"], "configuration": {"delta.enableChangeDataFeed": "true"}}
    delta_rs("write", tmp_path, rows, options)
    delta_rs("call", tmp_path, "delete", {"predicate": "id = 1"})
    delta_rs("call", tmp_path, "update", {"updates": {"s": "'u'"}, "predicate": "id = 3"})
    delta_rs("upsert", tmp_path, {"id": [2, 5], "s": ["m", "n"], "p": ["x y", "x y"]})
    delta_rs("call", tmp_path, "optimize.compact", {})
    delta_rs("call", tmp_path, "create_checkpoint", {})
    delta_rs("call", tmp_path, "alter.add_constraint", {"constraints": {"positive": "id > 0"}})
    skep.adopt("shared", tmp_path)
    skep("UPDATE shared SET s = 'skep' WHERE id IN (3, 5)")
    delta_rs("call", tmp_path, "delete", {"predicate": "id = 4"})
    expected = [[2, "m", "x y"], [3, "skep", "%"], [5, "skep", "x y"]]
    assert skep("SELECT * FROM shared") == expected
    assert ordered(delta_rs("query", tmp_path, "SELECT id, s, p FROM t")) == expected
    query = f"SELECT {', '.join(CHANGE_COLUMNS)} FROM table_changes('shared', 0)"
    assert ordered(delta_rs("changes", tmp_path, CHANGE_COLUMNS)) == skep(query)


def test_skep_and_delta_rs_write_at_once(skep, delta_rs):
    rounds = 40
    root = skep.warehouse / "raced"
    skep("CREATE TABLE raced STORED AS DELTA AS SELECT 0L id, 'counter' writer")

    def append_with_delta_rs():
        for n in range(1, rounds + 1):
            delta_rs("write", root, {"id": [n], "writer": ["delta-rs"]}, {"mode": "append"})

    appends = [f"INSERT INTO raced VALUES ({n}, 'skep')" for n in range(1, rounds + 1)]
    updates = ["UPDATE raced SET id = id + 1 WHERE writer = 'counter'"] * rounds
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(append_with_delta_rs), pool.submit(skep, *appends)]
        for job in [*jobs, pool.submit(skep, *updates)]:
            job.result()
    expected = [[n, writer] for n in range(1, rounds + 1) for writer in ("skep", "delta-rs")]
    expected = ordered([*expected, [rounds, "counter"]])
    assert skep("SELECT * FROM raced") == expected
    assert ordered(delta_rs("query", root, "SELECT * FROM t")) == expected
    engines = [row[-1].startswith("Skep") for row in sorted(skep("DESCRIBE HISTORY raced"))]
    assert len(engines) == 3 * rounds + 1
    turns = sum(one != other for one, other in pairwise(engines))
    assert turns > 2, "the writers did not overlap"
