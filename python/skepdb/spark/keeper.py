"""Holds the transactions of Spark's reads and writes, in the process that registered the format.

Spark plans, commits and aborts in processes that live for one call each, and so cannot hold one.
"""

import threading
import time
import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import pyarrow

from skepdb import _native, errors
from skepdb.result import Result
from skepdb.spark import columns
from skepdb.spark.filters import Sql
from skepdb.spark.options import Options, Site
from skepdb.spark.owners import Driver, Owner

POLL_SECONDS = 0.2
# How long Spark must be idle before a snapshot goes that no execution has claimed.
IDLE_SECONDS = 30
TASKS_PER_CORE = 2
LEAST_BYTES_PER_TASK = 4 << 20

Transaction = TypeVar("Transaction", _native.PinnedSnapshot, _native.TaskedWrite)


@dataclass
class _Held(Generic[Transaction]):
    owner: Owner
    transaction: Transaction
    last_busy: float = field(default_factory=time.monotonic)


class Keeper:
    """Its public methods are called through a Channel, on any thread."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._reads: dict[Hashable, _Held[_native.PinnedSnapshot]] = {}
        self._writes: dict[Hashable, _Held[_native.TaskedWrite]] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._watch, name="skepdb.spark keeper", daemon=True).start()

    def describe(self, site: Site, options: Options) -> list[columns.Column]:
        return columns.describe(site, options.table)

    def plan_read(self, site: Site, options: Options, query: Sql) -> list[bytes]:
        """The tasks of a query. All that one owner reads at one site is one snapshot."""
        owner = Owner.of(options)
        key = uuid.uuid4() if owner == Owner() else (owner, site)
        if owner.stream is not None:
            self._end(
                self._reads, lambda held: held.owner.stream == owner.stream and held.owner != owner
            )
        with self._changed:
            if key not in self._reads:
                self._reads[key] = _Held(owner, _native.PinnedSnapshot(site.connect_natively()))
                self._changed.notify()
            snapshot = self._reads[key].transaction
        if options.partition_count is not None:
            return snapshot.share(query.text, query.parameters, options.partition_count, 0)
        most = TASKS_PER_CORE * self._driver.parallelism()
        return snapshot.share(query.text, query.parameters, most, LEAST_BYTES_PER_TASK)

    def begin_write(
        self, site: Site, options: Options, schema: pyarrow.Schema, overwrite: bool, streams: bool
    ) -> bytes | None:
        """The order for the write's tasks; none if the table has the stream's batch already."""
        owner, writer = Owner.of(options), ""
        mode = _native.WriteMode.REPLACE_ALL if overwrite else _native.WriteMode.APPEND
        if streams:
            owner = Owner.of_stream(options)
            writer = f"spark-{owner.stream}"
            # A run that was stopped may not have lived to abort its last batch.
            self._end(self._writes, lambda held: held.owner.stream == owner.stream)
        elif options.overwrites_dynamically and overwrite:
            mode = _native.WriteMode.REPLACE_PARTITIONS
        given = schema.__arrow_c_schema__()
        # Spark counts batches from 0, and Skep from 1.
        number = (owner.batch or 0) + 1
        write = _native.TaskedWrite(
            site.connect_natively(), options.table, given, mode, writer, number
        )
        order = write.order()
        with self._changed:
            self._writes[options.write_key] = _Held(owner, write)
            self._changed.notify()
        return order

    def commit_write(self, options: Options, reports: list[bytes]) -> None:
        with self._changed:
            held = self._writes.pop(options.write_key, None)
        if held is None:
            raise errors.OperationalError("The write was aborted, because its query had ended")
        Result(held.transaction.commit(reports))

    def abort_write(self, options: Options) -> None:
        with self._changed:
            held = self._writes.pop(options.write_key, None)
        if held is not None:
            held.transaction.end()

    def close(self) -> None:
        self._end(self._reads, lambda held: True)
        self._end(self._writes, lambda held: True)

    def _end(
        self,
        kept: dict[Hashable, _Held[Transaction]],
        is_over: Callable[[_Held[Transaction]], bool],
    ) -> None:
        with self._changed:
            ended = [kept.pop(key) for key, held in list(kept.items()) if is_over(held)]
        for held in ended:
            held.transaction.end()

    def _is_read_over(self, held: _Held[_native.PinnedSnapshot]) -> bool:
        if held.owner.execution is not None or not self._driver.is_idle():
            held.last_busy = time.monotonic()
        return time.monotonic() - held.last_busy > IDLE_SECONDS or self._driver.has_ended(
            held.owner
        )

    def _watch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._reads or self._writes)
            time.sleep(POLL_SECONDS)
            self._end(self._reads, self._is_read_over)
            self._end(self._writes, lambda held: self._driver.has_ended(held.owner))
