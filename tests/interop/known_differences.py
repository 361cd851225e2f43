"""The places where Skep does not follow Hive, because Hive contradicts itself there.

Each is a test of one differing cell, and its docstring gives the contradiction.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tests.interop.expressions import COLUMNS, Expression

COLUMN_NAMES = {column.split()[0] for column in COLUMNS}


def is_constant(text: str) -> bool:
    return COLUMN_NAMES.isdisjoint(re.findall(r"\w+", re.sub("'[^']*'", "", text)))


@dataclass(frozen=True)
class Cell:
    type: str
    value: str
    text: str = ""  # of its expression

    @property
    def is_constant(self) -> bool:
        return is_constant(self.text)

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
    digits after the 18th of its fraction. So sign(d) is NULL where d > 0 is true."""
    decimals = [number for argument in d.arguments if (number := argument.decimal)]
    if d.ours.type.startswith("decimal"):
        return False
    if any(abs(number) >= 10**20 for number in decimals):
        is_compared_with_null = " DISTINCT " in d.form and d.has_null_argument()
        return d.theirs.value == "NULL" or is_compared_with_null
    return (d.ours.type in ("float", "double") or d.calls("sign")) and any(
        re.search(r"\.\d{18}0*[1-9]", f"{number:f}") for number in decimals
    )


@kind
def trunc_through_64_bits(d: Difference) -> bool:
    """trunc(d, 2) of 28 nines is 50769442703052636.15, though trunc(d, 0) of 18 nines is right."""
    number = d.arguments[0].decimal if d.calls("trunc") else None
    return bool(number and abs(number) * 10 ** Decimal(d.arguments[1].value) >= 2**63)


@kind
def rounded_twice_at_38_digits(d: Difference) -> bool:
    """With a b of nearly 38 digits, pmod(a, b) is not a % b for positive decimals, and a / b can
    round up from below a half. Both are then off in their last digit."""
    if not (d.calls("pmod") or "{arithmetic}" in d.form) or None in (
        d.ours.decimal,
        d.theirs.decimal,
    ):
        return False
    ours, theirs = (int(cell.value.replace(".", "")) for cell in (d.ours, d.theirs))
    return len(d.arguments[1].value.lstrip("-0.")) > 37 and abs(ours - theirs) <= 2


@kind
def between_null_bound(d: Difference) -> bool:
    """For an n that is NULL, 5 BETWEEN 7 AND n is false, but NULL with columns for 5 and 7."""
    if d.form == "(NOT {boolean})":
        return " BETWEEN " in d.text and d.gives("true", "NULL")
    return " BETWEEN " in d.form and d.has_null_argument() and d.gives("false", "NULL")


@kind
def null_from_arithmetic_is_a_value(d: Difference) -> bool:
    """a / 0 and a decimal that overflows are NULL, yet (a / 0) IS NULL is false, and
    coalesce(a / 0, 1) is NULL."""
    if d.arguments[0].value != "NULL" or not re.search(" [-+*/] ", d.arguments[0].text):
        return False
    if d.form.endswith(" IS NULL)"):
        return d.gives("true", "false")
    return d.calls("coalesce") and d.theirs.value == "NULL"


@kind
def null_in_list_of_misfits(d: Difference) -> bool:
    """For an INT that is NULL, i IN (1.5, 2.5) is false, though i = 1.5 OR i = 2.5 is NULL."""
    return (
        " IN " in d.form
        and d.gives("NULL", "false")
        and d.arguments[0].type.endswith("int")
        and all(candidate.is_constant and "." in candidate.value for candidate in d.arguments[1:])
    )


@kind
def constant_quotient_is_not_rounded(d: Difference) -> bool:
    """10BD / 7 is 1.428571, yet 0.001 / (10BD / 7) is 0.0007. A quotient of columns is rounded
    before it is used."""
    return None not in (d.ours.number, d.theirs.number) and any(
        argument.decimal and argument.is_constant and " / " in argument.text
        for argument in d.arguments
    )


@kind
def inner_cast_is_dropped(d: Difference) -> bool:
    """CAST(CAST(d AS STRING) AS BOOLEAN) is false for 0.0, though the text '0.0' casts to true."""
    return (
        d.text.endswith(" AS STRING) AS BOOLEAN)")
        and d.arguments[0].number == 0
        and d.gives("true", "false")
    )


@kind
def text_is_a_date_only_in_places(d: Difference) -> bool:
    """'12000-01-31' is no TIMESTAMP, '12000-01-31 10:20:30' is one that prints as 10:20:3030, and
    the year 0 prints as 0001. '10:20:30' is today to to_date, and NULL to date_add."""
    if d.calls("date_add") and re.match(r"\d\d:\d\d", d.arguments[0].value):
        return d.theirs.value == "NULL"
    year = re.compile(r"\+?(\d{5,}|0+)-\d\d?-\d\d?\b")
    return any(year.match(argument.value) for argument in d.arguments)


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
def conv_misreads_its_buffer(d: Difference) -> bool:
    """conv('', 16, 10) is 0 or NULL as the row before it decides. A number of over 64 bits gives
    2^64 - 1, but only its low bits if the first 16 digits are at least 2^63."""
    if not d.calls("conv"):
        return False
    if d.ours.value == "NULL":
        return d.arguments[0].value.strip() == ""
    return d.ours.number == 2**64 - 1 and bool(
        re.match("[89a-f][0-9a-f]{16}", d.arguments[0].value)
    )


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
def sign_of_zero_with_constants(d: Difference) -> bool:
    """x + 0 keeps the sign of a negative zero, and x + y for a y of 0 does not. The negation of a
    constant 0.0 is 0.0, and that of a column's is -0.0."""
    return (
        d.ours.number == 0 == d.theirs.number
        and d.ours.type in ("float", "double")
        and (
            all(argument.is_constant for argument in d.arguments)
            or any(argument.is_constant and argument.number == 0 for argument in d.arguments)
        )
    )


def only_digits_differ(expression: Expression, ours: str, theirs: str) -> bool:
    """The one difference of types. A decimal made with a constant has more digits or fewer, as the
    planner happens to fold the constant: d + 7 is a DECIMAL(6,2), but inside floor() a
    DECIMAL(13,2)."""
    shapes = {re.sub(r"\(\d+,\d+\)", "", name) for name in (ours, theirs)}
    return len(shapes) == 1 and "decimal" in ours and is_folded(expression)


def is_folded(expression: Expression) -> bool:
    """Whether it holds a computed constant, a condition that may fold, or a literal in floor()."""
    folding = r"(floor|ceil)\(.*\b\d|coalesce\(-?\d|CASE.* WHEN (true|false) |if\(.* IN \("
    if re.match(folding, expression.text):
        return True
    return any(is_constant(operand.text) or is_folded(operand) for operand in expression.operands)
