"""Plans that are cut into stages give the answers of one machine. The tasks run without Spark, but
get their plans, files and rows as the same bytes. SKEP_SEED picks other generated queries."""

import os
import re

import pytest

from tests.interop import expressions, queries

STAGED = (
    "SET hive.execution.engine=spark; SET skep.spark.master=in-process; "
    "SET skep.cluster.small.size=0;"
)
MODES = {
    "shuffled": f"{STAGED} SET skep.cluster.broadcast.size=0;",
    "broadcast": STAGED,
    "mixed": f"{STAGED} SET skep.cluster.broadcast.size=500; SET skep.cluster.tasks=5;",
}
MARK = "-- next --"
BIG = "9" * 38
NUMBERS = "(SELECT posexplode(split(space(599), ' ')) AS (i, x)) numbers"
TABLES = f"""
CREATE TABLE facts (
  i INT, k INT, f DOUBLE, ch CHAR(5), money DECIMAL(9,2), wide DECIMAL(38,0), stamp TIMESTAMP,
  pair STRUCT<a:INT,b:STRING>, list ARRAY<INT>) PARTITIONED BY (p INT) STORED AS ORC;
INSERT INTO facts SELECT
  i, nullif(i % 17, 3), array(0D, -0D, CAST('NaN' AS DOUBLE), -CAST('NaN' AS DOUBLE), 1.5D)[i % 6],
  array('a', 'a  ', 'b', '')[i % 5], i / 7, if(i % 6 < 3, {BIG}BD, -{BIG}BD),
  CAST(concat(lpad(1 + i % 4 * 3000, 4, '0'), '-01-01 00:00:00.00000000', i % 3) AS TIMESTAMP),
  named_struct('a', nullif(i % 3, 0), 'b', 'x'), array(i % 2, NULL), i % 6 FROM {NUMBERS};
CREATE TABLE nothing (i INT, k INT);
CREATE TABLE by4 (k INT, i INT) CLUSTERED BY (k) INTO 4 BUCKETS STORED AS ORC;
CREATE TABLE by8 (k INT, i INT) CLUSTERED BY (k) INTO 8 BUCKETS STORED AS ORC;
CREATE TABLE by6 (k INT, i INT) CLUSTERED BY (k) INTO 6 BUCKETS STORED AS ORC;
INSERT INTO by4 SELECT k, i FROM facts WHERE i < 100;
INSERT INTO by8 SELECT k + 2, i FROM facts WHERE i < 50;
INSERT INTO by6 SELECT k + 1, i FROM facts WHERE i < 40;
"""
SESSION = """
SET TIME ZONE 'Asia/Kolkata';
SET hive.strict.timestamp.conversion=false;
CREATE TEMPORARY MACRO twice(x INT) 2 * x;
CREATE TEMPORARY TABLE own AS SELECT k, count(*) n FROM facts WHERE i < 9 GROUP BY k;
"""
KEYS = ["k", "f", "ch", "money", "wide", "stamp", "pair", "list", "p"]
QUERIES = [
    *(f"SELECT count(*), sum(i) FROM facts GROUP BY {key}" for key in KEYS),
    *(f"SELECT count(DISTINCT {key}) FROM facts" for key in KEYS),
    *(f"SELECT count(*), sum(a.i) FROM facts a JOIN facts b ON a.{k} = b.{k}" for k in KEYS),
    *(f"SELECT count(*), sum(b.i) FROM facts a FULL JOIN facts b ON a.{k} <=> b.{k}" for k in KEYS),
    *(f"SELECT i, rank() OVER (PARTITION BY {key} ORDER BY i) FROM facts" for key in KEYS),
    "SELECT count(*) FROM facts a JOIN facts b ON a.ch = CAST(b.ch AS STRING) AND a.k = b.money",
    # Each task's sum is beyond 128 bits, though the total is not.
    "SELECT sum(wide), avg(wide), sum(abs(wide)), avg(money), sum(money * money) FROM facts",
    "SELECT k, round(variance(i), 6), round(stddev_samp(money), 6), round(corr(i, p), 6) "
    "FROM facts GROUP BY k",
    "SELECT p, round(var_samp(i), 6), min(pair), max(pair), max(stamp) FROM facts GROUP BY p",
    "SELECT count(DISTINCT k), count(DISTINCT ch, p), avg(DISTINCT money), sum(i) FROM facts",
    "SELECT ch, avg(DISTINCT k), sort_array(collect_set(p)), count(f) FROM facts GROUP BY ch",
    "SELECT ch, percentile(i, 0.5), size(collect_list(k)) FROM facts GROUP BY ch WITH ROLLUP",
    "SELECT count(*), count(DISTINCT k), sum(wide), variance(i), max(ch) FROM facts "
    "WHERE i = -k - 1",
    "SELECT p, count(*), GROUPING__ID FROM facts WHERE i = -k - 1 GROUP BY p WITH CUBE",
    "SELECT count(*), count(n.i) FROM facts f LEFT JOIN nothing n ON f.k = n.k",
    "SELECT count(*) FROM facts WHERE k NOT IN (SELECT k FROM facts WHERE p = 3)",
    "SELECT count(*) FROM facts WHERE k NOT IN (SELECT k FROM nothing)",
    "SELECT count(*) FROM facts a, by4 b",
    "SELECT i FROM facts ORDER BY k DESC NULLS FIRST, i LIMIT 7, 5",
    "SELECT collect_list(i) FROM (SELECT i FROM facts ORDER BY i DESC) sorted",
    "SELECT i, i + 1 FROM facts WHERE k = 5 LIMIT 3",
    "SELECT i, row_number() OVER (PARTITION BY k ORDER BY i), sum(i) OVER (PARTITION BY p, ch), "
    "count(*) OVER (), max(i) OVER (PARTITION BY k, p) FROM facts",
    "SELECT i, (SELECT count(*) FROM by4 b WHERE b.k = f.k), "
    "(SELECT max(i) FROM by8 b WHERE b.i = f.p) FROM facts f",
    "SELECT sum(i + (SELECT count(*) FROM by4)) FROM facts GROUP BY p",
    "SELECT i FROM facts f WHERE EXISTS (SELECT 1 FROM by4 b WHERE b.k = f.k AND b.i > f.i) "
    "OR EXISTS (SELECT 1 FROM by8 b WHERE b.i = f.p AND b.k = 6)",
    "SELECT i FROM by4 f WHERE i > (SELECT avg(i) FROM facts b WHERE b.k < f.k)",
    "SELECT k, count(*) FROM (SELECT k FROM facts UNION ALL SELECT 99 "
    "UNION ALL SELECT k FROM own) u GROUP BY k",
    *(
        f"SELECT a.k, b.k, c.k, count(*) FROM by8 a {join} by4 b ON a.k = b.k "
        f"{join} by6 c ON b.k = c.k GROUP BY a.k, b.k, c.k"
        for join in ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
    ),
    "SELECT b.k, count(*) FROM by8 a LEFT JOIN by4 b ON a.k = b.k AND b.i < 9 GROUP BY b.k",
    "SELECT sum(i) FROM by8 TABLESAMPLE (BUCKET 2 OUT OF 4)",
    # What belongs to the session or the statement.
    "SELECT twice(f.k), sum(n) FROM facts f JOIN own ON f.k = own.k GROUP BY twice(f.k)",
    "SELECT from_unixtime(i), CAST(stamp AS BIGINT) FROM facts WHERE i < 9",
    "SELECT count(DISTINCT concat(current_timestamp, unix_timestamp(), i DIV 1000)) FROM facts",
    "SELECT count(DISTINCT uuid()), count(DISTINCT rand()) FROM facts",
    "SELECT i, rand(7) FROM facts WHERE p = 2",
    "WITH r AS (SELECT i, rand() x FROM facts) SELECT count(*) FROM r a JOIN r b ON a.x = b.x",
    "SELECT count(DISTINCT x) FROM facts, (SELECT uuid() x) once",
    "SELECT count(DISTINCT x) FROM (SELECT i, (SELECT max(rand()) FROM by4) x FROM facts) t",
    "SELECT count(*) FROM (SELECT TRANSFORM (i, k) USING 'cat' AS (i, k) FROM facts) t "
    "JOIN facts f ON t.i = CAST(f.i AS STRING)",
]
KINDS = {
    "plain": "STORED AS TEXTFILE",
    "insert_only": "STORED AS PARQUET TBLPROPERTIES ('transactional'='true', "
    "'transactional_properties'='insert_only')",
    "sorted": "CLUSTERED BY (k) SORTED BY (i DESC) INTO 5 BUCKETS STORED AS ORC",
    "acid": "STORED AS ORC TBLPROPERTIES ('transactional'='true')",
    "acid_buckets": "CLUSTERED BY (k) INTO 5 BUCKETS STORED AS ORC "
    "TBLPROPERTIES ('transactional'='true')",
    "delta": "STORED AS DELTA",
    "delta_vectors": "STORED AS DELTA TBLPROPERTIES ('delta.enableDeletionVectors'='true')",
}
MERGE = (
    "MERGE INTO {t} t USING (SELECT {i} i, k, p FROM facts WHERE i > 200) s ON t.i = s.i "
    "WHEN MATCHED AND s.k = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET s = 'merged' "
    "WHEN NOT MATCHED THEN INSERT VALUES (s.i, s.k, 'new', s.p)"
)


def answers(skep, settings, statements):
    """Each statement's sorted rows, or its error's code."""
    script = "".join(f"{statement};\nSELECT '{MARK}';\n" for statement in statements)
    result = skep("-S", "--force", stdin=settings + script)
    errors = re.findall(r"FAILED: \[Error \d+\]", result.stderr)
    return [sorted(rows.splitlines()) for rows in result.stdout.split(MARK)[:-1]], errors


def assert_same(skep, session, statements):
    expected, errors = answers(skep, session, statements)
    assert (len(expected), errors) == (len(statements), [])
    for mode, settings in MODES.items():
        actual, errors = answers(skep, settings + session, statements)
        for statement, rows, wanted in zip(statements, actual, expected, strict=True):
            assert rows == wanted, f"{mode}: {statement}"
        assert errors == []


def stages(skep, settings, statement):
    lines = skep.rows("-e", f"{settings} EXPLAIN {statement}").splitlines()
    return [line.partition(": ")[2] for line in lines if line.startswith("Stage")]


@pytest.fixture
def tables(skep):
    skep.rows(stdin=TABLES)


def test_generated_queries(skep, tmp_path):
    (tmp_path / "samples").mkdir()
    lines = expressions.table_text().splitlines(keepends=True)
    for file in range(5):
        (tmp_path / "samples" / str(file)).write_text("".join(lines[file::5]), encoding="utf-8")
    skep.rows("-e", expressions.create_table(tmp_path / "samples"))
    assert_same(skep, "", queries.generate(int(os.environ.get("SKEP_SEED", "1")), 162))


@pytest.mark.usefixtures("tables")
def test_awkward_keys_totals_and_session_state(skep):
    assert_same(skep, SESSION, QUERIES)


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize("kind", KINDS)
def test_writes(skep, tmp_path, kind):
    steps = [
        f"CREATE TABLE {{t}} (i INT, k INT, s STRING) PARTITIONED BY (p INT) {KINDS[kind]}",
        "INSERT INTO {t} SELECT i, k, 'first', i % 4 FROM facts WHERE i < 400",
        "INSERT OVERWRITE TABLE {t} PARTITION (p = 1) SELECT max(i), k, 'top' FROM facts "
        "GROUP BY k",
        "INSERT OVERWRITE TABLE {t} PARTITION (p = 2) SELECT i, k, 'none' FROM facts "
        "WHERE i = -k - 1",
        "CREATE TABLE {t}_copy STORED AS ORC AS SELECT i + 1 i, s FROM {t}",
    ]
    if kind.startswith(("acid", "delta")):
        steps += [
            "UPDATE {t} SET s = 'updated' WHERE i IN (SELECT i FROM by4)",
            MERGE.replace("{i}", "i"),
            "DELETE FROM {t} WHERE k = 2",
        ]
    if kind.startswith("acid"):
        steps += ["ALTER TABLE {t} COMPACT 'minor' AND WAIT", "DELETE FROM {t} WHERE k = 4"]
        steps += ["ALTER TABLE {t} COMPACT 'major' AND WAIT"]
    checks = ["SELECT * FROM {t}", "SELECT * FROM {t}_copy", "SELECT i FROM {t} WHERE k = 7"]
    results = []
    for name, settings in {"alone": "", **MODES}.items():
        assert answers(skep, settings, [step.format(t=name) for step in steps])[1] == []
        results.append(answers(skep, "", [check.format(t=name) for check in checks]))
    assert all(result == results[0] for result in results)
    assert len(results[0][0][0]) > 200
    assert list(tmp_path.rglob(".skep-staging-*")) == []
    if kind.startswith(("acid", "delta")):
        twice = MERGE.format(t="shuffled", i="i DIV 2")
        assert answers(skep, MODES["shuffled"], [twice])[1] == ["FAILED: [Error 50015]"]


@pytest.mark.usefixtures("tables")
def test_tasks_write_the_files(skep):
    files = "SELECT count(DISTINCT INPUT__FILE__NAME) FROM"
    skep.rows("-e", f"{STAGED} CREATE TABLE copy AS SELECT i FROM facts")
    assert skep.rows("-e", f"{files} copy") == "3\n"
    skep.rows("-e", f"{STAGED} INSERT OVERWRITE TABLE by8 SELECT i, k FROM facts")
    assert skep.rows("-e", f"{files} by8") == "8\n"


@pytest.mark.usefixtures("tables")
def test_explain_shows_the_stages(skep):
    last = "on the coordinator"
    join = "SELECT count(*) FROM {} a JOIN {} b ON a.k = b.k"
    shuffled = MODES["shuffled"]
    assert stages(skep, shuffled, join.format("by4", "by8")) == ["3 tasks, gathered", last]
    assert stages(skep, shuffled, join.format("facts", "by8")) == [
        *2 * ["3 tasks, shuffled by k"],
        "3 tasks, gathered",
        last,
    ]
    small = join.format("facts", "(SELECT max(k) k FROM by8)")
    assert "Scan stage 1: broadcast" in skep.rows("-e", f"{STAGED} EXPLAIN {small}")
    assert stages(skep, shuffled, "INSERT INTO by4 SELECT k, i FROM facts") == [
        "3 tasks, shuffled by the bucket of k",
        "3 tasks, writing files",
    ]
    assert stages(skep, f"{STAGED} RESET skep.cluster.small.size;", small) == []


@pytest.mark.usefixtures("tables")
def test_a_script_that_asks_for_spark_runs_without_one(skep):
    hive_on_spark = "SET spark.master=yarn; SET skep.cluster.small.size=0;"
    for engine in ("spark", "mr", "tez"):
        result = skep(
            "-e", f"{hive_on_spark} SET hive.execution.engine={engine}; SELECT sum(i) FROM facts"
        )
        assert (result.returncode, result.stdout) == (0, "179700\n")
        assert ("skep.spark.master names no Spark cluster" in result.stderr) == (engine == "spark")


@pytest.mark.usefixtures("tables")
@pytest.mark.parametrize("python", ["false", "./no-such-python"])
def test_a_driver_that_cannot_start_is_named(skep, python):
    settings = f"SET skep.spark.master=local; SET skep.spark.pyspark.python={python};"
    result = skep("-S", "-e", f"{STAGED} {settings} SELECT sum(i) FROM facts")
    assert result.returncode == 1
    assert re.match(rf"FAILED: \[Error 50019\].*{python}.*skep.spark.pyspark.python", result.stderr)
