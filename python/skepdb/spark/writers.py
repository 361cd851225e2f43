"""One write, or one batch of a stream: a transaction whose files the tasks stage.

Each attempt of a task stages in a folder of its own. Spark passes on the report of one attempt of
each, and the commit takes only those files.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import pyarrow
from pyspark import TaskContext
from pyspark.sql.datasource import (
    DataSourceArrowWriter,
    DataSourceStreamArrowWriter,
    WriterCommitMessage,
)
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from skepdb import _native, errors
from skepdb.spark.link import Link

# Arrow carries these as structs of bytes, which a cast would take for the value.
_OPAQUE_TYPE = re.compile(r'"(?:type|elementType|valueType)":"(variant|geometry|geography)')


@dataclass
class Staged(WriterCommitMessage):
    report: bytes | None


def arrow_schema_of(schema: StructType) -> pyarrow.Schema:
    if opaque := _OPAQUE_TYPE.search(schema.json()):
        raise errors.NotSupportedError(f"HiveAcid cannot take Spark's {opaque[1]}. Cast it first.")
    return to_arrow_schema(schema)


class _Writer:
    def __init__(self, link: Link, schema: StructType, overwrite: bool) -> None:
        self._link = link
        self._schema = arrow_schema_of(schema)
        self._overwrite = overwrite

    @cached_property
    def _order(self) -> bytes | None:
        streams = isinstance(self, StreamWriter)
        return self._link.begin_write(self._schema, self._overwrite, streams)

    def __getstate__(self) -> dict[str, Any]:
        """The transaction begins when the writer is first sent to tasks.

        Spark makes a second writer to commit a stream's batch, which it does not send.
        """
        return {**self.__dict__, "_order": self._order}

    def write(self, iterator: Iterator[pyarrow.RecordBatch]) -> Staged:
        first = next(iterator, None)
        if first is None or self._order is None:
            # What computes the rows may have state of its own to update.
            for _ in iterator:
                pass
            return Staged(None)
        stream = pyarrow.RecordBatchReader.from_batches(first.schema, chain([first], iterator))
        task = TaskContext.get().partitionId()
        return Staged(_native.stage(self._order, task, stream.__arrow_c_stream__()))

    def commit(self, messages: list[Staged], *batch: int) -> None:
        self._link.commit_write([m.report for m in messages if m.report is not None])

    def abort(self, messages: list[Staged | None], *batch: int) -> None:
        self._link.abort_write()


class BatchWriter(_Writer, DataSourceArrowWriter):
    pass


class StreamWriter(_Writer, DataSourceStreamArrowWriter):
    """The commit records the stream's id and the batch's number, and a repeat changes nothing."""
