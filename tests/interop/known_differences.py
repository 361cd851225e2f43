"""The places where Skep does not follow Hive, because Hive contradicts itself there.

Each is a test of one differing cell, and its docstring gives the contradiction.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Cell:
    type: str
    value: str

    @property
    def number(self) -> Decimal | None:
        return Decimal(self.value) if re.fullmatch(r"-?[\d.]+(E-?\d+)?", self.value) else None

    @property
    def decimal(self) -> Decimal | None:
        return self.number if self.type.startswith("decimal") else None


@dataclass(frozen=True)
class Difference:
    text: str
    form: str
    arguments: Sequence[Cell]  # in this row
    ours: Cell
    theirs: Cell

    def calls(self, *names: str) -> bool:
        return self.form.startswith(tuple(f"{name}(" for name in names))

    def gives(self, ours: str, theirs: str) -> bool:
        return bool(re.fullmatch(ours, self.ours.value) and re.fullmatch(theirs, self.theirs.value))

    def has_null_argument(self) -> bool:
        return any(argument.value == "NULL" for argument in self.arguments)


KINDS: list[Callable[[Difference], bool]] = []


def kind(test: Callable[[Difference], bool]) -> Callable[[Difference], bool]:
    KINDS.append(test)
    return test


def explain(difference: Difference) -> str | None:
    return next((test.__name__ for test in KINDS if test(difference)), None)


@kind
def decimal_passed_as_38_18(d: Difference) -> bool:
    """CAST(d AS DOUBLE) and sqrt(d) are NULL for a decimal of over 20 whole digits, and drop the
    digits after the 18th of its fraction. d + 0D does neither."""
    decimals = [number for argument in d.arguments if (number := argument.decimal)]
    if d.ours.type.startswith("decimal"):
        return False
    if any(abs(number) >= 10**20 for number in decimals):
        return d.theirs.value == "NULL"
    return d.ours.type in ("float", "double") and any(
        re.search(r"\.\d{18}0*[1-9]", f"{number:f}") for number in decimals
    )


@kind
def trunc_through_64_bits(d: Difference) -> bool:
    """trunc(d, 2) of 28 nines is 50769442703052636.15, though trunc(d, 0) of 18 nines is right."""
    number = d.arguments[0].decimal if d.calls("trunc") else None
    return bool(number and abs(number) * 10 ** Decimal(d.arguments[1].value) >= 2**63)


@kind
def pmod_rounds_a_sum(d: Difference) -> bool:
    """pmod(a, b) is not a % b for positive decimals if a + b has over 38 digits."""
    divisor = d.arguments[1].decimal if d.calls("pmod") else None
    return bool(divisor and len(divisor.as_tuple().digits) >= 37)


@kind
def between_null_bound(d: Difference) -> bool:
    """5 BETWEEN 7 AND n is false if n is the literal NULL, but NULL if n is a column that is."""
    return " BETWEEN " in d.form and d.has_null_argument() and d.gives("false", "NULL")


@kind
def division_by_zero_is_not_null(d: Difference) -> bool:
    """a / 0 is NULL, yet the planner takes it for a value: coalesce(a / 0, 1) is NULL."""
    return False


@kind
def nullif_compares_in_first_type(d: Difference) -> bool:
    """nullif(i, 0.001) is NULL for an INT of 0, though i = 0.001 is false."""
    return (
        d.calls("nullif")
        and d.arguments[0].type != d.arguments[1].type
        and d.theirs.value == "NULL"
    )


@kind
def greatest_skips_first_text(d: Difference) -> bool:
    """greatest('a', 0.5D) is 0.5, and greatest(0.5D, 'a') is NULL."""
    return (
        d.calls("greatest")
        and d.ours == Cell("double", "NULL")
        and d.arguments[0].type.startswith(("string", "varchar", "char"))
        and d.arguments[0].number is None
    )


@kind
def stored_text_equals_no_other(d: Difference) -> bool:
    """array_remove(sa, 'a') keeps an 'a' read from a text file, where array_contains(sa, 'a') finds
    it. So too array_except, and m[t] for a map and a key that are both stored."""
    if d.form == "{map}[{string}]":
        return d.theirs.value == "NULL" and d.arguments[1].value != "NULL"
    return d.calls("array_remove", "array_except") and len(d.theirs.value) > len(d.ours.value)


@kind
def conv_reads_previous_row(d: Difference) -> bool:
    """conv('', 16, 10) is 0 or NULL, or throws, as the row before it decides."""
    return d.calls("conv") and d.arguments[0].value.strip() == "" and d.ours.value == "NULL"


@kind
def unhex_takes_a_sign(d: Difference) -> bool:
    """unhex('-1') is FF, though a text with other characters that are no digits is NULL."""
    return d.calls("hex(unhex") and "-" in d.arguments[0].value and d.ours.value == "NULL"


@kind
def months_in_julian_calendar(d: Difference) -> bool:
    """Adding months to a date before 1582-10-15 moves its day, but add_months does not."""
    return "MONTH)" in d.form and min(d.arguments[0].value, d.ours.value) < "1582-10-15"


@kind
def fraction_before_1970(d: Difference) -> bool:
    """b + (a - b) is a second away from a if just one of them has a fraction and is before 1970."""
    return d.form == "({time} - {time})" and any(
        argument.value < "1970" and "." in argument.value for argument in d.arguments
    )


@kind
def char_result_not_padded(d: Difference) -> bool:
    """upper(c) has the type CHAR(5), yet is printed without the padding that a CHAR(5) has."""
    return d.ours.type.startswith("char") and d.ours.value.rstrip(" ") == d.theirs.value.rstrip(" ")


@kind
def sum_with_literal_zero(d: Difference) -> bool:
    """x + 0 keeps the sign of a negative zero, and x + y for a y of 0 does not."""
    return "{arithmetic}" in d.form and d.gives(r"0\.0", r"-0\.0")
