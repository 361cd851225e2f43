"""A session on a warehouse."""

import atexit
import os
import re
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from skepdb import _native, errors
from skepdb.cursor import Cursor
from skepdb.result import Result

Settings = Mapping[str, str | int | float | bool]

# What pyarrow calls a level of a pandas index that has no name.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")

_INSERT_SETTINGS: Settings = {
    "hive.variable.substitute": False,
    "hive.support.quoted.identifiers": "column",
    "skep.insert.check.field.names": True,
}


class ArrowStream(Protocol):
    """A table, data frame or reader of pyarrow, pandas, Polars, DuckDB or this package."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


_open_connections: "weakref.WeakSet[Connection]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for connection in list(_open_connections):
        connection.close()


def as_text(settings: Settings | None) -> dict[str, str]:
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in (settings or {}).items()
    }


def _default_warehouse() -> str | Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return os.environ.get("SKEP_WAREHOUSE") or Path(data) / "skep" / "warehouse"


def _checked(parameters: Sequence[object]) -> Sequence[object]:
    if isinstance(parameters, str | bytes | Mapping) or not hasattr(parameters, "__getitem__"):
        kind = type(parameters).__name__
        raise errors.ProgrammingError(f"Parameters are a sequence, one for each ?, not a {kind}")
    return parameters


class Connection:
    """Threads may share a connection. Its statements then take turns."""

    Warning = errors.Warning
    Error = errors.Error
    InterfaceError = errors.InterfaceError
    DatabaseError = errors.DatabaseError
    DataError = errors.DataError
    OperationalError = errors.OperationalError
    IntegrityError = errors.IntegrityError
    InternalError = errors.InternalError
    ProgrammingError = errors.ProgrammingError
    NotSupportedError = errors.NotSupportedError

    def __init__(
        self,
        warehouse: str | os.PathLike[str] | None = None,
        metastore: str | None = None,
        *,
        database: str | None = None,
        settings: Settings | None = None,
        variables: Settings | None = None,
        autocommit: bool = True,
    ) -> None:
        """The arguments are those of the program `skep`; `variables` are its `--hivevar`.

        Without `autocommit`, a statement that changes rows begins a transaction.
        """
        folder = os.fspath(_default_warehouse() if warehouse is None else warehouse)
        if not folder:
            raise errors.ProgrammingError("The warehouse needs the path of a folder")
        self.autocommit = autocommit
        self._closed = False
        self._native = _native.Connection(
            folder, metastore or "", as_text(settings), as_text(variables)
        )
        _open_connections.add(self)
        if database is not None:
            self.sql(f"USE {_native.quote_name(database)}")

    def sql(
        self,
        text: str,
        parameters: Sequence[object] | None = None,
        *,
        settings: Settings | None = None,
    ) -> Result:
        """Runs one statement until it has rows or has ended. `settings` hold for it alone."""
        return self._run(text, [() if parameters is None else parameters], settings)

    def cursor(self) -> Cursor:
        self._require_open()
        return Cursor(self)

    def execute(self, operation: str, parameters: Sequence[object] | None = None) -> Cursor:
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Sequence[object]]) -> Cursor:
        return self.cursor().executemany(operation, seq_of_parameters)

    def executescript(self, script: str) -> Cursor:
        """Runs statements that semicolons divide. The cursor has the result of the last."""
        cursor = self.cursor()
        for statement in _native.split_script(script):
            # A query that would fail on a later row must stop the script.
            while cursor.description is not None and cursor.fetchmany(10_000):
                pass
            cursor.execute(statement)
        return cursor

    def register(self, name: str, data: ArrowStream) -> None:
        """Lets this connection's queries read `data` as the table `name`, any number of times."""
        self._register(name, data)

    def unregister(self, name: str) -> None:
        self._require_open()
        self._native.unregister(name)

    def insert(self, table: str, data: ArrowStream, *, overwrite: bool = False) -> int:
        """Writes `data` as one INSERT, matching columns by name. Returns the number of rows."""
        target = _native.quote_table(table)
        source = f"arrow_{uuid.uuid4().hex}"
        names = self._register(source, data)
        verb = "INSERT OVERWRITE" if overwrite else "INSERT INTO"
        try:
            columns = ", ".join(map(_native.quote_name, self._without_index(names, target)))
            text = f"{verb} TABLE {target} ({columns}) SELECT {columns} FROM {source}"
            return self.sql(text, settings=_INSERT_SETTINGS).rowcount
        finally:
            if not self._closed:
                self.unregister(source)

    @property
    def in_transaction(self) -> bool:
        return not self._closed and self._native.in_transaction()

    def begin(self) -> None:
        self.sql("BEGIN")

    def commit(self) -> None:
        self._end_transaction("COMMIT")

    def rollback(self) -> None:
        self._end_transaction("ROLLBACK")

    @contextmanager
    def transaction(self) -> Iterator["Connection"]:
        """Commits the block's statements together, unless it raises."""
        self.begin()
        try:
            yield self
        except BaseException:
            if self.in_transaction:
                self.rollback()
            raise
        self.commit()

    def cancel(self) -> None:
        """From another thread, makes the running statement raise OperationalError."""
        self._native.cancel()

    def close(self) -> None:
        """Ends the running statement, and rolls back the open transaction."""
        self._closed = True
        self._native.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        """Commits, unless the block raised, and closes."""
        try:
            if kind is None and self.in_transaction:
                self.commit()
        finally:
            self.close()

    def _require_open(self) -> None:
        if self._closed:
            raise errors.InterfaceError("The connection is closed")

    def _run(
        self, text: str, runs: Iterable[Sequence[object]], settings: Settings | None = None
    ) -> Result:
        self._require_open()
        return Result(
            self._native.execute(text, map(_checked, runs), as_text(settings), self.autocommit)
        )

    def _register(self, name: str, data: ArrowStream) -> list[str]:
        self._require_open()
        if not hasattr(data, "__arrow_c_stream__"):
            kind = type(data).__name__
            raise errors.ProgrammingError(
                f"A {kind} is not Arrow data: it has no __arrow_c_stream__"
            )
        return self._native.register(name, data.__arrow_c_stream__(), isinstance(data, Sized))

    def _without_index(self, names: list[str], table: str) -> list[str]:
        """Leaves out the unnamed levels of a pandas index that the table has no column for."""
        levels = set(filter(_UNNAMED_INDEX.fullmatch, names))
        if levels:
            levels -= {row[0] for row in self.sql(f"DESCRIBE {table}", settings=_INSERT_SETTINGS)}
        # With nothing else to write, the INSERT refuses them by name.
        return [name for name in names if name not in levels] or names

    def _end_transaction(self, statement: str) -> None:
        self._require_open()
        if self.in_transaction:
            self.sql(statement)
