"""Times a server without its client: records a client's requests, and sends them again."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

BUFFER_BYTES = 1 << 20


@dataclass
class Exchange:
    request: bytearray = field(default_factory=bytearray)
    reply_bytes: int = 0


class Recorder:
    """Passes one connection on to a server on loopback."""

    def __init__(self, listener: socket.socket, upstream: int) -> None:
        self.port: int = listener.getsockname()[1]
        self._exchange = Exchange()
        threading.Thread(target=self._serve, args=(listener, upstream), daemon=True).start()

    def record(self, call: Callable[[], object]) -> Exchange:
        self._exchange = Exchange()
        call()
        exchange, self._exchange = self._exchange, Exchange()
        return exchange

    def _serve(self, listener: socket.socket, upstream: int) -> None:
        with listener.accept()[0] as client, connect(upstream) as server:
            replies = threading.Thread(target=self._pass_replies, args=(server, client))
            replies.start()
            while request := client.recv(BUFFER_BYTES):
                self._exchange.request += request
                server.sendall(request)
            server.shutdown(socket.SHUT_RDWR)
            replies.join()

    def _pass_replies(self, server: socket.socket, client: socket.socket) -> None:
        while reply := server.recv(BUFFER_BYTES):
            self._exchange.reply_bytes += len(reply)
            client.sendall(reply)


def connect(port: int) -> socket.socket:
    return socket.create_connection(("127.0.0.1", port))


@contextmanager
def recording(upstream: int) -> Iterator[Recorder]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Recorder(listener, upstream)


def seconds_to_last_byte(connection: socket.socket, exchange: Exchange) -> float:
    buffer = bytearray(BUFFER_BYTES)
    left = exchange.reply_bytes
    start = time.perf_counter()
    connection.sendall(exchange.request)
    while left > 0 and (received := connection.recv_into(buffer)):
        left -= received
    if left != 0:
        raise RuntimeError("The reply is not as long as the recorded one")
    return time.perf_counter() - start
