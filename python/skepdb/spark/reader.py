"""One scan of a table."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow
from pyspark.sql.datasource import DataSourceReader, Filter, InputPartition
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from skepdb import _native, errors
from skepdb.result import Result
from skepdb.spark.columns import Column
from skepdb.spark.filters import Sql, join, translate
from skepdb.spark.link import Link


@dataclass
class Share(InputPartition):
    task: bytes


class Reader(DataSourceReader):
    def __init__(self, link: Link, schema: StructType) -> None:
        self._link = link
        self._conditions = [Sql("true")]
        self._columns: dict[str, Column] = {}
        stored = {column.field.name: column for column in link.describe()}
        for wanted in to_arrow_schema(schema):
            name = wanted.name
            if (column := stored.get(name.lower())) is None:
                raise errors.ProgrammingError(f"{link.options.table} has no column '{name}'")
            if column.field.type != wanted.type:
                raise errors.ProgrammingError(
                    f"The column '{name}' of {link.options.table} is {column.hive_type}, not "
                    f"{schema[name].dataType.simpleString()}. Load the table again, and cast it."
                )
            self._columns[name] = column

    def pushFilters(self, offered: list[Filter]) -> Iterator[Filter]:  # noqa: N802
        operands = {name: column.operand for name, column in self._columns.items()}
        for one in offered:
            if condition := translate(one, operands):
                self._conditions.append(condition)
            else:
                yield one

    def partitions(self) -> list[Share]:
        values = join(", ", (column.value for column in self._columns.values()))
        source = Sql(f"FROM {self._link.options.table} WHERE")
        query = join(" ", [Sql("SELECT"), values, source, join(" AND ", self._conditions)])
        return [Share(task) for task in self._link.plan_read(query)]

    def read(self, partition: Share | None) -> Iterator[pyarrow.RecordBatch]:
        """Spark asks for a partition of None when there are none."""
        if partition is not None:
            with Result(_native.read_share(partition.task)) as result:
                for batch in pyarrow.RecordBatchReader.from_stream(result):
                    yield batch.rename_columns(list(self._columns))
