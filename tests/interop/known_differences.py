"""Where Skep's answer is known not to be Hive's."""

import re

HIVE_NULL = r".*Hive's 'NULL'$"

# The reason, and a pattern for "expression => evidence". In these Hive contradicts itself.
HIVE_FAULTS = {
    "Hive loses a decimal of over 20 whole digits in functions, and near 38 digits in products": (
        r"\bd3\b.* => row (0|8|16|24) |^\w+\(.*(\bd[23]|\* bi|bi \*).* => row" + HIVE_NULL
    ),
    "Hive's trunc takes a decimal through 64 bits": r"^trunc\(.*\b(d2|d3|bi)\b.* => row",
    "Hive's BETWEEN is NULL for a NULL bound from a column, but not for a literal one": (
        r" BETWEEN .* is 'false'" + HIVE_NULL
    ),
    "Hive's IN is false for NULL when no constant fits the column's type": (
        r" IN \(.*\d\.\d.* is 'NULL', Hive's 'false'"
    ),
    "Hive's nullif compares in its first argument's type, unlike =": r"^nullif\(" + HIVE_NULL,
    "Hive's greatest ignores text that is no number, but only as the first argument": (
        r"^greatest\(.* is 'NULL', Hive's '[-\dIN]"
    ),
    "Hive finds no array element or map key of a text table equal to a computed one": (
        r"^array_(remove|except)\(|^m\[.*" + HIVE_NULL
    ),
    "Hive's conv reads the previous row's bytes for an empty string": (
        r"^conv\(.*, 16, 10\) => row \d+ is 'NULL'"
    ),
    "Hive's unhex takes a minus sign for a digit": r"^hex\(unhex\(.* is 'NULL', Hive's '\w*F",
    "Hive adds months in the Julian calendar before 1582-10-15, and days in the Gregorian": (
        r"INTERVAL.* is '158\d-"
    ),
    "Hive's difference of timestamps is a second off for a fraction before 1970": (
        r" - .* => row (3|12|21|30|5) is '-?\d+ [\d:.]+', Hive's '-?\d+ "
    ),
    "Hive prints the CHAR that some functions return without its padding": (
        r"^(upper|lower|concat|mask)\(.* is '(?P<kept>.*?) +', Hive's '(?P=kept) *'$"
    ),
    "Hive's x + 0 keeps the sign of a negative zero, unlike its x + y": r" is '0.0', Hive's '-0.0'",
    "Hive drops the cast of an integer literal to DECIMAL from a sum, but not from a product": (
        r"CAST\(-?\d+[YSL]? AS DECIMAL.* => the type is decimal"
    ),
}

# In these Skep is at fault.
GAPS = {
    "Some FLOATs and DOUBLEs print with fewer digits than in Java 17": (
        r" is '\D*(?P<lead>\d\.\d{4})\d+(?P<power>E-?\d+).*Hive's '\D*(?P=lead)\d+(?P=power)"
    ),
    "IN, BETWEEN and nullif refuse a BIGINT of over 15 digits beside a DOUBLE": (
        r"( IN \(| BETWEEN |^nullif).* may lose digits"
    ),
    "A decimal's digits differ beside a constant from round, trunc or coalesce": (
        r"(round|trunc|coalesce)\(-?\d.* => the type is decimal"
    ),
    "CASE of a number and then a VARCHAR or CHAR has that type, not STRING": (
        r"=> the type is (var)?char\(\d+\), Hive's string"
    ),
    "A time of day alone is no TIMESTAMP; Hive puts it on today's date": (
        r"'HH:mm:ss.SSS'.* is 'NULL'"
    ),
    "substring_index of an empty text or delimiter is NULL for a NULL count, not empty": (
        r"^substring_index\(.* is 'NULL', Hive's ''$"
    ),
}


def explain(expression: str, evidence: str) -> str | None:
    case = f"{expression} => {evidence}"
    known = HIVE_FAULTS | GAPS
    return next((reason for reason, pattern in known.items() if re.search(pattern, case)), None)
