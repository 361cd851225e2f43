"""What sessions do to each other, and to the server."""

import signal
import socket
import struct
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyhive import exc
from TCLIService import ttypes
from thrift.Thrift import TApplicationException

from tests.servers import serve
from tests.servers.clients import (
    BOUNDLESS,
    ENDLESS,
    LARGE,
    NUMBERS,
    State,
    begin,
    connect,
    eventually,
    failure,
    outcome,
    rows,
)

ACID = "CREATE TRANSACTIONAL TABLE t (n INT) STORED AS ORC"
SMALL = "SELECT explode(array(1))"


@pytest.fixture
def server(tmp_path):
    with serve.start(tmp_path) as started:
        yield started


def test_cancel_stops_only_its_own_statement(server):
    with connect(server) as one, connect(server) as other:
        first, second = begin(one, ENDLESS), begin(other, ENDLESS)
        first.cancel()
        assert outcome(first).operationState == State.CANCELED_STATE
        assert server.metric("skep_statements_running") == 1
        assert rows(one, SMALL) == [(1,)]
        second.close()
        eventually(lambda: server.metric("skep_statements_running") == 0)


def test_time_outs(server):
    with connect(server) as connection:
        request = ttypes.TExecuteStatementReq(connection.sessionHandle, ENDLESS, queryTimeout=1)
        assert connection.client.ExecuteStatement(request).status.sqlState == "HYT00"
        rows(connection, "SET hive.query.timeout.seconds=1s")
        assert outcome(begin(connection, ENDLESS)).operationState == State.TIMEDOUT_STATE


def test_a_result_is_made_only_as_fast_as_it_is_fetched(server):
    with connect(server) as connection:
        cursor = connection.cursor()
        cursor.execute(BOUNDLESS)
        assert len(cursor.fetchmany(30_000)) == 30_000
        assert server.metric("skep_result_bytes") < 20e6
        assert server.metric("skep_statements_running") == 0
        cursor.close()
        assert rows(connection, SMALL) == [(1,)]
        eventually(lambda: server.metric("skep_result_bytes") < 1000)


def test_an_open_result_does_not_block_its_session(server):
    with connect(server) as connection:
        cursor = connection.cursor()
        cursor.execute(LARGE)
        first = cursor.fetchmany(10)
        assert rows(connection, SMALL) == [(1,)]
        assert server.metric("skep_result_bytes") < 20e6
        assert sorted(n for n, _ in first + cursor.fetchall()) == list(range(100_000))


def test_a_result_that_outgrows_its_file_fails_and_is_not_cut_short(tmp_path):
    with (
        serve.start(tmp_path, settings={"skep.server.spool.limit": "5m"}) as server,
        connect(server) as connection,
    ):
        cursor = connection.cursor()
        cursor.execute(LARGE)
        assert rows(connection, SMALL) == [(1,)]
        with pytest.raises(exc.OperationalError, match=r"skep\.server\.spool\.limit"):
            cursor.fetchall()


def test_closing_a_result_early_leaves_the_transaction_open(server):
    with connect(server) as connection:
        rows(connection, ACID, "BEGIN", "INSERT INTO t VALUES (1)")
        assert rows(connection, "SELECT * FROM t") == [(1,)]
        cursor = connection.cursor()
        cursor.execute(BOUNDLESS)
        cursor.close()
        assert rows(connection, "COMMIT", "SELECT * FROM t") == [(1,)]


def test_a_lost_connection_rolls_back_and_stops_its_work(server):
    lost = connect(server)
    rows(lost, ACID, "BEGIN", "INSERT INTO t VALUES (1)")
    begin(lost, ENDLESS)
    lost._transport.close()
    eventually(lambda: server.metric("skep_sessions") == 0)
    with connect(server) as connection:
        assert rows(connection, "ALTER TABLE t RENAME TO u", "SELECT * FROM u") == []


def test_a_client_that_hangs_up_while_it_waits_is_noticed(server):
    lost = connect(server)
    lost.client.send_ExecuteStatement(ttypes.TExecuteStatementReq(lost.sessionHandle, ENDLESS))
    eventually(lambda: server.metric("skep_statements_running") == 1)
    lost._transport.close()
    eventually(lambda: server.metric("skep_statements_running") == 0)
    eventually(lambda: server.metric("skep_sessions") == 0)


def test_a_refused_statement_fails_its_transaction(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.operations": 2}) as server:
        connection = connect(server)
        rows(connection, ACID, "BEGIN", "INSERT INTO t VALUES (1)")
        cursors = [connection.cursor(), connection.cursor()]
        for cursor in cursors:
            cursor.execute(SMALL)
        assert failure(connection, "INSERT INTO t VALUES (2)").errorCode == 50011
        cursors[0].close()
        assert failure(connection, "COMMIT").errorCode == 10263
        assert rows(connection, "SELECT * FROM t") == []


def test_variables_are_bounded(server):
    connection = connect(server)
    rows(connection, f"SET hivevar:a={'x' * 1_000_000}")
    assert failure(connection, f"SET hivevar:b={'${a}' * 20}").errorCode == 50011


def test_the_queue_takes_turns_between_users(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.statements": 2}) as server:
        greedy = [connect(server, "etl") for _ in range(3)]
        cursors = []
        for connection in greedy:
            cursors.append(begin(connection, ENDLESS))
            eventually(
                lambda: (
                    server.metric("skep_statements_running")
                    + server.metric("skep_statements_waiting")
                    == len(cursors)
                )
            )
        late = connect(server, "analyst")
        assert rows(late, "SHOW DATABASES") == [("default",)]
        small = begin(late, SMALL)
        eventually(lambda: server.metric("skep_statements_waiting") == 2)
        cursors[0].cancel()
        assert outcome(small).operationState == State.FINISHED_STATE


def test_a_statement_that_waits_for_a_lock_lends_its_turn(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.statements": 1}) as server:
        idle, bystander = connect(server, "idle"), connect(server)
        rows(idle, ACID, "BEGIN", "INSERT INTO t VALUES (1)")
        waiting = []
        for statement in [
            "ALTER TABLE t ADD COLUMNS (m INT)",
            *["INSERT INTO t (n) VALUES (2)"] * 2,
        ]:
            waiting.append(begin(connect(server, "etl"), statement))
            eventually(lambda: str(rows(bystander, "SHOW LOCKS")).count("WAITING") == len(waiting))
        assert rows(bystander, SMALL) == [(1,)]
        waiting[2].cancel()
        assert outcome(waiting.pop()).operationState == State.CANCELED_STATE
        rows(idle, "COMMIT")
        assert {outcome(cursor).operationState for cursor in waiting} == {State.FINISHED_STATE}
        assert rows(bystander, "SELECT sum(n) FROM t") == [(3,)]
        eventually(lambda: server.metric("skep_statements_running") == 0)
        assert server.metric("skep_statements_waiting") == 0


def test_one_memory_limit_serves_all_and_fails_only_the_greedy(tmp_path):
    def collect(count):
        texts = f"{NUMBERS.format(count)} a, {NUMBERS.format(1000)} b"
        return f"SELECT size(collect_list(concat(repeat('x', 200), a.n, b.n))) FROM {texts}"

    with serve.start(tmp_path, settings={"skep.memory.limit": "96m"}) as server:

        def run(count):
            with connect(server) as connection:
                if count > 1000:
                    return failure(connection, collect(count)).errorCode
                return rows(connection, collect(count))[0][0]

        with ThreadPoolExecutor(5) as pool:
            assert list(pool.map(run, [5000, 50, 50, 50, 50])) == [50011, *[50_000] * 4]


def test_writers_in_many_sessions_lose_nothing(server):
    def insert(writer):
        with connect(server) as connection:
            for step in range(4):
                rows(connection, f"INSERT INTO t VALUES ({writer * 4 + step})")

    with connect(server) as connection, ThreadPoolExecutor(8) as pool:
        rows(connection, ACID)
        list(pool.map(insert, range(8)))
        assert rows(connection, "SELECT n FROM t ORDER BY n") == [(n,) for n in range(32)]


def test_limits_name_themselves(tmp_path):
    limits = {"sessions": 1, "operations": 3, "message.limit": "100k"}
    settings = {f"skep.server.{key}": value for key, value in limits.items()}
    with serve.start(tmp_path, settings=settings) as server:
        connection = connect(server)
        with pytest.raises(exc.OperationalError, match=r"limit of 1 \(skep.server.sessions"):
            connect(server)
        for _ in range(10):
            assert rows(connection, SMALL) == [(1,)]
        for _ in range(3):
            connection.cursor().execute(SMALL)
        assert "skep.server.operations" in failure(connection, SMALL).errorMessage
        with pytest.raises(TApplicationException, match="limit of 102400 bytes"):
            rows(connection, f"SELECT '{'x' * 1_000_000}'")
        eventually(lambda: server.metric("skep_sessions") == 0)
        assert rows(connect(server), SMALL) == [(1,)]


def test_an_idle_transaction_is_rolled_back(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.idle.transaction.seconds": 1}) as server:
        idle, other = connect(server), connect(server)
        rows(idle, ACID, "BEGIN", "INSERT INTO t VALUES (1)")
        eventually(lambda: server.metric("skep_sessions") == 1)
        assert "Invalid SessionHandle" in failure(idle, "COMMIT").errorMessage
        assert rows(other, "SELECT * FROM t") == []


CALL = struct.pack(">Ii", 0x80010001, 11) + b"OpenSession" + bytes(4)


@pytest.mark.parametrize(
    "sent",
    [
        CALL[:9],
        CALL + b"\x0c\x00\x01\x0b\x00\x02\x7f\xff\xff\xff",
        CALL + b"\x0c\x00\x01\x0d\x00\x04\x0b\x0b\x7f\xff\xff\xff",
        CALL + b"\x0c\x00\x09" * 5000,
        b"\x01\x7f\xff\xff\xff",
        b"\x01\x00\x00\x00\x05PLAIN\x02\x00\x00\x00\x01x",
        b"\x00\xff\xff\xff",
        b"POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
        b"GET /health HTTP/7\r\n\r\n",
    ],
    ids=range(9),
)
def test_a_damaged_message_ends_only_its_connection(server, sent):
    with connect(server) as connection:
        with socket.create_connection(("127.0.0.1", server.port)) as raw:
            raw.sendall(sent)
            raw.shutdown(socket.SHUT_WR)
            while raw.recv(4096):
                pass
        assert rows(connection, SMALL) == [(1,)]
        assert server.metric("process_resident_memory_bytes") < 500e6


def test_sigterm_lets_a_transaction_end(server):
    connection, idle = connect(server), connect(server)
    rows(connection, ACID, "BEGIN", "INSERT INTO t VALUES (1)")
    assert server.get("/health") == "ok\n"
    server.process.send_signal(signal.SIGTERM)
    eventually(lambda: "Stopping" in server.log.read_text())
    with pytest.raises(urllib.error.HTTPError, match="503"):
        server.get("/health")
    assert "stopping" in failure(idle, SMALL).errorMessage
    rows(connection, "INSERT INTO t VALUES (2)", "COMMIT")
    assert server.process.wait(60) == 0
    with serve.start(server.warehouse.parent) as again:
        assert rows(connect(again), "SELECT sum(n) FROM t") == [(3,)]


def test_sigterm_cancels_what_outlasts_the_drain(tmp_path):
    with serve.start(tmp_path, settings={"skep.server.drain.seconds": 1}) as server:
        connection = connect(server)
        begin(connection, f"CREATE TABLE never AS {ENDLESS}")
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert not (server.warehouse / "never").exists()
