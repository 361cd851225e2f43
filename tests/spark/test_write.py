import contextlib
import time
from datetime import datetime

import pyarrow as pa
import pytest
from pyspark import TaskContext

import skepdb
from skepdb import _native
from skepdb.spark import HiveAcidTable

ADD_NEW = "WHEN NOT MATCHED THEN INSERT *"
PARTITIONED = "PARTITIONED BY (p STRING) STORED AS ORC"


def save(frame, mode="append", **options):
    frame.write.format("HiveAcid").options(table="t", **options).mode(mode).save()


@pytest.mark.parametrize("layout", ["", "CLUSTERED BY (id) INTO 3 BUCKETS"])
def test_an_append_is_one_transaction_despite_retries(spark, create, stored, settled, layout):
    create("note STRING DEFAULT 'none', id INT", f"{layout} STORED AS ORC")

    def fail_once(batches):
        yield from batches
        if TaskContext.get().attemptNumber() == 0:
            raise RuntimeError("the first attempt fails after its rows")

    save(spark.range(0, 50_000, numPartitions=3).mapInArrow(fail_once, "id long"))
    assert stored() == [("none", n) for n in range(50_000)]
    assert set(stored("row__id.writeid")) == {(1,)}
    settled()


def test_a_speculative_attempt_adds_no_rows(spark, create, stored, settled, tmp_path):
    if spark.sparkContext.master.startswith("local"):
        pytest.skip("Spark speculates only on another host")
    create("id BIGINT")
    rival = tmp_path / "rival"

    def race(batches):
        yield from batches
        task = TaskContext.get()
        if task.partitionId() == 0 and task.attemptNumber() > 0:
            rival.touch()
        while task.partitionId() == 0 and not rival.exists():
            time.sleep(0.01)

    save(spark.range(0, 40_000, numPartitions=4).mapInArrow(race, "id long"))
    assert rival.exists()
    assert stored() == [(n,) for n in range(40_000)]
    settled()


def test_of_two_finished_attempts_only_the_chosen_one_counts(skep, create, stored, settled):
    """As under speculation, in which the loser may also finish after the commit."""
    create("n BIGINT", PARTITIONED)
    given = pa.table({"n": [1], "p": ["a"]})
    mode = _native.WriteMode.APPEND
    write = _native.TaskedWrite(skep._native, "t", given.schema.__arrow_c_schema__(), mode, "", 0)
    order = write.order()

    def attempt(task, n, p):
        return _native.stage(order, task, pa.table({"n": [n], "p": [p]}).__arrow_c_stream__())

    attempt(0, -1, "a")
    reports = [attempt(0, 1, "a"), attempt(1, 2, "b")]
    attempt(1, -2, "c")
    assert stored() == []
    write.commit(reports)
    settled()
    with contextlib.suppress(skepdb.OperationalError):
        attempt(1, -3, "b")
    assert stored() == [(1, "a"), (2, "b")]
    assert skep.sql("SHOW PARTITIONS t").fetchall() == [("p=a",), ("p=b",)]


def test_a_failed_write_leaves_nothing(spark, skep, create, stored, settled):
    create("id BIGINT NOT NULL")
    skep.sql("INSERT INTO t VALUES (7)")
    rows = spark.range(0, 100, numPartitions=4).selectExpr("nullif(id, 99) id")
    with pytest.raises(Exception, match="NOT NULL"):
        save(rows, "overwrite")
    with pytest.raises(Exception, match="other"):
        save(rows.toDF("other"))
    with pytest.raises(Exception, match="cannot take Spark's variant"):
        save(rows.selectExpr("parse_json('1') id"))
    assert stored() == [(7,)]
    settled()


def test_an_overwrite_replaces_the_table_or_its_own_partitions(spark, skep, create, stored):
    create("n INT", PARTITIONED)
    table = HiveAcidTable(spark, "t")
    table.insert(spark.sql("VALUES (1, 'a'), (2, 'b'), (3, NULL)").toDF("N", "p"))
    save(spark.sql("SELECT 'b' p, 4 n"), "overwrite", partitionOverwriteMode="dynamic")
    assert stored() == [(1, "a"), (3, "__HIVE_DEFAULT_PARTITION__"), (4, "b")]
    assert table.to_df().where("p IS NULL").collect() == [(3, None)]
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "DYNAMIC")
    try:
        save(spark.sql("SELECT 'a' p, 5 n"), "overwrite")
    finally:
        spark.conf.unset("spark.sql.sources.partitionOverwriteMode")
    assert stored("n") == [(3,), (4,), (5,)]
    table.insert(table.to_df().where("n = 4").selectExpr("n + 2 n", "p"), overwrite=True)
    assert stored() == [(6, "b")]
    table.insert(table.to_df().limit(0), overwrite=True)
    assert stored() == []


def test_an_instant_is_stored_as_the_sessions_wall_clock(spark, create, stored):
    create("ts TIMESTAMP")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        save(spark.sql("SELECT timestamp_seconds(0) ts"))
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert stored() == [(datetime(1970, 1, 1, 9),)]


def test_update_delete_and_merge(spark, skep, create, stored, settled):
    create(
        "id INT, s STRING",
        "PARTITIONED BY (p STRING) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC",
    )
    skep.sql("INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'x'), (3, 'c', 'y')")
    table = HiveAcidTable(spark, "default.t")
    assert table.update("id < ? -- the first", {"s": "concat(s, ?)"}, ["'", 2]) == 1
    assert table.delete("p = 'y'") == 1
    source = spark.sql("VALUES (2, 'B', 'x'), (4, 'd', 'z')").toDF("id", "s", "p")
    assert table.merge(source, "t.id = s.id", "WHEN MATCHED THEN UPDATE SET s = s.s", ADD_NEW) == 2
    assert stored() == [(1, "a'", "x"), (2, "B", "x"), (4, "d", "z")]

    own_rows = table.to_df().selectExpr("id * 2 key", "timestamp_seconds(id) at")
    table.merge(
        own_rows,
        "old.id = new.key",
        "WHEN MATCHED AND new.key = ? THEN DELETE",
        "WHEN MATCHED THEN UPDATE SET s = second(new.`at`)",
        parameters=[2],
        target_alias="old",
        source_alias="new",
    )
    assert stored() == [(1, "a'", "x"), (4, "2", "z")]
    with pytest.raises(skepdb.IntegrityError):
        table.merge(spark.range(2), "t.id = 1", "WHEN MATCHED THEN UPDATE SET s = s.id")
    with pytest.raises(skepdb.ProgrammingError, match="not a Column"):
        table.delete(own_rows.key == 1)
    with pytest.raises(skepdb.ProgrammingError, match="not found"):
        HiveAcidTable(spark, "missing")
    settled()


@pytest.fixture
def feed(spark, tmp_path):
    """Adds a batch of two files, and so two tasks; the stream of all batches is `feed.rows`."""
    folder = tmp_path / "input"
    folder.mkdir()

    def add(*numbers):
        for n in numbers:
            (folder / f"{n}.csv").write_text(f"{n}\n")

    add.rows = spark.readStream.csv(str(folder), "n int")
    return add


def start(rows, checkpoint, mode="append"):
    writer = rows.writeStream.format("HiveAcid").outputMode(mode).trigger(availableNow=True)
    return writer.start(table="t", checkpointLocation=str(checkpoint))


@pytest.mark.parametrize("insert_only", [False, True])
def test_a_stream_is_exactly_once_across_restarts(
    feed, create, stored, tmp_path, skep_warehouse, wait_for, settled, insert_only
):
    create("n INT", insert_only=insert_only)
    checkpoint, go, held = tmp_path / "checkpoint", tmp_path / "go", tmp_path / "held"

    def hold(batches):
        for batch in batches:
            while 4 in batch["n"].to_pylist() and not go.exists():
                held.touch()
                time.sleep(0.05)
            yield batch

    rows = feed.rows.mapInArrow(hold, "n int")
    feed(1, 2)
    start(rows, checkpoint).awaitTermination()

    # Stopped in mid-batch: one task has staged its file, and the other is still running.
    feed(3, 4)
    query = start(rows, checkpoint)
    wait_for(
        lambda: (
            held.exists() and any(p.is_file() for p in skep_warehouse.rglob(".*staging*/**/*0*"))
        )
    )
    query.stop()
    assert stored() == [(1,), (2,)]
    go.touch()
    start(rows, checkpoint).awaitTermination()
    assert stored() == [(1,), (2,), (3,), (4,)]

    # As if the driver had died between the table's commit and its own.
    for record in (checkpoint / "commits").glob("*1*"):
        record.unlink()
    feed(5)
    again = start(rows, checkpoint)
    again.awaitTermination()
    assert [progress["batchId"] for progress in again.recentProgress] == [1, 2]
    assert stored() == [(n,) for n in range(1, 6)]

    # Another checkpoint is another stream.
    start(rows, tmp_path / "other").awaitTermination()
    assert len(stored()) == 10
    settled()


def test_a_complete_stream_replaces_the_table(feed, create, stored, tmp_path):
    create("total BIGINT")
    totals = feed.rows.groupBy().sum("n").toDF("total")
    for n, total in [(1, 1), (2, 3)]:
        feed(n)
        start(totals, tmp_path / "checkpoint", "complete").awaitTermination()
        assert stored() == [(total,)]


def test_a_stream_joins_a_table_and_merges_in_its_batches(
    spark, feed, skep, create, stored, tmp_path, settled
):
    create("n INT, name STRING")
    create("n INT, name STRING", name="names")
    skep.sql("INSERT INTO names VALUES (1, 'one'), (2, 'two')")
    named = feed.rows.join(HiveAcidTable(spark, "names").to_df(), "n")
    feed(1)
    start(named, tmp_path / "checkpoint").awaitTermination()
    assert stored() == [(1, "one")]

    def upsert(batch, _):
        HiveAcidTable(batch.sparkSession, "t").merge(batch, "t.n = s.n", ADD_NEW)

    feed(2)
    named.writeStream.foreachBatch(upsert).trigger(availableNow=True).start().awaitTermination()
    assert stored() == [(1, "one"), (2, "two")]
    settled()
