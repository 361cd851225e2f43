"""PEP 249, parameters and transactions."""

import datetime
import pickle
from decimal import Decimal

import pytest

import skepdb

ACID = "STORED AS ORC TBLPROPERTIES ('transactional'='true')"


def rows(connection, text, *parameters):
    return connection.sql(text, parameters).fetchall()


def test_a_cursor_describes_counts_and_fetches(skep):
    assert (skepdb.apilevel, skepdb.paramstyle) == ("2.0", "qmark")
    cursor = skep.cursor()
    assert (cursor.description, cursor.rowcount) == (None, -1)
    cursor.execute("CREATE TABLE t (n INT, d DECIMAL(9,2), v VARCHAR(7), day DATE)")
    with pytest.raises(skepdb.ProgrammingError, match="no rows"):
        cursor.fetchone()
    assert cursor.execute("INSERT INTO t (n) VALUES (1), (2), (3), (4), (5)").rowcount == 5

    cursor.execute("SELECT * FROM t ORDER BY n")
    n, d, v, day = cursor.description
    assert d == ("d", "decimal(9,2)", None, None, 9, 2, True)
    assert (v.internal_size, n.name) == (7, "n")
    assert [n[1], d[1], v[1], day[1]] == [skepdb.NUMBER] * 2 + [skepdb.STRING, skepdb.DATETIME]
    assert n.type_code != skepdb.STRING
    assert cursor.fetchone() == (1, None, None, None)
    assert [row[0] for row in cursor.fetchmany()] == [2]
    assert [row[0] for row in cursor.fetchmany(2)] == [3, 4]
    assert cursor.rowcount == -1
    assert [row[0] for row in cursor] == [5]
    assert (cursor.fetchone(), cursor.fetchall(), cursor.rowcount) == (None, [], 5)
    assert cursor.execute("SHOW TABLES").fetchall() == [("t",)]
    assert cursor.execute("SELECT n FROM t WHERE n > 9").fetchall() == []


def test_closed_things_refuse(skep):
    cursor, other = skep.execute("SELECT 1"), skep.execute("SELECT 2")
    cursor.close()
    with pytest.raises(skepdb.InterfaceError, match="cursor is closed"):
        cursor.fetchall()
    skep.close()
    skep.close()
    for call in (other.fetchall, skep.cursor, skep.commit, lambda: skep.sql("SELECT 1")):
        with pytest.raises(skepdb.InterfaceError, match="connection is closed"):
            call()


@pytest.mark.parametrize(
    ("text", "kind", "code", "words"),
    [
        ("SELECT * FROM missing", skepdb.ProgrammingError, 10001, "Line 1:15: Table not found"),
        ("SELEC 1", skepdb.ProgrammingError, 50001, "SELECT"),
        ("GRANT ALL TO x", skepdb.NotSupportedError, 50002, "GRANT"),
        ("INSERT INTO t VALUES (NULL)", skepdb.IntegrityError, 20011, "NOT NULL"),
    ],
)
def test_errors_have_a_class_and_a_code(skep, text, kind, code, words):
    skep.sql("CREATE TABLE t (n INT NOT NULL)")
    with pytest.raises(kind, match=words) as caught:
        skep.sql(text)
    assert pickle.loads(pickle.dumps(caught.value)).code == code
    assert len(caught.value.sqlstate) == 5


def test_a_parameter_is_never_text_of_the_statement(skep):
    for text in ["'; DROP TABLE t; --", "a\\", "${env:HOME}", "?", "\0", "`"]:
        assert rows(skep, "SELECT '?', ? /* ? */", text) == [("?", text)]
    # As a literal, 1 would name the first column.
    assert rows(skep, "SELECT * FROM (VALUES (2), (1)) v ORDER BY ?, 1 DESC", 1) == [(2,), (1,)]


def test_parameters_stand_for_limits_partitions_and_paths(skep, tmp_path):
    skep.sql("CREATE TABLE t (n INT) PARTITIONED BY (day DATE)")
    day = datetime.date(2024, 2, 29)
    skep.sql("INSERT INTO t PARTITION (day = ?) VALUES (?), (2), (3)", [day, 1])
    assert rows(skep, "SELECT n FROM t WHERE day = ? ORDER BY n LIMIT ? OFFSET ?", day, 1, 1) == [
        (2,)
    ]
    file = tmp_path / "it's"
    file.write_text("7\n")
    skep.sql("LOAD DATA LOCAL INPATH ? INTO TABLE t PARTITION (day = ?)", [str(file), "2025-01-01"])
    skep.sql("ALTER TABLE t DROP PARTITION (day = ?)", [day])
    assert rows(skep, "SELECT n FROM t") == [(7,)]


@pytest.mark.parametrize(
    ("text", "parameters", "words"),
    [
        ("SELECT ?, ?", [1], "No value was given for parameter 2"),
        ("SELECT ?", [1, 2], "2 values were given"),
        ("SELECT ?", "a", "not a str"),
        ("SELECT ?", {"a": 1}, "not a dict"),
        ("SELECT 1, ?", [datetime.time()], "no type for a time.*parameter 1"),
        ("SELECT ?", [[1, [2]]], "mixes"),
        ("SELECT 1 LIMIT ?", [-1], "whole number"),
        ("SET a=?", [1], "takes no parameters"),
        ("CREATE VIEW v AS SELECT ?", [1], "cannot have parameters"),
        ("CREATE TABLE t (n INT DEFAULT ?)", [1], "cannot have parameters"),
    ],
)
def test_bad_parameters_are_named(skep, text, parameters, words):
    with pytest.raises(skepdb.ProgrammingError, match=words):
        skep.sql(text, parameters)


def test_executemany_inserts_as_one_statement(skep, skep_warehouse):
    skep.sql(f"CREATE TABLE t (n INT NOT NULL, s STRING) PARTITIONED BY (p INT) {ACID}")
    insert = "INSERT INTO t PARTITION (p = 1) VALUES (?, ?)"
    with pytest.raises(skepdb.IntegrityError):
        skep.executemany(insert, [(1, "a"), (None, "b")])
    assert skep.executemany(insert, ((n, str(n)) for n in range(500))).rowcount == 500
    assert len(list(skep_warehouse.rglob("bucket_*"))) == 1
    assert skep.executemany(insert, []).rowcount == 0

    skep.executemany("INSERT INTO t PARTITION (p = ?) VALUES (?, 'x')", [(2, 2), (3, 3)])
    assert skep.executemany("DELETE FROM t WHERE n = ? AND p = 1", [[0], [1], [-1]]).rowcount == 2
    assert rows(skep, "SELECT p, count(*) FROM t GROUP BY p ORDER BY p") == [
        (1, 498),
        (2, 1),
        (3, 1),
    ]
    with pytest.raises(skepdb.ProgrammingError, match="returns rows"):
        skep.executemany("SELECT ?", [[1], [2]])


def test_a_script_runs_in_order_with_variables(skep_warehouse):
    with skepdb.connect(skep_warehouse, variables={"n": 4}) as connection:
        script = "CREATE DATABASE d; USE d; CREATE TABLE t AS SELECT ${n} n, ';' s; SELECT * FROM t"
        assert connection.executescript(script).fetchall() == [(4, ";")]
    assert rows(skepdb.connect(skep_warehouse, database="d"), "SELECT n FROM t") == [(4,)]


def test_transactions(skep, skep_warehouse):
    skep.sql(f"CREATE TABLE t (n INT) {ACID}")
    with skep.transaction():
        skep.sql("INSERT INTO t VALUES (1)")
    with pytest.raises(KeyError), skep.transaction():  # noqa: PT012
        skep.sql("INSERT INTO t VALUES (2)")
        raise KeyError
    with skepdb.connect(skep_warehouse, autocommit=False) as manual:
        manual.sql("INSERT INTO t VALUES (3)")
        assert manual.in_transaction
        assert rows(skep, "SELECT n FROM t") == [(1,)]
        manual.rollback()
        manual.sql("UPDATE t SET n = 4")
    closed = skepdb.connect(skep_warehouse, autocommit=False)
    closed.sql("DELETE FROM t")
    closed.close()
    assert rows(skep, "SELECT n FROM t") == [(4,)]
    assert not [row for row in rows(skep, "SHOW TRANSACTIONS") if "OPEN" in row]


def test_a_field_that_does_not_parse_is_a_warning(skep, tmp_path):
    (tmp_path / "data").write_text("one\n")
    skep.sql("CREATE EXTERNAL TABLE t (n INT) LOCATION ?", [str(tmp_path)])
    with pytest.warns(skepdb.Warning, match="one") as caught:
        assert rows(skep, "SELECT n FROM t") == [(None,)]
    assert caught[0].filename == __file__


def test_a_bad_setting_fails_to_connect(tmp_path):
    with pytest.raises(skepdb.ProgrammingError, match=r"skep\.arrow\.time\.unit"):
        skepdb.connect(tmp_path, settings={"skep.arrow.time.unit": "days"})


@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_has_an_empty_warehouse(skep, turn):
    assert rows(skep, "SHOW TABLES") == []
    skep.sql("CREATE TABLE t (n INT)")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("BIGINT", [1234567890123456789, 0.5, None]),
        ("DECIMAL(38,10)", [Decimal("12345678901234567.89"), 0.5]),
        ("DECIMAL(38,20)", [Decimal("0.12345678901234567891"), Decimal(10**30), 10**17]),
        ("STRING", [1, 2.5, Decimal("1.250")]),
        ("STRING", [datetime.date(2020, 1, 1), datetime.datetime(2020, 1, 1, 1)]),
    ],
)
@pytest.mark.parametrize("written", ["(?, ?)", "(?, coalesce(?, NULL))", "(?, ?), (-1, 7BD)"])
def test_executemany_stores_what_each_run_would_alone(skep, column, values, written):
    for table in ("alone", "together"):
        skep.sql(f"CREATE TABLE {table} (n INT, v {column})")
    for run in enumerate(values):
        skep.execute(f"INSERT INTO alone VALUES {written}", run)
    skep.executemany(f"INSERT INTO together VALUES {written}", enumerate(values))
    expected = rows(skep, "SELECT * FROM alone ORDER BY n, v")
    assert len(expected) >= len(values)
    assert rows(skep, "SELECT * FROM together ORDER BY n, v") == expected
