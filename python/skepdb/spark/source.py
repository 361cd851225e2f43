"""The Python data source behind the format HiveAcid, which java/spark calls.

Its `read` and `write` run in the executors, and all else in short-lived processes by the driver.
"""

from typing import ClassVar

import pyarrow
from pyspark.sql.datasource import DataSource
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from skepdb.spark.channel import Channel
from skepdb.spark.link import Link
from skepdb.spark.options import Options, Site
from skepdb.spark.reader import Reader
from skepdb.spark.writers import BatchWriter, StreamWriter


class Source(DataSource):
    """`register` makes a subclass that has these two."""

    keeper: ClassVar[Channel]
    defaults: ClassVar[Site]

    @classmethod
    def name(cls) -> str:
        return "skep_hive_acid"

    def schema(self) -> StructType:
        fields = [column.field for column in self._link().describe()]
        return from_arrow_schema(pyarrow.schema(fields), prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> Reader:
        return Reader(self._link(), schema)

    def writer(self, schema: StructType, overwrite: bool) -> BatchWriter:
        return BatchWriter(self._link(), schema, overwrite)

    def streamWriter(self, schema: StructType, overwrite: bool) -> StreamWriter:  # noqa: N802
        return StreamWriter(self._link(), schema, overwrite)

    def _link(self) -> Link:
        options = Options(dict(self.options))
        return Link(self.keeper, self.defaults.under(options), options)
