"""Users' Java functions, on the jars of each release of Hive."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from scripts.cache import CACHE
from tests.interop import java_setup, skep

SKEP = Path(os.environ["SKEP"]).resolve()
UDF = "org.apache.hadoop.hive.ql.udf."
GENERIC = f"{UDF}generic.Generic"
TABLE = [
    "SET skep.threads=4",
    """CREATE TABLE t PARTITIONED BY (p) STORED AS ORC AS
    SELECT i, if(i % 11 = 0, NULL, hash(i) % 1000) AS n, i / 8 AS x, i % 700 AS k,
      CAST(i * 0.01 - 9 AS DECIMAL(12, 2)) AS m, date_add('1999-12-25', i) AS d,
      if(i % 13 = 0, NULL, concat(' Bee é', i, ',', i % 7)) AS s,
      concat('{"id":', i, ',"tag":"t', i % 3, '"}') AS doc,
      if(i % 17 = 0, NULL, array(i % 5, i % 3, NULL)) AS a, map('p', i, 'q', i % 2) AS kv,
      i % 4 AS p
    FROM (SELECT posexplode(split(space(9999), ' ')) AS (i, blank)) numbers""",
]
# A built-in, Hive's class for it, and queries in which {f} stands for either.
TWINS = {
    "UDF": [
        ("substr", f"{UDF}UDFSubstr", ["SELECT {f}(s, n % 9, 4) FROM t"]),
        ("hex", f"{UDF}UDFHex", ["SELECT {f}(n), {f}(s) FROM t"]),
        ("conv", f"{UDF}UDFConv", ["SELECT {f}(CAST(i AS STRING), 10, 2 + k % 30) FROM t"]),
        ("regexp_extract", f"{UDF}UDFRegExpExtract", ["SELECT {f}(s, '([0-9]+),', 1) FROM t"]),
        ("get_json_object", f"{UDF}UDFJson", ["SELECT {f}(doc, '$.tag') FROM t"]),
    ],
    "GenericUDF": [
        ("upper", f"{GENERIC}UDFUpper", ["SELECT {f}(s), {f}(CAST(s AS VARCHAR(9))) FROM t"]),
        ("round", f"{GENERIC}UDFRound", ["SELECT {f}(m, 1), {f}(x), {f}(n, -2) FROM t"]),
        ("date_add", f"{GENERIC}UDFDateAdd", ["SELECT {f}(d, n) FROM t"]),
        ("sort_array", f"{GENERIC}UDFSortArray", ["SELECT {f}(a) FROM t"]),
        ("map_keys", f"{GENERIC}UDFMapKeys", ["SELECT {f}(kv) FROM t"]),
        ("named_struct", f"{GENERIC}UDFNamedStruct", ["SELECT {f}('one', a, 'two', kv) FROM t"]),
    ],
    "GenericUDAFResolver": [
        (
            "sum",
            f"{GENERIC}UDAFSum",
            [
                "SELECT {f}(n), {f}(m), {f}(x), {f}(DISTINCT n) FROM t",
                "SELECT {f}(n) FROM t WHERE i < 0",
                "SELECT k, p, {f}(m) FROM t GROUP BY ROLLUP (k, p) HAVING {f}(m) > 400",
                "SELECT i, {f}(n) OVER (PARTITION BY k ORDER BY i ROWS 2 PRECEDING) FROM t",
                "SELECT i, {f}(n) OVER (PARTITION BY p), {f}(n) OVER () FROM t",
                "SELECT i, (SELECT {f}(n) FROM t u WHERE u.k = t.i) FROM t",
            ],
        ),
        (
            "count",
            f"{GENERIC}UDAFCount",
            [
                "SELECT i % 5000, {f}(*), {f}(s), {f}(DISTINCT n, p) FROM t GROUP BY i % 5000",
                "SELECT {f}(*), {f}(1) FROM t WHERE i < 0",
            ],
        ),
        ("avg", f"{GENERIC}UDAFAverage", ["SELECT k, {f}(m), {f}(n) FROM t GROUP BY k"]),
        ("max", f"{GENERIC}UDAFMax", ["SELECT k, {f}(s), {f}(d) FROM t GROUP BY k"]),
        (
            "collect_set",
            f"{GENERIC}UDAFCollectSet",
            ["SELECT k, sort_array({f}(n)) FROM t GROUP BY k"],
        ),
        ("percentile", f"{UDF}UDAFPercentile", ["SELECT p, {f}(i, 0.25) FROM t GROUP BY p"]),
    ],
    "GenericUDTF": [
        (
            "explode",
            f"{GENERIC}UDTFExplode",
            [
                "SELECT {f}(a) FROM t",
                "SELECT {f}(kv) AS (k, v) FROM t WHERE p = 1",
                "SELECT {f}(collect_set(p)) FROM t GROUP BY k",
                "SELECT i, e FROM t LATERAL VIEW OUTER {f}(a) v AS e",
            ],
        ),
        ("posexplode", f"{GENERIC}UDTFPosExplode", ["SELECT {f}(split(s, ',')) FROM t"]),
        (
            "json_tuple",
            f"{GENERIC}UDTFJSONTuple",
            ["SELECT i, j.* FROM t LATERAL VIEW {f}(doc, 'id', 'tag', 'no') j AS x, y, z"],
        ),
        ("stack", f"{GENERIC}UDTFStack", ["SELECT {f}(2, i, s, n, doc) FROM t"]),
        (
            "inline",
            f"{GENERIC}UDTFInline",
            ["SELECT {f}(array(struct(a, s), struct(a, doc))) FROM t"],
        ),
    ],
}


@pytest.mark.parametrize("release", java_setup.RELEASES)
def test_hives_own_classes_agree_with_the_built_ins(tmp_path, release):
    twins = [twin for kind in TWINS.values() for twin in kind]
    start = TABLE + [f"CREATE TEMPORARY FUNCTION java_{f} AS '{name}'" for f, name, _ in twins]
    queries = [(f, query) for f, _, forms in twins for query in forms]
    pairs = [query.format(f=prefix + f) for f, query in queries for prefix in ("", "java_")]
    answers = skep.run(tmp_path, start + pairs, java_setup.environment(release))
    assert [(s, a.error) for s, a in zip(start + pairs, answers, strict=True) if a.error] == []
    rows = [sorted(answer.rows) for answer in answers[len(start) :]]
    assert all(rows)
    assert [pairs[at] for at in range(0, len(pairs), 2) if rows[at] != rows[at + 1]] == []


@pytest.mark.parametrize("release", java_setup.RELEASES)
def test_sql_files(udf_jar, release):
    environment = java_setup.environment(release) | {"SKEP_TEST_JAR": str(udf_jar)}
    command = [SKEP.with_name("sql_test"), java_setup.HERE / "java_sql"]
    subprocess.run(command, env=environment, check=True)
    # Java code stays with the coordinator, and must see the same rows when tasks feed it.
    staged = "hive.execution.engine=spark skep.spark.master=in-process skep.cluster.small.size=0"
    subprocess.run(command, env=environment | {"SKEP_TEST_SETTINGS": staged}, check=True)


@pytest.mark.parametrize(
    ("release", "answer"), [("2.3", "Hive 3.1 or later"), ("4.1", "Asia/Tokyo")]
)
def test_an_instant_needs_hive_3(tmp_path, udf_jar, release, answer):
    instant = "TIMESTAMPLOCALTZ '1960-01-01 00:00:00.5 UTC'"
    statements = [
        "SET TIME ZONE 'Asia/Tokyo'",
        f"CREATE TEMPORARY FUNCTION same AS 'com.example.Generic$Same' USING JAR '{udf_jar}'",
        f"SELECT same({instant}) WHERE same({instant}) = {instant}",
    ]
    last = skep.run(tmp_path, statements, java_setup.environment(release))[-1]
    assert answer in (last.error or last.rows[0])


def start(warehouse, jar, function, statements, *options, **variables):
    create = f"CREATE TEMPORARY FUNCTION f AS 'com.example.Simple${function}' USING JAR '{jar}'"
    command = [SKEP, "--warehouse", warehouse, "-S", "--outputformat=hive", *options]
    return subprocess.Popen(
        [*command, "-e", f"{create}; {statements}"],
        env=java_setup.environment("4.1") | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_what_java_prints_stays_out_of_the_result(tmp_path, udf_jar):
    # The deepest expression needs more of the first thread's stack than Java leaves by default.
    deep = "abs(" * 395 + "f(1)" + ")" * 395
    process = start(tmp_path, udf_jar, "Moody", f"SELECT f(7); SELECT {deep}")
    assert process.communicate(timeout=60) == ("7\n1\n", "lucky\n")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_a_signal_stops_a_slow_function(tmp_path, udf_jar, number, status):
    query = "SELECT max(f(100)) FROM (SELECT explode(split(space(5000), ' '))) s"
    with start(tmp_path, udf_jar, "Sleep", query) as process:
        assert process.stderr.readline() == "sleeping\n"
        sent = time.monotonic()
        process.send_signal(number)
        assert process.wait(timeout=60) == status
        assert time.monotonic() - sent < 5


def test_the_session_outlives_a_full_heap(tmp_path, udf_jar):
    options = ["--force", "--hiveconf", "skep.jvm.options=-Xmx96m"]
    statements = "SELECT f(col) FROM (SELECT explode(array('heap'))) s;"
    statements += "SELECT reflect('java.lang.Math', 'abs', -1)"
    out, errors = start(tmp_path, udf_jar, "Greedy", statements, *options).communicate(timeout=60)
    assert out == "1\n"
    assert "-Xmx in skep.jvm.options" in errors


@pytest.mark.parametrize("option", ["-Xmx1k", "-XX:+NoSuchOption"])
def test_a_bad_option_fails_only_the_statement(tmp_path, udf_jar, option):
    options = ["--force", "--hiveconf", f"skep.jvm.options={option}"]
    out, errors = start(tmp_path, udf_jar, "Twice", "SELECT 5", *options).communicate(timeout=60)
    assert out == "5\n"
    assert "Java did not start" in errors


def test_the_class_path_can_be_mended_in_the_session(tmp_path):
    environment = java_setup.environment("4.1")
    jars = environment.pop("HADOOP_CLASSPATH")
    call = "SELECT reflect('java.lang.Math', 'abs', -1)"
    statements = [
        call,
        "SELECT * FROM orc.`hdfs://127.0.0.1:1/t`",
        f"SET skep.jvm.classpath={jars}",
    ]
    no_hive, no_hadoop, _, mended = skep.run(tmp_path, [*statements, call], environment)
    assert "Set HIVE_HOME" in no_hive.error
    assert "Set HADOOP_HOME" in no_hadoop.error
    assert mended.rows == ["1"]


def test_under_a_server(udf_jar):
    file = java_setup.HERE / "served_functions.py"
    command = [CACHE / "clients/bin/python", "-m", "pytest", "-q", "--noconftest", file]
    subprocess.run(command, env=os.environ | {"SKEP_TEST_JAR": str(udf_jar)}, check=True)
