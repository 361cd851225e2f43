"""Passes connections on to a port of loopback, and can hold a request or lose its answer."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field


@dataclass
class Pair:
    client: socket.socket
    server: socket.socket
    doomed: bool = False
    turns: list[threading.Lock] = field(default_factory=list)

    def end_turn(self) -> None:
        with suppress(IndexError):
            self.turns.pop().release()


class Relay:
    def __init__(self, listener: socket.socket, target: int, *, one_at_a_time: bool) -> None:
        self._turn = threading.Lock() if one_at_a_time else None
        self.port = int(listener.getsockname()[1])
        self.sent = bytearray()
        self._listener, self._target = listener, target
        self._sockets: list[socket.socket] = []
        self._marks: list[bytes] = []
        self._then_stop = self._then_drop = False
        self._hidden: list[bytes] = []
        self._held_marks: list[bytes] = []
        self._arrived, self._released = threading.Event(), threading.Event()

    def lose_answer(self, *marks: bytes, then_stop: bool = False) -> None:
        """Once these have been sent in turn, the server's answer closes that connection instead."""
        self._marks, self._then_stop = list(marks), then_stop

    def hide(self, *calls: bytes) -> None:
        """Misspells these names, so that the server seems to lack the calls."""
        self._hidden = list(calls)

    @contextmanager
    def holding(
        self, *marks: bytes, after: Callable[[], object], then_drop: bool = False
    ) -> Iterator[None]:
        """Runs `after`, and enters once these are sent in turn. The last waits until the exit."""
        self._then_drop = then_drop
        self._arrived.clear()
        self._released.clear()
        self._held_marks = list(marks)
        try:
            after()
            if not self._arrived.wait(60):
                raise TimeoutError(f"{self._held_marks} was never sent")
            yield
        finally:
            self._released.set()

    def _hold_if_marked(self, data: bytes) -> bool:
        """Whether it is to be passed on."""
        if self._held_marks and self._held_marks[0] in data:
            del self._held_marks[0]
            if not self._held_marks:
                self._arrived.set()
                self._released.wait()
                return not self._then_drop
        return True

    def cut(self) -> None:
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def stop(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()

    def serve(self) -> None:
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [client, server]
                pair = Pair(client, server)
                for work in (self._forward, self._answer):
                    threading.Thread(target=work, args=[pair]).start()

    def _forward(self, pair: Pair) -> None:
        with suppress(OSError), pair.server as server:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := pair.client.recv(1 << 16):
                if not self._hold_if_marked(data):
                    break
                if self._turn and not pair.turns:
                    self._turn.acquire()
                    pair.turns.append(self._turn)
                self.sent += data
                if self._marks and self._marks[0] in data:
                    del self._marks[0]
                    pair.doomed = not self._marks
                for call in self._hidden:
                    data = data.replace(call, call.upper())
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)
        pair.end_turn()

    def _answer(self, pair: Pair) -> None:
        with suppress(OSError), pair.client as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := pair.server.recv(1 << 16)) and not pair.doomed:
                pair.end_turn()
                client.sendall(data)
            if pair.doomed and self._then_stop:
                self.stop()
            client.shutdown(socket.SHUT_RDWR)


@contextmanager
def start(target: int, *, one_at_a_time: bool = False) -> Iterator[Relay]:
    """With `one_at_a_time`, a request waits until the last one, of any connection, is answered."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(listener, target, one_at_a_time=one_at_a_time)
        threading.Thread(target=relay.serve).start()
        try:
            yield relay
        finally:
            relay.stop()
