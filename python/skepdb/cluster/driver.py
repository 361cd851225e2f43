"""The Spark application of one Skep process, which talks to it over its input and output.

A message is a count and then that many fields, each a length and bytes; numbers have 64 bits. The
first field is its kind, and the second names the call that it belongs to. Calls run side by side.

    start   Spark's settings, keys and values in turn. It comes first, and has no reply.
    slots   Asks how many tasks can run at once.
    stage   Adds to the call's job: its inputs, its count of tasks, the order, shares and blocks.
    run     Asks for the blocks of that job.
    cancel  Gives the call up.

The replies to a call are any number of `item`, and then `done`, or `failed` with a code and a text.
"""

import os
import struct
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

from pyspark import InheritableThread, SparkConf, SparkContext

from skepdb.cluster.jobs import Job, Stage
from skepdb.cluster.tasks import Work, failure_in

_NUMBER = struct.Struct("=Q")
_CONNECTION_ERROR = 50019
_MOST_FAILURE_LINES = 12
_DEFAULTS = {
    "spark.app.name": "Skep",
    # Spark knows nothing of where a task's files are, so waiting for a better place gains little.
    "spark.locality.wait": "0",
    "spark.ui.showConsoleProgress": "false",
}


def _messages(source: BinaryIO) -> Iterator[list[bytes]]:
    def read(size: int) -> bytes:
        data = source.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def number() -> int:
        return int(_NUMBER.unpack(read(_NUMBER.size))[0])

    try:
        while True:
            yield [read(number()) for _ in range(number())]
    except EOFError:
        return


def _start(fields: list[bytes]) -> SparkContext:
    texts = [field.decode() for field in fields]
    settings = dict(zip(texts[::2], texts[1::2], strict=True))
    usual = os.environ.get("PYSPARK_PYTHON", sys.executable)
    os.environ["PYSPARK_PYTHON"] = settings.get("spark.pyspark.python", usual)
    return SparkContext(conf=SparkConf().setAll(list((_DEFAULTS | settings).items())))


def _summary(failure: Exception) -> bytes:
    """Spark's message without its stack traces."""
    lines = [line for line in str(failure).splitlines() if line and not line[0].isspace()]
    return ("Spark failed: " + " ".join(lines[:_MOST_FAILURE_LINES])).encode(errors="replace")


class Driver:
    def __init__(self, context: SparkContext, replies: BinaryIO) -> None:
        self._context = context
        self._replies = replies
        self._replying = threading.Lock()
        self._stages: dict[bytes, list[Stage]] = defaultdict(list)
        self._wanted: set[bytes] = set()
        self._has_executor = False

    def take(self, kind: bytes, call: bytes, *fields: bytes) -> None:
        if kind == b"stage":
            inputs, tasks, order, *rest = fields
            work = Work(order, rest[: int(tasks)], rest[int(tasks) :])
            self._stages[call].append(Stage(work, [int(one) for one in inputs.split()]))
        elif kind == b"run":
            self._begin(call, Job(self._context, self._stages.pop(call)).blocks)
        elif kind == b"slots":
            self._begin(call, self._slots)
        else:
            self._wanted.discard(call)
            self._context.cancelJobGroup(call.decode())

    def _slots(self) -> list[bytes]:
        if not self._has_executor:
            self._has_executor = self._context.parallelize([0], 1).count() > 0
        return [str(self._context.defaultParallelism).encode()]

    def _begin(self, call: bytes, items: Callable[[], Iterable[bytes]]) -> None:
        self._wanted.add(call)
        InheritableThread(target=self._answer, args=(call, items), daemon=True).start()

    def _answer(self, call: bytes, items: Callable[[], Iterable[bytes]]) -> None:
        try:
            self._context.setJobGroup(call.decode(), "Skep", interruptOnCancel=True)
            for item in items():
                if call not in self._wanted:
                    return
                self._reply(b"item", call, item)
            self._reply(b"done", call)
        except Exception as failure:
            code, text = failure_in(str(failure)) or (_CONNECTION_ERROR, _summary(failure))
            has_stopped = code == _CONNECTION_ERROR and self._has_stopped()
            self._reply(b"failed", call, str(code).encode(), text)
            if has_stopped:
                os._exit(1)  # Skep then starts another driver for its next statement.
        finally:
            self._wanted.discard(call)

    def _has_stopped(self) -> bool:
        try:
            self._context.emptyRDD()
        except Exception:
            return True
        return False

    def _reply(self, *fields: bytes) -> None:
        with self._replying:
            self._replies.write(_NUMBER.pack(len(fields)))
            for field in fields:
                self._replies.write(_NUMBER.pack(len(field)))
                self._replies.write(field)
            self._replies.flush()


def _divert_output() -> None:
    """What Spark prints must not get among the replies. Skep shows the end of it if the driver
    fails, so stack traces are left out, which would push the cause out of sight."""
    printed, printing = os.pipe()
    sys.stderr = os.fdopen(os.dup(2), "w")
    os.dup2(printing, 1)
    os.dup2(printing, 2)

    def forward() -> None:
        for line in os.fdopen(printed, errors="replace"):
            if not line[0].isspace():
                with suppress(BrokenPipeError):
                    print(line, end="", file=sys.stderr, flush=True)

    threading.Thread(target=forward, daemon=True).start()


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    _divert_output()
    messages = _messages(sys.stdin.buffer)
    try:
        with _start(next(messages)[2:]) as context:
            driver = Driver(context, replies)
            for message in messages:
                driver.take(*message)
    except Exception as failure:
        sys.exit(_summary(failure).decode())


if __name__ == "__main__":
    main()
