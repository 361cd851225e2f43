"""Text files as people save them, and what a statement says of the fields that it cannot read."""

import gzip
from pathlib import Path

import pytest

CLEAN = b"id,day\n1,2024-01-31\n2,2024-02-01\n"
COMMAS = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
HEADER = "TBLPROPERTIES ('skip.header.line.count'='1')"


def declare(skep, data, storage=COMMAS, properties="", name="data.csv"):
    Path("t").mkdir()
    file = Path("t", name).resolve()
    file.write_bytes(data)
    table = f"t (id INT, day DATE) {storage} LOCATION '{file.parent}' {properties}"
    skep.rows("-e", f"CREATE EXTERNAL TABLE {table}")
    return file


def warnings(result):
    assert result.returncode == 0
    return [line for line in result.stderr.splitlines() if line.startswith("WARNING")]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("crlf.csv", CLEAN.replace(b"\n", b"\r\n")),
        ("cr.csv", CLEAN.replace(b"\n", b"\r")),
        ("mark.csv", b"\xef\xbb\xbf" + CLEAN),
        ("unended.csv", CLEAN.rstrip()),
        ("UPPER.CSV", CLEAN.upper()),
        ("UPPER.CSV.GZ", gzip.compress(CLEAN)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_both_ways_in_give_the_clean_result(skep, name, data):
    file = declare(skep, data, properties=HEADER, name=name)
    result = skep("-e", f"SELECT id, day FROM t; SELECT id, day FROM csv.`{file}`")
    assert warnings(result) == []
    assert result.stdout == "1\t2024-01-31\n2\t2024-02-01\n" * 2


def test_the_first_field_that_does_not_parse_is_named(skep):
    file = declare(skep, CLEAN + b"3,\n\\N,31/01/2024\nfive,2024-01-01\n", properties=HEADER)
    result = skep("-e", "SELECT * FROM t; SELECT count(*) FROM t")
    assert warnings(result) == [
        f"WARNING: A field could not be read, first in {file}, line 5, column day: "
        '"31/01/2024" is not a valid DATE. The table\'s delimiter is ",".'
    ]
    assert skep.rows("-e", "SELECT count(id), count(day) FROM t") == "3\t3\n"
    assert "line 6, column id" in warnings(skep("-e", "CREATE TABLE c AS SELECT id FROM t"))[0]


def test_lines_are_counted_across_the_ranges_of_a_large_file(skep):
    declare(skep, (b"1,2024-01-31," + b"x" * 986 + b"\n") * 20_000 + b"x\n")
    assert "line 20001, column id" in warnings(skep("-e", "SELECT sum(id) FROM t"))[0]


def test_another_delimiter_is_noticed(skep):
    declare(skep, b"1;2024-01-31\n", storage="")
    [warning] = warnings(skep("-e", "SELECT day FROM t"))
    assert warning.endswith('"1;2024-01-31" has no such field. The table\'s delimiter is "\\x01".')


@pytest.mark.parametrize(
    ("storage", "data", "fault"),
    [
        (COMMAS, b"1,\n3000000000,\n", 'Line 2, column id: "3000000000" is not a valid INT'),
        (COMMAS, b"1,\n2\n", 'Line 2, column day: "2" has no such field'),
        (COMMAS, b"1,\n2,,3\n", 'Line 2, column day: ",3" follows it'),
        ("STORED AS JSONFILE", b'{}\n{"ID":1.5}', 'Line 2, column id: "1.5" is not a valid INT'),
        ("STORED AS JSONFILE", b'{"di":1}', 'Line 1, key "di"'),
    ],
)
def test_strict_tables_fail_instead(skep, storage, data, fault):
    declare(skep, data, storage, "TBLPROPERTIES ('skep.text.strict'='true')")
    result = skep("-S", "-e", "SELECT * FROM t")
    assert result.returncode == 1
    assert fault in result.stderr


def test_a_skipped_title_is_mentioned(skep):
    file = Path("titled.csv").resolve()
    file.write_bytes(b"Report\n" + CLEAN)
    result = skep("-e", f"SELECT id FROM csv.`{file}`")
    assert result.stdout == "1\n2\n"
    assert f"Line 2 of {file} was taken as its header" in warnings(result)[0]


def test_types_are_detected_from_every_line(skep):
    file = Path("late.csv").resolve()
    file.write_bytes(b"n\n" + b"1\n" * 50_000 + b"0.5\n")
    assert skep.rows("-e", f"SELECT sum(n) FROM csv.`{file}`") == "50000.5\n"
