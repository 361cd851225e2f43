"""Compares an engine's answer with the reference's."""

from decimal import Decimal
from typing import Any

from bench.engines import Rows

# DuckDB computes averages and quotients as doubles.
DOUBLE_ERROR = Decimal("1e-12")


def _same_cell(expected: Any, actual: Any) -> bool:
    if not isinstance(expected, float | Decimal) or not isinstance(actual, int | float | Decimal):
        return str(expected) == str(actual)
    wanted, got = Decimal(str(expected)), Decimal(str(actual))
    # Each dialect has its own rule for a result's scale; the digits that it keeps must be right.
    half_unit = Decimal("0.5").scaleb(min(int(got.as_tuple().exponent), -2))
    noise = abs(wanted) * DOUBLE_ERROR if isinstance(expected, float) else 0
    return abs(wanted - got) <= half_unit + noise


def _same_row(expected: Any, actual: Any) -> bool:
    return len(expected) == len(actual) and all(map(_same_cell, expected, actual))


def difference(expected: Rows, actual: Rows) -> str | None:
    """The first difference, if there is one."""
    if len(expected) != len(actual):
        return f"{len(actual)} rows, not {len(expected)}"
    for number, (wanted, got) in enumerate(zip(expected, actual, strict=True), start=1):
        if not _same_row(wanted, got):
            return f"row {number} is {list(got)}, not {list(wanted)}"
    return None
