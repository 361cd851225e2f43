"""Calls from the Python processes that Spark starts on the driver's machine to the user's own."""

import contextlib
import os
import threading
from dataclasses import dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from skepdb import errors


@dataclass(frozen=True)
class Channel:
    """A Unix socket in a private folder, and the key that it asks for."""

    address: str
    key: bytes

    def call(self, method: str, *arguments: object) -> Any:
        try:
            with Client(self.address, "AF_UNIX", self.key) as connection:
                connection.send((method, arguments))
                failure, value = connection.recv()
        except (OSError, EOFError) as error:
            raise errors.OperationalError(
                "HiveAcid cannot reach the process that called skepdb.spark.register"
            ) from error
        if failure is not None:
            raise failure
        return value


def serve(target: object) -> Channel:
    """Answers each call of one of the target's methods on a thread of its own."""
    key = os.urandom(32)
    listener = Listener(family="AF_UNIX", backlog=128, authkey=key)

    def answer(connection: "Connection[Any, Any]") -> None:
        with connection, contextlib.suppress(OSError, EOFError):
            method, arguments = connection.recv()
            try:
                reply: tuple[Exception | None, object] = None, getattr(target, method)(*arguments)
            except Exception as failure:
                reply = failure, None
            connection.send(reply)

    def accept() -> None:
        while True:
            with contextlib.suppress(AuthenticationError, OSError, EOFError):
                threading.Thread(target=answer, args=[listener.accept()], daemon=True).start()

    threading.Thread(target=accept, name="skepdb.spark", daemon=True).start()
    return Channel(str(listener.address), key)
