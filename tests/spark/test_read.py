import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal
from functools import reduce

import pyarrow as pa
import pytest
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as f

import skepdb.spark


def load(spark, **options):
    return spark.read.format("HiveAcid").options(**{"table": "t", **options}).load()


def rows(frame):
    return sorted(map(tuple, frame.collect()))


def test_a_partitioned_bucketed_table_with_deletes_and_an_open_write(
    session, skep, skep_warehouse, create, stored, settled
):
    create(
        "n BIGINT, s STRING", "PARTITIONED BY (p INT) CLUSTERED BY (n) INTO 2 BUCKETS STORED AS ORC"
    )
    skep.insert("t", pa.table({"n": range(9000), "s": ["old"] * 9000, "p": [0, 1, 2] * 3000}))
    skep.executescript("UPDATE t SET s = 'new' WHERE n % 5 = 0; DELETE FROM t WHERE n % 7 = 0")
    skepdb.spark.register(session)
    with skepdb.connect(skep_warehouse, autocommit=False) as other:
        other.sql("INSERT INTO t VALUES (-1, 'not committed', 0)")
        frame = load(session, table="default.t", warehouse=str(skep_warehouse), numPartitions=3)
        assert rows(frame) == stored()
        assert frame.select(f.spark_partition_id()).distinct().count() == 3
        small = load(session, warehouse=str(skep_warehouse))
        assert small.select(f.spark_partition_id()).distinct().count() == 1
        other.rollback()
    settled()


@pytest.mark.parametrize("kind", ["TEXTFILE", "SEQUENCEFILE", "RCFILE", "ORC", "PARQUET"])
def test_insert_only_tables_of_each_format(spark, skep, create, kind):
    create("n INT, s STRING", f"STORED AS {kind}", insert_only=True)
    skep.sql("INSERT INTO t VALUES (0, 'replaced')")
    writer = spark.sql("SELECT 1 n, 'a' s").write.format("HiveAcid").option("table", "t")
    writer.mode("overwrite").save()
    skep.sql("INSERT INTO t VALUES (2, NULL)")
    assert rows(load(spark)) == [(1, "a"), (2, None)]


def test_every_type_there_and_back(spark, skep, create):
    columns = (
        "b BOOLEAN, y TINYINT, h SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(30,2),"
        " s STRING, c CHAR(3), v VARCHAR(3), bytes BINARY, day DATE, ts TIMESTAMP,"
        " a ARRAY<TIMESTAMP>, mp MAP<STRING,INT>, st STRUCT<x:INT,y:ARRAY<STRING>>"
    )
    create(columns)
    create(columns, name="copy")
    time = datetime(9999, 12, 31, 1, 2, 3, 456789)
    given = [True, 1, 2, 3, 4, 0.5, 0.1, Decimal("1.25"), "é", "c  ", "v", b"\xff", date.min, time]
    given += [[time, None], {"k": None}, (1, ["z"])]
    skep.executemany(
        f"INSERT INTO t VALUES ({', '.join('?' * len(given))})", [given, [None] * len(given)]
    )
    frame = load(spark)
    assert frame.orderBy("i").collect() == [(None,) * len(given), (*given[:-1], Row(x=1, y=["z"]))]
    assert rows(frame.where("st.x = 1").select("st.y")) == [(["z"],)]
    frame.write.format("HiveAcid").option("table", "copy").mode("append").save()
    both = [skep.sql(f"SELECT * FROM {name} ORDER BY i").fetchall() for name in ("t", "copy")]
    assert both[0] == both[1]


def test_nanoseconds_are_cut_only_when_asked(spark, skep, create):
    create("ts TIMESTAMP")
    skep.sql("INSERT INTO t VALUES ('2024-01-01 00:00:00.000000001')")
    with pytest.raises(Exception, match=r"skep\.arrow\.allow\.truncation"):
        load(spark).collect()
    cut = load(spark, **{"skep.arrow.allow.truncation": True})
    assert cut.where("ts = TIMESTAMP_NTZ '2024-01-01 00:00:00'").count() == 1


CONDITIONS = [
    "n = 2",
    "NOT n <=> 2",
    "n NOT IN (1, 3)",
    "n IN (1, NULL) AND s IS NOT NULL",
    "s LIKE '%\\\\%%'",
    "contains(s, '\\\\')",
    "startswith(s, 'it\\'s')",
    "s >= 'é'",
    "x > 1",
    "x = 0",
    "x <= 0.1F",
    "m > 1.5",
    "c = 'a  '",
    "day < DATE '2024-01-01'",
    "ts >= TIMESTAMP_NTZ '2024-01-01 00:00:00.5'",
    "n = 1 OR n IS NULL",
]


def test_pushed_filters_keep_the_rows_that_spark_would(spark, skep, create):
    create(
        "id INT, n TINYINT, s STRING, x FLOAT, m DECIMAL(5,2), c CHAR(3), day DATE, ts TIMESTAMP"
    )
    skep.executemany(
        "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (1, 1, "100%", float("nan"), 1.5, "a", date.min, "2024-01-01 00:00:00.5"),
            (2, 2, "a\\b", -0.0, 1.51, "b", date.max, "2024-01-01 00:00:00.4"),
            (3, 3, "it's é", 0.1, None, None, None, None),
            (4, None, "é_", 2, 0, "", date(2024, 1, 1), datetime.max),
        ],
    )
    frame = load(spark)
    local = spark.createDataFrame(frame.collect(), frame.schema)

    def kept(source):
        parts = [source.where(c).select(f.lit(c), "id") for c in CONDITIONS]
        return rows(reduce(DataFrame.union, parts))

    expected = kept(local)
    assert {condition for condition, _ in expected} == set(CONDITIONS)
    assert kept(frame) == expected


def test_filters_and_columns_spare_files_and_stay_with_their_query(
    spark, skep, skep_warehouse, create
):
    create("n INT, odd STRING", "PARTITIONED BY (p STRING) STORED AS ORC")
    # Spark could not be given the second column.
    skep.sql("INSERT INTO t VALUES (1, ?, 'a'), (2, '', 'b'), (3, '', 'c')", ["\udcff"])
    frame = load(spark).drop("odd")
    assert rows(frame.where("p = 'a'")) == [(1, "a")]
    assert frame.count() == 3
    chosen = frame.where("p = 'b'")
    chosen.collect()
    assert "EqualTo(p,b)" in chosen._jdf.queryExecution().executedPlan().toString()
    assert rows(frame.where("p = 'b'").union(frame.where("n = 3"))) == [(2, "b"), (3, "c")]
    assert frame.where("p = 'none'").count() == 0
    next(skep_warehouse.rglob("p=c/*/bucket_*")).write_text("not ORC")
    assert frame.where("p < 'c'").count() == 2
    with pytest.raises(Exception, match="p=c"):
        frame.collect()


def test_a_query_keeps_its_snapshot_through_a_compaction(
    spark, skep, skep_warehouse, create, tmp_path, wait_for, settled
):
    create("n INT")
    for n in range(4):
        skep.sql("INSERT INTO t VALUES (?)", [n])
    started, go = tmp_path / "started", tmp_path / "go"

    def hold(batches):
        started.touch()
        while not go.exists():
            time.sleep(0.05)
        yield from batches

    frame = load(spark, numPartitions=4)
    query = frame.mapInArrow(hold, frame.schema).union(frame)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(rows, query)
        try:
            wait_for(lambda: started.exists() or running.done())
            skep.executescript("DELETE FROM t WHERE n > 0; ALTER TABLE t COMPACT 'major' AND WAIT")
        finally:
            go.touch()
        assert running.result() == sorted([(n,) for n in range(4)] * 2)
    assert rows(frame) == [(0,)]
    settled()


def test_mistakes_are_named(spark, create):
    create("n INT")
    for options, words in [
        ({"table": "missing"}, "Table not found"),
        ({"table": ""}, "needs the option table"),
        ({"table": "t; DROP TABLE t"}, "Expected the end"),
        ({"warehose": "x"}, "no option 'warehose'"),
        ({"numPartitions": 0}, "must be above 0"),
    ]:
        with pytest.raises(Exception, match=words):
            load(spark, **options).collect()
    with pytest.raises(Exception, match="is int, not string"):
        spark.read.format("HiveAcid").schema("n string").load(table="t").collect()
