"""HiveServer2's calls, through PyHive and impyla. The shapes of values are those of Hive's
ColumnBuffer, and the metadata's those of JDBC's DatabaseMetaData."""

import datetime
import random
import resource
from contextlib import ExitStack
from decimal import Decimal

import impala.dbapi
import pytest
from pyhive import hive
from TCLIService import ttypes

from tests.servers import serve
from tests.servers.clients import NUMBERS, begin, connect, failure, outcome, rows

EVERY_TYPE = """SELECT true b, 1Y t, 2S s, 3 i, 4L l, CAST(1.1 AS FLOAT) f, 2.5D d, 'é' text,
  CAST('a' AS CHAR(3)) c, CAST('b' AS VARCHAR(5)) v, unhex('00FF') bytes,
  CAST(1.5 AS DECIMAL(5,2)) money, DATE '2020-01-02' dt, TIMESTAMP '2020-01-02 03:04:05.5' ts,
  array(1, NULL) a, map('k', 'v') m, named_struct('x', 1) r, NULL void"""
VALUES = (True, 1, 2, 3, 4, 1.1, 2.5, "é", "a  ", "b", b"\x00\xff", Decimal("1.50"), "2020-01-02")
VALUES += (datetime.datetime(2020, 1, 2, 3, 4, 5, 500000), "[1,null]", '{"k":"v"}', '{"x":1}', None)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve.start(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture
def connection(server):
    with connect(server) as connected:
        yield connected


def listing(connection, call, *arguments, **named):
    """The rows of a metadata call, each by its columns' names."""
    request = getattr(ttypes, f"T{call}Req")(connection.sessionHandle, *arguments, **named)
    cursor = connection.cursor()
    cursor._operationHandle = getattr(connection.client, call)(request).operationHandle
    cursor._state = cursor._STATE_RUNNING
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


@pytest.mark.parametrize("options", [{}, {"auth": "NOSASL"}, {"scheme": "http"}], ids=str)
def test_pyhive_gets_every_type_on_every_transport(server, options):
    with connect(server, **options) as connection:
        assert rows(connection, EVERY_TYPE) == [VALUES]
        assert rows(connection, "SELECT current_user()") == [("analyst",)]


@pytest.mark.parametrize(
    "options",
    [{}, {"auth_mechanism": "PLAIN"}, {"use_http_transport": True, "http_path": "cliservice"}],
    ids=str,
)
def test_impyla_on_every_transport(server, options):
    with impala.dbapi.connect("127.0.0.1", server.port, **options) as connection:
        cursor = connection.cursor(user="etl")
        cursor.execute("CREATE TEMPORARY TABLE mine (d DECIMAL(5,2), t STRING)")
        cursor.execute("INSERT INTO mine VALUES (1.5, NULL), (NULL, 'x')")
        cursor.execute("SELECT * FROM mine")
        assert cursor.fetchall() == [(Decimal("1.50"), None), (None, "x")]
        assert cursor.description[0][:6] == ("mine.d", "DECIMAL", None, None, 5, 2)
        assert cursor.table_exists("mine")
        assert cursor.database_exists("default")
        assert cursor.get_table_schema("mine") == [("d", "DECIMAL(5,2)"), ("t", "STRING")]
        cursor.close()


@pytest.mark.parametrize("seed", range(5))
def test_any_batch_sizes_give_the_same_rows(connection, seed):
    choose = random.Random(seed)
    count, gap = choose.randrange(1, 9000), choose.randrange(2, 12)
    cursor = connection.cursor()
    cursor.execute(
        f"SELECT IF(n % {gap} = 0, NULL, n), IF(n % 3 = 1, NULL, repeat('x', n % 5)) "
        f"FROM {NUMBERS.format(count)} t"
    )
    fetched = []
    while len(fetched) < count:
        cursor.arraysize = choose.choice([1, 7, 8, 2048, 2049, 5000])
        fetched += cursor.fetchmany()
    assert cursor.fetchall() == []
    assert fetched == [
        (n if n % gap else None, None if n % 3 == 1 else "x" * (n % 5)) for n in range(count)
    ]


def test_bytes_that_are_not_text_are_replaced(connection):
    query = "SELECT CAST(unhex('61FF62') AS STRING), array(CAST(unhex('FF') AS STRING))"
    assert rows(connection, query) == [("a\ufffdb", '["\ufffd"]')]


def test_a_small_result_can_be_read_again(connection):
    cursor = connection.cursor()
    cursor.execute("SELECT explode(array(1, 2, 3))")
    assert len(cursor.fetchall()) == 3
    request = ttypes.TFetchResultsReq(
        cursor._operationHandle, ttypes.TFetchOrientation.FETCH_FIRST, 2
    )
    assert connection.client.FetchResults(request).results.columns[0].i32Val.values == [1, 2]


@pytest.mark.parametrize(
    ("statement", "code", "state", "text"),
    [
        ("SELECT * FROM missing", 10001, "42S02", "missing"),
        ("SELECT nothing(1)", 10011, "42000", "nothing"),
        ("SELEC 1", 50001, "42000", "Line 1:1"),
        ("SELECT 1; SELECT 2", 50001, "42000", "one statement"),
        ("SELECT assert_true(n < 0) FROM (SELECT explode(array(1)) n) t", 50003, "22000", "ASSERT"),
    ],
)
def test_errors_have_codes_and_states(connection, statement, code, state, text):
    status = failure(connection, statement)
    assert (status.errorCode, status.sqlState) == (code, state)
    assert text in status.errorMessage
    assert rows(connection, "-- it goes on\nSELECT 1;") == [(1,)]


def test_an_asynchronous_statement_reports_its_outcome_and_log(connection):
    rows(connection, "CREATE TRANSACTIONAL TABLE counted (n INT) STORED AS ORC")
    cursor = begin(connection, "INSERT INTO counted VALUES (1), (2), (3)")
    assert not cursor._operationHandle.hasResultSet
    assert outcome(cursor).operationState == ttypes.TOperationState.FINISHED_STATE
    assert [line.split("(")[0] for line in cursor.fetch_logs()] == [
        "INFO  : Executing command",
        "INFO  : Completed executing command",
    ]
    cursor = begin(connection, "SELECT * FROM missing")
    assert cursor._operationHandle.hasResultSet
    assert (outcome(cursor).sqlState, outcome(cursor).errorCode) == ("42S02", 10001)


def test_sessions_are_apart(server):
    configuration = {"set:hivevar:day": "7", "set:hiveconf:hive.local.time.zone": "Asia/Tokyo"}
    with connect(server, configuration=configuration) as one, connect(server) as other:
        rows(one, "CREATE DATABASE own", "USE own", "CREATE TEMPORARY TABLE t AS SELECT ${day} n")
        query = "SELECT current_database(), from_unixtime(0)"
        assert rows(one, query) == [("own", "1970-01-01 09:00:00")]
        assert rows(other, query) == [("default", "1970-01-01 00:00:00")]
        assert rows(one, "SELECT n FROM t") == [(7,)]
        assert failure(other, "SELECT n FROM own.t").errorCode == 10001


def test_an_overlay_lasts_for_one_statement(server):
    with impala.dbapi.connect("127.0.0.1", server.port) as connection:
        cursor = connection.cursor()
        for overlay, hour in [({"hive.local.time.zone": "Asia/Tokyo"}, 9), (None, 0)]:
            cursor.execute("SELECT hour(from_unixtime(0))", configuration=overlay)
            assert cursor.fetchall() == [(hour,)]
        cursor.close()


def test_a_session_does_not_open_on_a_missing_database(server):
    with pytest.raises(hive.OperationalError, match="nowhere"):
        connect(server, configuration={"use:database": "nowhere"})


def test_describe_has_nulls_where_hive_has(connection):
    described = rows(connection, "CREATE TABLE d (n INT)", "DESCRIBE FORMATTED d")
    assert described[:4] == [
        ("n", "int", ""),
        ("", None, None),
        ("# Detailed Table Information", None, None),
        ("Database:", "default", None),
    ]


def test_metadata_calls(connection):
    rows(
        connection,
        "CREATE DATABASE shop",
        "CREATE TABLE shop.item (id INT, CONSTRAINT pk PRIMARY KEY (id) DISABLE) COMMENT 'goods'",
        """CREATE TABLE shop.sale (item INT, price DECIMAL(7,2) COMMENT 'net',
             CONSTRAINT fk FOREIGN KEY (item) REFERENCES shop.item (id) DISABLE)
           PARTITIONED BY (day VARCHAR(8))""",
        "CREATE VIEW shop.seen AS SELECT 1 one",
    )

    def columns(call, names, *arguments, **named):
        found = listing(connection, call, *arguments, **named)
        return [tuple(row[name] for name in names.split()) for row in found]

    assert listing(connection, "GetCatalogs") == []
    assert columns("GetSchemas", "TABLE_SCHEM", schemaName="SH_p") == [("shop",)]
    assert ("VIEW",) in columns("GetTableTypes", "TABLE_TYPE")
    assert ("DECIMAL", 3, 38) in columns("GetTypeInfo", "TYPE_NAME DATA_TYPE PRECISION")
    assert columns("GetTables", "TABLE_NAME TABLE_TYPE REMARKS", None, "shop", "%") == [
        ("item", "TABLE", "goods"),
        ("sale", "TABLE", None),
        ("seen", "VIEW", None),
    ]
    assert columns("GetTables", "TABLE_NAME", None, "shop", "s%", ["VIEW"]) == [("seen",)]
    names = "COLUMN_NAME DATA_TYPE TYPE_NAME COLUMN_SIZE DECIMAL_DIGITS ORDINAL_POSITION REMARKS"
    assert columns("GetColumns", names, None, "shop", "sale") == [
        ("item", 4, "INT", 10, 0, 1, None),
        ("price", 3, "DECIMAL(7,2)", 7, 2, 2, "net"),
        ("day", 12, "VARCHAR(8)", 8, None, 3, None),
    ]
    assert columns("GetFunctions", "FUNCTION_NAME", functionName="concat\\_%") == [("concat_ws",)]
    assert columns("GetPrimaryKeys", "COLUMN_NAME KEY_SEQ PK_NAME", None, "shop", "item") == [
        ("id", 1, "pk")
    ]
    names = "PKTABLE_NAME PKCOLUMN_NAME FKTABLE_NAME FKCOLUMN_NAME FK_NAME PK_NAME"
    for tables in [("shop", "item", None, None, None), (None, None, None, "shop", "sale")]:
        assert columns("GetCrossReference", names, None, *tables) == [
            ("item", "id", "sale", "item", "fk", "pk")
        ]
    info = ttypes.TGetInfoReq(connection.sessionHandle, ttypes.TGetInfoType.CLI_DBMS_NAME)
    assert connection.client.GetInfo(info).infoValue.stringValue == "Apache Hive"


def test_the_deepest_statement_runs_whatever_the_limit_on_stacks(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    steps = "".join(f", w{i + 1} AS (SELECT n + 1 AS n FROM w{i})" for i in range(990))
    with ExitStack() as running:
        running.callback(resource.setrlimit, resource.RLIMIT_STACK, limits)
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, limits[1]))
        connection = running.enter_context(connect(running.enter_context(serve.start(tmp_path))))
        assert rows(connection, f"WITH w0 AS (SELECT 0 AS n){steps} SELECT n FROM w990") == [(990,)]
