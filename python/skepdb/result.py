"""What one statement returns."""

import sys
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from skepdb import _native, errors

if TYPE_CHECKING:
    import pandas
    import pyarrow

Row = tuple[Any, ...]


class Column(NamedTuple):
    """An entry of DB-API's `description`. `type_code` is the type as Hive spells it."""

    name: str
    type_code: str
    display_size: None = None
    internal_size: int | None = None
    precision: int | None = None
    scale: int | None = None
    null_ok: bool = True


def _describe(name: str, type_code: str) -> Column:
    kind, _, rest = type_code.partition("(")
    if kind == "decimal":
        precision, scale = map(int, rest.rstrip(")").split(","))
        return Column(name, type_code, precision=precision, scale=scale)
    length = int(rest.rstrip(")")) if kind in ("char", "varchar") else None
    return Column(name, type_code, internal_size=length)


def _levels_to_user() -> int:
    """The `stacklevel` of the nearest caller outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level


class Result:
    """Rows that are computed as they are read. They can be read once, as tuples or as Arrow."""

    def __init__(self, native: _native.Result) -> None:
        self._native = native
        self._rows: Iterator[Row] = iter(())
        self._fetched = 0
        self._ended = False
        columns = native.columns()
        self.description = None if columns is None else tuple(_describe(*c) for c in columns)
        self._warn()

    @property
    def rowcount(self) -> int:
        """The rows that were changed, or those of a query once all are fetched; else -1."""
        changed = self._native.changed_rows()
        return changed if changed is not None else self._fetched if self._ended else -1

    def __iter__(self) -> "Result":
        return self

    def __next__(self) -> Row:
        row = next(self._rows, None)
        if row is None:
            self._rows = iter(self._next_rows())
            return next(self._rows)
        return row

    def fetchone(self) -> Row | None:
        return next(self, None)

    def fetchmany(self, size: int) -> list[Row]:
        return list(islice(self, size))

    def fetchall(self) -> list[Row]:
        rows = list(self._rows)
        while more := self._next_rows():
            rows += more
        return rows

    def __arrow_c_schema__(self) -> object:
        self._require_rows()
        return self._native.schema()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        """As the protocol allows, `requested_schema` is ignored."""
        self._require_rows()
        return self._native.stream()

    def to_arrow(self) -> "pyarrow.Table":
        """As `pyarrow.table(result)`, but a failure is one of this package's exceptions."""
        import pyarrow

        try:
            table = pyarrow.RecordBatchReader.from_stream(self).read_all()
        except pyarrow.ArrowInvalid as error:
            self._native.raise_failure()
            raise errors.InterfaceError(str(error)) from None
        self._warn()
        return table

    def to_pandas(self) -> "pandas.DataFrame":
        """With Arrow's types, since NumPy's would turn integers that have NULLs into floats."""
        import pandas

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)

    def close(self) -> None:
        """Ends the statement if it is still running. Dropping the result does so too."""
        self._rows = iter(())
        self._native.close()

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_rows(self) -> None:
        if self.description is None:
            raise errors.ProgrammingError("The statement returns no rows")

    def _next_rows(self) -> list[Row]:
        self._require_rows()
        rows = self._native.next_rows()
        self._fetched += len(rows)
        if not rows:
            self._ended = True
            self._warn()
        return rows

    def _warn(self) -> None:
        for message in self._native.take_warnings():
            warnings.warn(message, errors.Warning, stacklevel=_levels_to_user())
