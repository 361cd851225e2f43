"""The values that Python has no class for, and DB-API's constructors and type objects."""

import datetime
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, SupportsIndex


@dataclass(frozen=True, order=True)
class Months:
    """A year-month interval."""

    count: int


def _key(value: object) -> tuple[datetime.datetime | datetime.timedelta, int] | None:
    """The plain value and its nanoseconds. Those of pandas have the same attributes."""
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.timetz()), getattr(
            value, "nanosecond", 0
        )
    if isinstance(value, datetime.timedelta):
        plain = datetime.timedelta(value.days, value.seconds, value.microseconds)
        return plain, getattr(value, "nanoseconds", 0)
    return None


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[object, object], Any]:
    def method(self: object, other: object) -> Any:
        return NotImplemented if (key := _key(other)) is None else compare(_key(self), key)

    return method


class _WithNanos:
    """Makes nanoseconds count in comparisons, and survive a pickle. Arithmetic drops them."""

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __hash__(self) -> int:
        return super().__hash__()

    def __repr__(self) -> str:
        return f"<{super().__repr__()} with {self.__dict__}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return (*super().__reduce__()[:2], self.__dict__)


class NanoDatetime(_WithNanos, datetime.datetime):
    """A timestamp that has digits beyond microseconds, which are in `nanosecond`."""

    nanosecond = 0


class NanoTimedelta(_WithNanos, datetime.timedelta):
    """A day-time interval that has digits beyond microseconds, which are in `nanoseconds`."""

    nanoseconds = 0


class TypeGroup:
    """Equals the type codes of a cursor's description, such as "decimal(9,2)", that are in it."""

    def __init__(self, *names: str) -> None:
        self._names = frozenset(names)

    def __eq__(self, other: object) -> bool:
        return other.partition("(")[0] in self._names if isinstance(other, str) else other is self

    def __hash__(self) -> int:
        return hash(self._names)


STRING = TypeGroup("string", "varchar", "char")
BINARY = TypeGroup("binary")
NUMBER = TypeGroup("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
DATETIME = TypeGroup("date", "timestamp", "timestamp with local time zone")
ROWID = TypeGroup("struct<writeid:bigint,bucketid:int,rowid:bigint>")

Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
Binary = bytes
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:  # noqa: N802
    return datetime.datetime.fromtimestamp(ticks).time()
