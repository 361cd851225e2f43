"""DB-API 2.0's cursor."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from skepdb import errors
from skepdb.result import Column, Result, Row

if TYPE_CHECKING:
    from skepdb.connection import Connection


class Cursor:
    """Holds the result of its last statement. The cursors of a connection share its session."""

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.arraysize = 1
        self._result: Result | None = None
        self._closed = False

    @property
    def description(self) -> tuple[Column, ...] | None:
        return None if self._result is None else self._result.description

    @property
    def rowcount(self) -> int:
        return -1 if self._result is None else self._result.rowcount

    def execute(self, operation: str, parameters: Sequence[object] | None = None) -> "Cursor":
        return self.executemany(operation, [() if parameters is None else parameters])

    def executemany(
        self, operation: str, seq_of_parameters: Iterable[Sequence[object]]
    ) -> "Cursor":
        """An INSERT of VALUES writes all the rows as one statement."""
        self._require_open()
        self._drop_result()
        self._result = self.connection._run(operation, seq_of_parameters)
        return self

    def fetchone(self) -> Row | None:
        return self._current().fetchone()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._current().fetchmany(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        return self._current().fetchall()

    def __iter__(self) -> "Cursor":
        return self

    def __next__(self) -> Row:
        return next(self._current())

    def __arrow_c_schema__(self) -> object:
        return self._current().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._current().__arrow_c_stream__(requested_schema)

    def setinputsizes(self, sizes: object) -> None:
        """Has no effect."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Has no effect."""

    def close(self) -> None:
        self._closed = True
        self._drop_result()

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> None:
        if self._closed:
            raise errors.InterfaceError("The cursor is closed")
        self.connection._require_open()

    def _current(self) -> Result:
        self._require_open()
        if self._result is None:
            raise errors.ProgrammingError("The cursor has run no statement")
        return self._result

    def _drop_result(self) -> None:
        if self._result is not None:
            self._result.close()
        self._result = None
