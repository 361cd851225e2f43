"""Every type, to and from Python and Arrow."""

import pickle
import random
from collections import namedtuple
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy
import pandas
import pyarrow as pa
import pytest

import skepdb

UTC = timezone.utc
WIDE = "-1234567890123456789012345678.0123456789"
UNION = pa.struct({"tag": pa.int8(), "field0": pa.int32(), "field1": pa.string()})
SAME = object()

# An expression, its Python value, its Arrow type, and the value that pyarrow gives for it.
TYPES = [
    ("NULL", None, pa.null(), SAME),
    ("true", True, pa.bool_(), SAME),
    ("-128Y", -128, pa.int8(), SAME),
    ("300S", 300, pa.int16(), SAME),
    ("70000", 70000, pa.int32(), SAME),
    ("9223372036854775807L", 2**63 - 1, pa.int64(), SAME),
    ("CAST(0.5 AS FLOAT)", 0.5, pa.float32(), SAME),
    ("0.1D", 0.1, pa.float64(), SAME),
    ("CAST(-1.5 AS DECIMAL(9,2))", Decimal("-1.50"), pa.decimal128(9, 2), SAME),
    (f"CAST('{WIDE}' AS DECIMAL(38,10))", Decimal(WIDE), pa.decimal128(38, 10), SAME),
    ("'größer als zwölf Bytes'", "größer als zwölf Bytes", pa.string(), SAME),
    ("CAST('abc' AS VARCHAR(2))", "ab", pa.string(), SAME),
    ("CAST('é' AS CHAR(3))", "é  ", pa.string(), SAME),
    ("unhex('00FF')", b"\0\xff", pa.binary(), SAME),
    ("DATE '0001-01-01'", date.min, pa.date32(), SAME),
    ("TIMESTAMP '9999-12-31 23:59:59.999999'", datetime.max, pa.timestamp("us"), SAME),
    (
        "TIMESTAMPLOCALTZ '1969-07-21 11:56:00.5 Asia/Tokyo'",
        datetime(1969, 7, 21, 2, 56, 0, 500000, UTC),
        pa.timestamp("us", "UTC"),
        SAME,
    ),
    ("INTERVAL '1-2' YEAR TO MONTH", skepdb.Months(14), pa.month_day_nano_interval(), (14, 0, 0)),
    ("INTERVAL '-1 0:0:0.5' DAY TO SECOND", -timedelta(1, 0.5), pa.duration("us"), SAME),
    ("array(array(1, NULL), NULL)", [[1, None], None], pa.list_(pa.list_(pa.int32())), SAME),
    ("map('a', 1)", {"a": 1}, pa.map_(pa.string(), pa.int32()), [("a", 1)]),
    ("named_struct('a', 1)", {"a": 1}, pa.struct({"a": pa.int32()}), SAME),
    ("create_union(1, 2, 'b')", (1, "b"), UNION, {"tag": 1, "field0": None, "field1": "b"}),
]


@pytest.mark.parametrize(("expression", "value", "arrow_type", "arrow_value"), TYPES)
def test_the_mapping(skep, expression, value, arrow_type, arrow_value):
    query = f"SELECT if(n = 1, {expression}, NULL) c FROM (VALUES (1), (2)) v(n) ORDER BY n"
    fetched = skep.sql(query).fetchall()
    assert repr(fetched) == repr([(value,), (None,)])
    table = skep.sql(query).to_arrow()
    table.validate(full=True)
    assert table.schema.types == [arrow_type]
    assert table["c"].to_pylist() == [value if arrow_value is SAME else arrow_value, None]
    skep.register("again", table)
    assert skep.sql("SELECT * FROM again").fetchall() == fetched


def with_nanos(value, **nanos):
    value.__dict__.update(nanos)
    return value


@pytest.mark.parametrize(
    ("value", "hive_type"),
    [
        (None, "void"),
        (False, "boolean"),
        (-(2**31), "int"),
        (2**31, "bigint"),
        (10**38 - 1, "decimal(38,0)"),
        (float("inf"), "double"),
        (Decimal("0.125"), "decimal(3,3)"),
        ("\udcff is not UTF-8", "string"),
        (b"\xff", "binary"),
        (date.max, "date"),
        (datetime.min, "timestamp"),
        (with_nanos(skepdb.NanoDatetime(1500, 1, 1), nanosecond=7), "timestamp"),
        (pandas.Timestamp("2024-01-02 03:04:05.123456789"), "timestamp"),
        (
            datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=9))),
            "timestamp with local time zone",
        ),
        (with_nanos(skepdb.NanoTimedelta(-3, 4), nanoseconds=999), "interval_day_time"),
        (skepdb.Months(-5), "interval_year_month"),
        ([1, 2**40, None], "array<bigint>"),
        ({"a": [0.5], "b": None}, "map<string,array<double>>"),
        (numpy.int16(3), "int"),
    ],
)
def test_a_parameter_comes_back_as_it_went(skep, value, hive_type):
    result = skep.sql("SELECT ?", [value])
    assert result.description[0].type_code == hive_type
    (back,) = result.fetchone()
    assert back == value
    assert pickle.loads(pickle.dumps(back)) == value


def test_a_tuple_is_a_struct(skep):
    point = namedtuple("point", "x y")
    row = skep.sql("SELECT ?, ?", [point(1, "a"), (2,)]).fetchone()
    assert row == ({"x": 1, "y": "a"}, {"col1": 2})


def test_nanoseconds_count_in_comparisons(skep):
    query = "SELECT TIMESTAMP '2024-01-01 00:00:00.000000001', TIMESTAMP '2024-01-01 00:00:00'"
    later, earlier = skep.sql(query).fetchone()
    assert type(earlier) is datetime
    assert later.nanosecond == 1
    assert earlier != later
    assert earlier < later < earlier + timedelta(microseconds=1)


@pytest.mark.parametrize("value", [10**38, Decimal("NaN"), Decimal("0." + "1" * 39)])
def test_a_number_is_not_rounded_to_fit(skep, value):
    with pytest.raises(skepdb.DataError, match="cannot hold"):
        skep.sql("SELECT ?", [value])


@pytest.mark.parametrize(
    ("expression", "words", "settings", "value"),
    [
        (
            "TIMESTAMP '1970-01-01 00:00:00.000000001'",
            "00.000000001",
            {"skep.arrow.time.unit": "ns"},
            pandas.Timestamp(1),
        ),
        (
            "TIMESTAMP '1969-12-31 23:59:59.9999999'",
            "skep.arrow.allow.truncation",
            {"skep.arrow.allow.truncation": True},
            datetime(1969, 12, 31, 23, 59, 59, 999999),
        ),
        ("CAST(unhex('FF') AS STRING)", "not UTF-8", {"skep.arrow.text.as.binary": True}, b"\xff"),
    ],
)
def test_arrow_loses_nothing_unless_told_to(skep, expression, words, settings, value):
    query = f"SELECT {expression} AS odd"
    with pytest.raises(skepdb.DataError, match=f"{words}") as caught:
        skep.sql(query).to_arrow()
    assert "column odd" in str(caught.value)
    assert skep.sql(query, settings=settings).to_arrow()["odd"].to_pylist() == [value]


def test_what_has_no_form_at_all(skep):
    with pytest.raises(skepdb.DataError, match="9999-12-31"):
        skep.sql("SELECT ?", [datetime.max], settings={"skep.arrow.time.unit": "ns"}).to_arrow()
    with pytest.raises(skepdb.DataError, match="NULL key"):
        skep.sql("SELECT ?", [{None: 1, 2: 3}]).to_arrow()
    skep.register("far", pa.table({"d": pa.array([3_000_000], pa.date32())}))
    with pytest.raises(skepdb.DataError, match="datetime cannot hold"):
        skep.sql("SELECT * FROM far").fetchall()


TEXTS = ["", None, "a string of more than twelve bytes", "é"]
LISTS = [[1, None], None, [3, 4], [5, 6]]
FOREIGN = [
    (pa.array([255, None, 0], pa.uint8()), "smallint"),
    (pa.array([1, 2**16 - 1], pa.uint16()), "int"),
    (pa.array([1, 2**32 - 1], pa.uint32()), "bigint"),
    (pa.array([1, 2**64 - 1], pa.uint64()), "decimal(20,0)"),
    (pa.array(numpy.array([1, 0.25], numpy.float16)), "float"),
    (pa.array([None, Decimal("-1.5")], pa.decimal32(3, 1)), "decimal(3,1)"),
    (pa.array([None, Decimal("-1.5")], pa.decimal64(18, 1)), "decimal(18,1)"),
    (pa.array([None, Decimal(WIDE)], pa.decimal256(38, 10)), "decimal(38,10)"),
    (pa.array(TEXTS, pa.large_string()), "string"),
    (pa.array(TEXTS, pa.string_view()), "string"),
    (pa.array(TEXTS).dictionary_encode(), "string"),
    (pa.array([None, None], pa.string()).dictionary_encode(), "string"),
    (pa.array([b"ab", None, b"cd"], pa.binary(2)), "binary"),
    (pa.array([None, date(1900, 1, 1)], pa.date64()), "date"),
    (pa.array([None, datetime(1, 1, 1)], pa.timestamp("s")), "timestamp"),
    (pa.array([0, 5], pa.timestamp("ns", "Asia/Tokyo")), "timestamp with local time zone"),
    (pa.array([0, -5], pa.duration("ms")), "interval_day_time"),
    (pa.array(LISTS, pa.large_list(pa.int8())), "array<tinyint>"),
    (pa.array(LISTS, pa.list_(pa.int8(), 2)), "array<tinyint>"),
    (pa.array(LISTS, pa.list_view(pa.int8())), "array<tinyint>"),
    (pa.array(["1", "{}"], pa.json_()), "string"),
]


@pytest.mark.parametrize(("array", "hive_type"), FOREIGN, ids=lambda v: str(getattr(v, "type", "")))
def test_other_arrow_types_widen(skep, array, hive_type):
    skep.register("t", pa.table({"c": array[1:]}))
    result = skep.sql("SELECT c FROM t")
    assert result.description[0].type_code == hive_type
    assert [value for (value,) in result] == array[1:].to_pylist()


@pytest.mark.parametrize("arrow_type", [pa.time32("s"), pa.decimal256(50, 0), pa.struct([])])
def test_arrow_types_that_hive_lacks_are_refused(skep, arrow_type):
    with pytest.raises(skepdb.NotSupportedError, match="column odd"):
        skep.register("t", pa.table({"odd": pa.array([], arrow_type)}))


def random_type(chance, depth):
    kind = chance.randrange(9 if depth else 6)
    if kind == 6:
        return pa.list_(random_type(chance, depth - 1))
    if kind == 7:
        return pa.map_(pa.string(), random_type(chance, depth - 1))
    if kind == 8:
        return pa.struct({name: random_type(chance, depth - 1) for name in "ab"})
    leaves = [
        pa.bool_(),
        pa.int64(),
        pa.string(),
        pa.decimal128(12, 2),
        pa.timestamp("us"),
        pa.date32(),
    ]
    return leaves[kind]


def random_value(chance, arrow_type):
    number = chance.randrange(10**6)
    if number % 7 == 0:
        return None
    if pa.types.is_map(arrow_type):
        return [(str(key), random_value(chance, arrow_type.item_type)) for key in range(number % 3)]
    if pa.types.is_list(arrow_type):
        return [random_value(chance, arrow_type.value_type) for _ in range(number % 4)]
    if pa.types.is_struct(arrow_type):
        return {field.name: random_value(chance, field.type) for field in arrow_type}
    return {pa.bool_(): number % 2 == 0, pa.string(): f"{number}ü" * (number % 5)}.get(
        arrow_type, number
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_survive_a_filter_and_a_file(skep, seed):
    chance = random.Random(seed)
    count = chance.choice([5, 2049, 9000])
    columns = {"n": pa.array(range(count), pa.int32())}
    for name in "xy":
        arrow_type = random_type(chance, 2)
        columns[name] = pa.array(
            [random_value(chance, arrow_type) for _ in range(count)], arrow_type
        )
    whole = pa.table(columns)
    cut = chance.randrange(count)
    skep.register("given", pa.concat_tables([whole[1:cut], whole[max(cut, 1) :]]))
    skep.sql("CREATE TABLE t STORED AS ORC AS SELECT * FROM given")
    expected = whole.take([n for n in range(1, count) if n % 3])
    for source in ("given", "t"):
        got = skep.sql(f"SELECT * FROM {source} WHERE n % 3 > 0").to_arrow()
        got.validate(full=True)
        assert got.sort_by("n").equals(expected)


def test_one_field_of_a_registered_struct(skep):
    skep.register("t", pa.table({"S": [{"A": 1, "b": {"c": "x", "d": 2.5}}, None]}))
    assert skep.sql("SELECT s.b.d FROM t").fetchall() == [(2.5,), (None,)]
    assert skep.sql("SELECT s.a FROM t WHERE s.b.c = 'x'").fetchall() == [(1,)]
