"""What a transaction is kept open for, and how the driver tells that this has ended."""

from typing import NamedTuple

from py4j.protocol import Py4JError
from pyspark.sql import SparkSession

from skepdb import errors
from skepdb.spark.options import Options


class Owner(NamedTuple):
    """A query's execution, one batch of a stream, or neither, as for `df.explain()`."""

    execution: int | None = None
    stream: str | None = None
    batch: int | None = None

    @staticmethod
    def of(options: Options) -> "Owner":
        if (execution := options.get("spark.execution")) is not None:
            return Owner(execution=int(execution))
        return Owner() if options.get("spark.batch") is None else Owner.of_stream(options)

    @staticmethod
    def of_stream(options: Options) -> "Owner":
        stream, batch = options.get("spark.stream"), options.get("spark.batch")
        if stream is None or batch is None:
            raise errors.NotSupportedError("HiveAcid takes only streams of micro-batches")
        return Owner(stream=stream, batch=int(batch))


class Driver:
    """Asks the JVM, in which everything has ended once it no longer answers."""

    def __init__(self, spark: SparkSession) -> None:
        self._context = spark._jsparkSession.sparkContext()
        self._streams = spark._jsparkSession.sharedState().activeStreamingQueries()
        self._executions = spark._jvm.org.apache.spark.sql.execution.SQLExecution
        self._uuid = spark._jvm.java.util.UUID

    def parallelism(self) -> int:
        return int(self._context.defaultParallelism())

    def is_idle(self) -> bool:
        try:
            return len(self._context.statusTracker().getActiveJobIds()) == 0
        except (Py4JError, OSError):
            return True

    def has_ended(self, owner: Owner) -> bool:
        try:
            if owner.execution is not None:
                return self._executions.getQueryExecution(owner.execution) is None
            if owner.stream is not None:
                return not self._streams.containsKey(self._uuid.fromString(owner.stream))
            return bool(self._context.isStopped())
        except (Py4JError, OSError):
            return True
