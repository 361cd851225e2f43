"""Typed HiveQL expressions, generated from a seed, over a table of awkward values."""

import random
import re
from dataclasses import dataclass

# Each column's values, as a text file holds them. Shorter lists repeat.
COLUMNS = {
    "n int": r"0|1|2|3|-1|-2|5|10|\N|4|7",
    "ti tinyint": r"0|1|-1|127|-128|\N|7|42|-100",
    "si smallint": r"300|0|-1|32767|-32768|12|\N|2020|-77|5",
    "i int": r"\N|0|1|-1|2147483647|-2147483648|1000|65|-12345|19991231|86400|3|17",
    "bi bigint": r"9223372036854775807|-9223372036854775808|0|\N|1|-5|1700000000|"
    r"4294967296|123456789012|20|-999",
    "f float": r"0.0|1.5|-2.5|0.1|\N|3.4028235E38|NaN|-0.0|100.125|1.0E-5|16777216",
    "d double": r"0.5|-0.5|2.5|1.005|1.0E20|-1.0E-7|0.0|NaN|Infinity|\N|123456.789|-3.0|255.0",
    "d1 decimal(5,2)": r"0|1.5|-1.5|999.99|-999.99|0.01|\N|2.5|10|12.35",
    "d2 decimal(18,6)": r"123456789012.345678|-0.000001|0|1|\N|3.141593|-250.5|100|0.5",
    "d3 decimal(38,10)": r"9999999999999999999999999999.9999999999|-1|0.0000000001|0|7.25|\N|"
    r"-12345678901234567890.0123456789|1000",
    "d4 decimal(10,0)": r"9999999999|0|-3|\N|15|100|2",
    "s string": r"|abc| Hello World |héllo wörld|a,b,,c|\N|12|-3.75|1e3|2020-02-29|TRUE|"
    r"2021-03-04 05:06:07.89|%a_b|日本語| 7 |0x1F",
    "t string": r"a|b||l|,|o|\N|abc|1| |ö|12|World",
    "vc varchar(8)": r"abc|abc  |\N|42|ünï|2019-1-2|1.50|",
    "ch char(5)": r"abc|\N|7|| a|hello|-1.5",
    "b boolean": r"true|false|\N",
    "dt date": r"1970-01-01|2020-02-29|1969-12-31|\N|2021-01-03|1900-03-01|2099-12-31|"
    r"1582-10-10|2024-01-31|2018-12-31",
    "ts timestamp": r"1970-01-01 00:00:00|2020-02-29 23:59:59.999999999|\N|1969-12-31 23:59:59.5|"
    r"2021-03-14 02:30:00|2021-11-07 01:30:00.123|1900-01-01 12:00:00|2038-01-19 03:14:08|"
    r"2000-01-31 10:20:30",
    "ai array<int>": r"1;2;3|\N|5|3;\N;1;3||-1;0",
    "sa array<string>": r"a;b|b;a;\N;a|\N|abc|;x",
    "m map<string,int>": r"a:1;b:2|\N|abc:\N|1:1",
}
ROW_COUNT = 32

# A family's members, separated by " | ". In a form, {family} stands for any expression of it.
LEAVES = {
    "small": "n | n | 0 | 1 | 2 | 3 | -1",
    "digits": "0 | 1 | 2 | 5 | -1 | -2",
    "int32": "ti | si | i | n | 7 | 3Y | 100S | -1",
    "int": "ti | si | i | bi | bi | 0 | 7 | 3Y | 10L",
    "real": "f | d | d | 2.5D | 1e2",
    "decimal": "d1 | d2 | d3 | d4 | 1.5 | 0.001 | 10BD | -12.50",
    "string": "s | s | t | t | vc | ch | 'a' | '' | '10' | 'b c'",
    "boolean": "b | b | true | false",
    "date": "dt | dt | DATE '2020-01-31'",
    "timestamp": "ts | ts | TIMESTAMP '2001-02-03 04:05:06.7'",
    "ints": "ai",
    "strings": "sa",
    "map": "m",
    "regex": r"'l+' | '^[a-z]' | '(\\d+)' | '(.)(.)' | ',' | '\\s*' | '(?i)WORLD' | '\\p{L}$'",
    "group_regex": r"'(\\d+)' | '(.)(.)' | '([a-z]*)(o)?'",
    "like": r"'a%' | '%o%' | '_b_' | '%' | '\\%a\\_b' | t",
    "pattern": "'yyyy-MM-dd' | 'yy/M/d H:m:s' | 'EEE MMM dd' | 'hh a' | 'D' | 'HH:mm:ss.SSS'",
    "zone": "'UTC' | 'America/Los_Angeles' | 'Asia/Kolkata' | 'GMT+3' | 'PST'",
    "comparison": "= | <> | < | <= | > | >= | <=>",
    "arithmetic": "+ | - | * | / | %",
    "scalar_type": "TINYINT | SMALLINT | INT | BIGINT | FLOAT | DOUBLE | DECIMAL(7,3) | "
    "DECIMAL(38,18) | DECIMAL | STRING | VARCHAR(4) | CHAR(6) | BOOLEAN | TIMESTAMP | DATE",
}
UNIONS = {
    "number": ["int", "real", "decimal"],
    "time": ["date", "timestamp"],
    "time_or_text": ["date", "timestamp", "string"],
    "number_or_text": ["int", "real", "decimal", "string"],
    "scalar": ["int", "real", "decimal", "string", "boolean", "date", "timestamp"],
    "array": ["ints", "strings"],
}
FORMS = {
    "int32": "length({string}) | octet_length({string}) | character_length({string}) | "
    "ascii({string}) | instr({string}, {string}) | locate({string}, {string}, {small}) | "
    "find_in_set({string}, {string}) | levenshtein({string}, {string}) | size({array}) | "
    "size({map}) | hash({scalar}) | hash({scalar}, {array}) | murmur_hash({scalar}) | "
    "year({time_or_text}) | quarter({time}) | month({time_or_text}) | day({time}) | "
    "hour({time_or_text}) | minute({time}) | second({timestamp}) | weekofyear({time_or_text}) | "
    "dayofweek({time}) | datediff({time_or_text}, {time}) | CAST({number_or_text} AS INT) | "
    "{ints}[{small}] | {map}[{string}] | field({string}, {string}, {string})",
    "int": "({int} + {int}) | ({int} - {int}) | ({int} * {int}) | ({int} % {int}) | "
    "({int} DIV {int}) | (- {int}) | ({int} & {int}) | ({int}|{int}) | ({int} ^ {int}) | "
    "(~ {int}) | abs({int}) | pmod({int}, {int}) | shiftleft({int}, {int32}) | "
    "shiftright({int}, {int32}) | shiftrightunsigned({int}, {int32}) | floor({real}) | "
    "ceil({real}) | round({int}, {digits}) | bround({int}, {digits}) | factorial({small}) | "
    "crc32({string}) | unix_timestamp({time}) | CAST({number_or_text} AS BIGINT) | "
    "greatest({int}, {int}) | coalesce({int}, {int}) | {int32} | {int32} | {int32} | {int32}",
    "real": "({real} {arithmetic} {number}) | ({int} / {int}) | "
    "({string} {arithmetic} {number}) | abs({real}) | (- {real}) | round({real}) | "
    "round({real}, {digits}) | bround({real}, {digits}) | sqrt({number_or_text}) | "
    "cbrt({number}) | exp({number}) | ln({number}) | log10({number}) | log2({number}) | "
    "log({number}, {number}) | pow({number}, {number}) | sin({number}) | cos({number}) | "
    "atan({number}) | asin({number}) | degrees({number}) | radians({number}) | sign({real}) | "
    "pmod({real}, {number}) | months_between({time}, {time}) | CAST({number_or_text} AS DOUBLE) | "
    "CAST({number_or_text} AS FLOAT)",
    "decimal": "({decimal} {arithmetic} {decimal}) | ({decimal} {arithmetic} {int}) | "
    "({int} {arithmetic} {decimal}) | (- {decimal}) | abs({decimal}) | round({decimal}) | "
    "round({decimal}, {digits}) | bround({decimal}, {digits}) | floor({decimal}) | "
    "ceil({decimal}) | sign({decimal}) | pmod({decimal}, {decimal}) | "
    "trunc({decimal}, {digits}) | least({decimal}, {int}) | coalesce({decimal}, {decimal}) | "
    "CAST({number_or_text} AS DECIMAL(12,4))",
    "string": "concat({string}, {scalar}) | ({string} || {string}) | upper({string}) | "
    "concat_ws({string}, {string}, {strings}) | lower({string}) | initcap({string}) | "
    "trim({string}) | ltrim({string}) | rtrim({string}) | reverse({string}) | "
    "substr({string}, {small}) | substr({string}, {small}, {small}) | repeat({string}, {small}) | "
    "substring_index({string}, {string}, {small}) | lpad({string}, {small}, {string}) | "
    "rpad({string}, {small}, {string}) | space({small}) | replace({string}, {string}, {string}) | "
    "translate({string}, {string}, {string}) | regexp_replace({string}, {regex}, '<$0>') | "
    "regexp_extract({string}, {group_regex}, 1) | soundex({string}) | hex({int}) | "
    "hex({string}) | hex(unhex({string})) | bin({int}) | conv({string}, 16, 10) | "
    "conv({int}, 10, -7) | base64(CAST({string} AS BINARY)) | md5({string}) | sha1({string}) | "
    "sha2({string}, 256) | format_number({number}, 2) | date_format({time_or_text}, {pattern}) | "
    "quote({string}) | from_unixtime({int32}) | from_unixtime({int32}, {pattern}) | "
    "add_months({time}, {small}) | last_day({time_or_text}) | next_day({time}, 'TU') | "
    "trunc({time}, 'MM') | mask({string}) | elt({small}, {string}, {string}) | "
    "CAST({scalar} AS STRING) | {strings}[{small}] | nvl({string}, {number}) | "
    "coalesce({string}, {string})",
    "boolean": "({number_or_text} {comparison} {number_or_text}) | "
    "({number} {comparison} {number}) | ({string} {comparison} {string}) | "
    "({time} {comparison} {time_or_text}) | ({boolean} AND {boolean}) | "
    "({boolean} OR {boolean}) | (NOT {boolean}) | ({scalar} IS NULL) | ({boolean} IS NOT TRUE) | "
    "({number} BETWEEN {number} AND {number}) | ({number} IN ({number}, {number})) | "
    "({string} NOT IN ({string}, {string})) | ({string} LIKE {like}) | ({string} RLIKE {regex}) | "
    "array_contains({strings}, 'a') | ({number} IS DISTINCT FROM {number}) | "
    "CAST({number_or_text} AS BOOLEAN)",
    "date": "to_date({time_or_text}) | date_add({time_or_text}, {small}) | date_sub({time}, si) | "
    "CAST({time_or_text} AS DATE) | ({date} + INTERVAL '1-1' YEAR TO MONTH) | "
    "greatest({date}, {date})",
    "timestamp": "CAST({time_or_text} AS TIMESTAMP) | "
    "({time} + INTERVAL '1 2:3:4.5' DAY TO SECOND) | ({timestamp} - INTERVAL '1' MONTH) | "
    "from_utc_timestamp({timestamp}, {zone}) | to_utc_timestamp({timestamp}, {zone}) | "
    "floor_hour({timestamp}) | coalesce({timestamp}, {date})",
    "ints": "array({int32}, {int32}) | sort_array({ints}) | map_values({map}) | "
    "array_distinct({ints}) | array_union(ai, ai)",
    "strings": "split({string}, {regex}) | map_keys({map}) | sort_array({strings}) | "
    "array_remove({strings}, 'a') | array_except({strings}, sa)",
    "any": "CAST({scalar} AS {scalar_type}) | CAST({scalar} AS {scalar_type}) | "
    "if({boolean}, {number_or_text}, {number_or_text}) | nullif({number}, {number}) | "
    "CASE WHEN {boolean} THEN {number} WHEN {boolean} THEN {number} END | "
    "CASE {int} WHEN {int} THEN {string} ELSE {string} END | coalesce({number}, {number}) | "
    "greatest({number_or_text}, {number_or_text}) | ({time} - {time}) | "
    "array({number}, {number}) | named_struct('x', {scalar}, 'y', {array}) | map('k', {scalar}) | "
    "str_to_map({string}, ',', 'b') | array_min({array}) | array_join({strings}, '-')",
}
SLOT = re.compile(r"\{([a-z][a-z_0-9]+)\}")


@dataclass(frozen=True)
class Expression:
    text: str
    form: str
    operands: tuple["Expression", ...]  # those that are not leaves
    slots: tuple[str, ...]  # what stands in each slot of the form


def table_text() -> str:
    """Rows with a leading id; the fields are separated by |, items by ; and keys by :."""
    columns = [values.split("|") for values in COLUMNS.values()]
    rows = ([str(row), *(c[row % len(c)] for c in columns)] for row in range(ROW_COUNT))
    return "".join("|".join(row) + "\n" for row in rows)


def create_table(location: object) -> str:
    return (
        f"CREATE EXTERNAL TABLE IF NOT EXISTS samples (id int, {', '.join(COLUMNS)}) "
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY '\073' "
        f"MAP KEYS TERMINATED BY ':' LOCATION '{location}'"
    )


def _fill(form: str, depth: int, dice: random.Random) -> Expression:
    operands, slots = [], []

    def operand(slot: re.Match[str]) -> str:
        family = dice.choice(UNIONS.get(slot[1], [slot[1]]))
        if family not in FORMS or depth == 0 or dice.random() < 0.6:
            slots.append(dice.choice(LEAVES[family].split(" | ")))
        else:
            operands.append(_generate(family, depth - 1, dice))
            slots.append(operands[-1].text)
        return slots[-1]

    text = SLOT.sub(operand, form)
    return Expression(text, form, tuple(operands), tuple(slots))


def _generate(family: str, depth: int, dice: random.Random) -> Expression:
    form = dice.choice(FORMS[family].split(" | "))
    if alias := SLOT.fullmatch(form):
        return _generate(alias[1], depth, dice)
    return _fill(form, depth, dice)


def generate(seed: int, count: int) -> list[Expression]:
    """At least `count` different expressions. Each comes after its operands."""
    dice = random.Random(seed)
    found: dict[str, Expression] = {}

    def add(expression: Expression) -> None:
        for operand in expression.operands:
            add(operand)
        found.setdefault(expression.text, expression)

    while len(found) < count:
        add(_generate(dice.choice(list(FORMS)), 2, dice))
    return list(found.values())


def leaves() -> list[str]:
    """The leaves that are expressions, unlike an operator or a type."""
    families = LEAVES.keys() - {"comparison", "arithmetic", "scalar_type"}
    return sorted({leaf for family in families for leaf in LEAVES[family].split(" | ")})
