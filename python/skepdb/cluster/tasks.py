"""What runs in Spark's executors."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pyspark import Broadcast, TaskContext

from skepdb import _native
from skepdb.errors import Error

# A partition, and bytes for it.
Block = tuple[int, bytes]

_FAILURE = re.compile(r"Skep error (\d+) \[([0-9a-f]*)\]")


@dataclass
class Work:
    """What the tasks of one stage are given, besides the blocks that are shuffled to them."""

    order: bytes
    shares: list[bytes]
    broadcast: list[bytes]


def run_task(
    work: "Work | Broadcast[Work]", number: int, shuffled: Iterable[Block]
) -> Iterator[Block]:
    given = work if isinstance(work, Work) else work.value
    context = TaskContext.get()
    try:
        task = _native.StageTask(
            given.order, given.shares[number], number, context.cpus() if context else 1
        )
        for block in given.broadcast:
            task.receive(block)
        for _, block in shuffled:
            task.receive(block)
        yield from task
    except Error as error:
        # Spark hands the driver only a traceback's text.
        raise RuntimeError(f"Skep error {error.code} [{str(error).encode().hex()}]") from error


def failure_in(traceback: str) -> tuple[int, bytes] | None:
    """The code and the message of the error of Skep's that ended a task, if one did."""
    found = _FAILURE.search(traceback)
    return (int(found[1]), bytes.fromhex(found[2])) if found else None
