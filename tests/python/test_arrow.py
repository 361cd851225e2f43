"""Exchanging data with other libraries."""

import duckdb
import pandas
import polars
import pyarrow as pa
import pytest

import skepdb

QUERY = "SELECT * FROM (VALUES (1L, 'a'), (NULL, 'b')) v(n, s)"
ROWS = [(1, "a"), (None, "b")]


def test_libraries_take_a_result(skep):
    assert pa.table(skep.sql(QUERY)).to_pydict() == {"n": [1, None], "s": ["a", "b"]}
    assert pa.table(skep.execute(QUERY)).num_rows == 2
    assert polars.DataFrame(skep.sql(QUERY)).rows() == ROWS
    if hasattr(pandas.DataFrame, "from_arrow"):  # from pandas 3 on
        assert pandas.DataFrame.from_arrow(skep.sql(QUERY))["s"].tolist() == ["a", "b"]
    assert skep.sql(QUERY).to_pandas()["n"].tolist() == [1, pandas.NA]
    result = skep.sql(QUERY)  # noqa: F841
    assert duckdb.sql("SELECT * FROM result").fetchall() == ROWS
    assert pa.table(skep.sql(QUERY + " WHERE false")).schema.types == [pa.int64(), pa.string()]
    assert skep.sql("SHOW DATABASES").to_arrow().to_pylist() == [{"database_name": "default"}]


def test_a_result_outlives_the_name_of_its_connection(skep_warehouse):
    query = "SELECT posexplode(split(space(99999), ' '))"
    reader = pa.RecordBatchReader.from_stream(skepdb.connect(skep_warehouse).sql(query))
    assert reader.read_all()["pos"].to_pylist() == list(range(100_000))


def test_a_result_is_not_read_twice(skep):
    result = skep.sql(QUERY)
    result.fetchone()
    with pytest.raises(skepdb.InterfaceError, match="read already"):
        result.to_arrow()
    result = skep.sql(QUERY)
    pa.table(result)
    with pytest.raises(pa.ArrowInvalid, match="read already"):
        pa.table(result)


@pytest.mark.parametrize(
    "make",
    [
        lambda table: table,
        lambda table: table.to_reader(),
        lambda table: table.to_pandas(types_mapper=pandas.ArrowDtype),
        polars.DataFrame,
        duckdb.from_arrow,
    ],
)
def test_registered_data_can_be_read_many_times(skep, make):
    skep.register("Given", make(skep.sql(QUERY).to_arrow()))
    assert skep.sql("SELECT * FROM given").fetchall() == ROWS
    assert skep.sql("SELECT count(*) FROM given a JOIN given b ON a.s >= b.s").fetchone() == (3,)
    skep.unregister("GIVEN")
    with pytest.raises(skepdb.ProgrammingError, match="not found"):
        skep.sql("SELECT * FROM given")


def test_a_registered_name_does_not_reach_into_views(skep):
    skep.executescript("CREATE TABLE t AS SELECT 1 n; CREATE VIEW v AS SELECT n FROM t")
    skep.register("t", pa.table({"n": [2]}))
    assert skep.sql("SELECT t.n, v.n, d.n FROM t, v, default.t d").fetchall() == [(2, 1, 1)]
    with pytest.raises(skepdb.ProgrammingError, match="view cannot read"):
        skep.sql("CREATE VIEW w AS SELECT * FROM t")


def test_insert_matches_names_and_merge_takes_a_registered_source(skep):
    skep.sql(
        "CREATE TABLE t (id INT, note STRING DEFAULT 'none') PARTITIONED BY (p STRING)"
        " STORED AS ORC TBLPROPERTIES ('transactional'='true')"
    )
    assert skep.insert("default.t", pa.table({"P": ["a", "b", "b"], "id": [1, 2, 3]})) == 3
    assert skep.insert("t", pa.table({"id": [4], "p": ["b"]}), overwrite=True) == 1
    skep.register("s", pa.table({"id": [4, 5], "note": ["new", "added"]}))
    skep.sql(
        "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET note = s.note"
        " WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.note, 'c')"
    )
    expected = [(1, "none", "a"), (4, "new", "b"), (5, "added", "c")]
    assert skep.sql("SELECT * FROM t ORDER BY id").fetchall() == expected
    with pytest.raises(skepdb.ProgrammingError, match=r"\$\{env:home\}"):
        skep.insert("t", pa.table({"${env:HOME}": [1]}))
    with pytest.raises(skepdb.ProgrammingError, match="Expected the end"):
        skep.insert("t SELECT 1", pa.table({"id": [1]}))
    with pytest.raises(skepdb.ProgrammingError, match="list is not Arrow data"):
        skep.insert("t", [1])


def test_a_source_that_fails_inserts_nothing(skep):
    def batches():
        yield pa.record_batch({"n": [1]})
        raise ValueError("the source broke")

    skep.sql("CREATE TABLE t (n BIGINT)")
    with pytest.raises(skepdb.DatabaseError, match="the source broke"):
        skep.insert("t", pa.RecordBatchReader.from_batches(pa.schema({"n": pa.int64()}), batches()))
    assert skep.sql("SELECT count(*) FROM t").fetchone() == (0,)


def test_a_long_stream_of_the_same_connection_is_inserted(skep):
    skep.register("numbers", pa.table({"n": range(100_000)}))
    skep.sql("CREATE TABLE t (n BIGINT, s STRING) STORED AS ORC")
    assert skep.insert("t", skep.sql("SELECT n, rpad(n, 1000, 'x') s FROM numbers")) == 100_000
    totals = skep.sql("SELECT sum(n), sum(length(s)) FROM t WHERE s LIKE concat(n, 'x%')")
    assert totals.fetchone() == (sum(range(100_000)), 100_000_000)
