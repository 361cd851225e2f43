"""Spark's filters as HiveQL with bound parameters."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pyspark.sql import datasource as spark


class Sql(NamedTuple):
    text: str
    parameters: tuple[object, ...] = ()


class Operand(NamedTuple):
    """A column's bare name prunes best, but only its value is NULL wherever Spark sees NULL."""

    name: str
    value: Sql


_COMPARISONS = {
    spark.EqualTo: "=",
    spark.GreaterThan: ">",
    spark.GreaterThanOrEqual: ">=",
    spark.LessThan: "<",
    spark.LessThanOrEqual: "<=",
}
_NULL_TESTS = {spark.IsNull: "IS NULL", spark.IsNotNull: "IS NOT NULL"}
_PATTERNS = {
    spark.StringStartsWith: "{}%",
    spark.StringEndsWith: "%{}",
    spark.StringContains: "%{}%",
}


def join(separator: str, parts: Iterable[Sql]) -> Sql:
    listed = list(parts)
    values = tuple(value for part in listed for value in part.parameters)
    return Sql(separator.join(part.text for part in listed), values)


def translate(given: spark.Filter, operands: Mapping[str, Operand | None]) -> Sql | None:
    """A condition that keeps at least Spark's rows, if there is one. Spark checks them again."""
    kind = type(given)
    if kind is spark.Not:
        inner = translate(given.child, operands)
        return inner and Sql(f"NOT ({inner.text})", inner.parameters)
    path: tuple[str, ...] = getattr(given, "attribute", ())
    if len(path) != 1 or (column := operands.get(path[0])) is None:
        return None
    if kind in _NULL_TESTS:
        return join(" ", [column.value, Sql(_NULL_TESTS[kind])])
    if kind is spark.EqualNullSafe:
        return join(" <=> ", [column.value, Sql("?", (given.value,))])
    if kind in _COMPARISONS:
        return Sql(f"{column.name} {_COMPARISONS[kind]} ?", (given.value,))
    if kind is spark.In and given.value:
        return Sql(f"{column.name} IN ({', '.join('?' * len(given.value))})", tuple(given.value))
    # Hive's LIKE has no way to escape a backslash.
    if kind in _PATTERNS and "\\" not in given.value:
        escaped = given.value.replace("%", r"\%").replace("_", r"\_")
        return Sql(f"{column.name} LIKE ?", (_PATTERNS[kind].format(escaped),))
    return None
