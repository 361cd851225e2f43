"""UPDATE, DELETE and MERGE, for which Spark's data sources have no way."""

import os
from collections.abc import Iterator, Mapping, Sequence

import pyarrow
from pyspark.sql import DataFrame, SparkSession

from skepdb import _native, errors
from skepdb.connection import Settings, as_text
from skepdb.spark.options import Options, Site
from skepdb.spark.registration import defaults_of
from skepdb.spark.writers import arrow_schema_of


def _stream_of(frame: DataFrame) -> pyarrow.RecordBatchReader:
    """Brings the rows to this process a partition at a time."""
    schema = arrow_schema_of(frame.schema)

    def encode(batches: Iterator[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        for batch in batches:
            yield pyarrow.record_batch({"batch": [batch.cast(schema).serialize().to_pybytes()]})

    rows = frame.mapInArrow(encode, "batch binary").toLocalIterator(prefetchPartitions=True)
    batches = (pyarrow.ipc.read_record_batch(pyarrow.py_buffer(row[0]), schema) for row in rows)
    return pyarrow.RecordBatchReader.from_batches(schema, batches)


def _where(condition: str | None) -> str:
    return "" if condition is None else f"WHERE {_expression(condition)}"


def _expression(text: str) -> str:
    if not isinstance(text, str):
        raise errors.ProgrammingError(f"An expression is HiveQL text, not a {type(text).__name__}")
    return f"({text}\n)"


class HiveAcidTable:
    """Each change is one transaction, which Skep runs in this process.

    Conditions and values are HiveQL, and `parameters` stand for their ? marks in order.
    """

    def __init__(
        self,
        spark: SparkSession,
        name: str,
        *,
        warehouse: str | os.PathLike[str] | None = None,
        metastore: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        self._spark = spark
        self._defaults = defaults_of(spark)
        self._name = _native.quote_table(name)
        places = {"warehouse": warehouse, "metastore": metastore}
        self._options = {"table": name, **as_text(settings)}
        self._options |= {key: os.fspath(place) for key, place in places.items() if place}
        self._run(f"SELECT * FROM {self._name} LIMIT 0", ())

    def to_df(self) -> DataFrame:
        return self._spark.read.format("HiveAcid").options(**self._options).load()

    def insert(self, rows: DataFrame, *, overwrite: bool = False) -> None:
        mode = "overwrite" if overwrite else "append"
        rows.write.format("HiveAcid").options(**self._options).mode(mode).save()

    def update(
        self, condition: str | None, values: Mapping[str, str], parameters: Sequence[object] = ()
    ) -> int:
        """Sets columns to expressions, whose marks come first. Returns the number of rows."""
        changes = (f"{_native.quote_name(name)} = {_expression(v)}" for name, v in values.items())
        return self._run(
            f"UPDATE {self._name} SET {', '.join(changes)} {_where(condition)}", parameters
        )

    def delete(self, condition: str | None, parameters: Sequence[object] = ()) -> int:
        """Returns the number of rows. A condition of None deletes them all."""
        return self._run(f"DELETE FROM {self._name} {_where(condition)}", parameters)

    def merge(
        self,
        source: DataFrame,
        condition: str,
        *clauses: str,
        parameters: Sequence[object] = (),
        target_alias: str = "t",
        source_alias: str = "s",
    ) -> int:
        """`clauses` are MERGE's, each from its WHEN on. Returns the number of rows.

        The source is computed once, even if the change has to be repeated after a conflict.
        """
        if not clauses:
            raise errors.ProgrammingError("merge needs a clause, such as WHEN MATCHED THEN DELETE")
        if source.isStreaming:
            raise errors.NotSupportedError("To merge a stream, call merge in its foreachBatch")
        text = (
            f"MERGE INTO {self._name} AS {_native.quote_name(target_alias)} "
            f"USING spark_source AS {_native.quote_name(source_alias)} "
            f"ON {_expression(condition)}\n"
        )
        with self._site().connect() as connection:
            # The source may read this warehouse, whose cleaner waits for an open transaction.
            connection.sql("BEGIN READ ONLY")
            connection.register("spark_source", _stream_of(source))
            connection.rollback()
            return connection.sql(text + "\n".join(clauses), parameters).rowcount

    def _site(self) -> Site:
        zone = self._spark.conf.get("spark.sql.session.timeZone")
        return self._defaults.under(Options({**self._options, "spark.zone": zone}))

    def _run(self, statement: str, parameters: Sequence[object]) -> int:
        with self._site().connect() as connection:
            return connection.sql(statement, parameters).rowcount
