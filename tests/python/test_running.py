"""Results that are still being computed: memory, threads, signals and processes."""

import gc
import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import skepdb

COUNT = 300_000
# Neither would end in a day.
ENDLESS_TOTAL = "SELECT max(a.n ^ b.n ^ c.n) FROM numbers a, numbers b, numbers c"
ENDLESS_ROWS = "SELECT a.n, b.n FROM numbers a, numbers b, numbers c"


@pytest.fixture(autouse=True)
def numbers(skep):
    skep.register("numbers", pa.table({"n": pa.array(range(COUNT))}))


def run_python(warehouse, program):
    start = f"""
        import sys, pyarrow, skepdb
        skep = skepdb.connect(sys.argv[1], settings={{"skep.threads": 2}})
        skep.register("numbers", pyarrow.table({{"n": range({COUNT})}}))
    """
    text = textwrap.dedent(start) + textwrap.dedent(program)
    done = subprocess.run(
        [sys.executable, "-c", text, warehouse],
        capture_output=True,
        text=True,
        timeout=100,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_result_of_gigabytes_streams_in_little_memory(skep_warehouse):
    total, peak = run_python(
        skep_warehouse,
        """
        result = skep.sql("SELECT rpad(n, 7000, 'x') FROM numbers")
        print(sum(batch.nbytes for batch in pyarrow.RecordBatchReader.from_stream(result)))
        print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
        """,
    )
    assert int(total) > 2e9
    assert int(peak) * 1024 < 600e6


def test_an_unfinished_result_survives_later_statements(skep):
    rows = skep.sql("SELECT n FROM numbers")
    assert rows.fetchone() == (0,)
    batches = pa.RecordBatchReader.from_stream(skep.sql("SELECT n, space(300) s FROM numbers"))
    first = batches.read_next_batch()
    untouched = skep.sql("SELECT n FROM numbers")
    skep.unregister("numbers")
    assert rows.fetchall() == [(n,) for n in range(1, COUNT)]
    assert first["n"].to_pylist() + batches.read_all()["n"].to_pylist() == list(range(COUNT))
    assert untouched.to_arrow()["n"].to_pylist() == list(range(COUNT))


def test_dropping_a_result_ends_its_query_but_not_its_transaction(skep):
    skep.sql("CREATE TABLE t (n INT) STORED AS ORC TBLPROPERTIES ('transactional'='true')")
    assert len(skep.sql(ENDLESS_ROWS).fetchmany(5000)) == 5000
    with skep.transaction():
        skep.sql("INSERT INTO t VALUES (1)")
        with skep.sql(ENDLESS_ROWS) as result:
            result.fetchone()
    with pytest.raises(skepdb.OperationalError, match="closed"):
        result.fetchone()
    assert skep.sql("SELECT * FROM t").fetchall() == [(1,)]


def test_a_late_failure_is_raised_and_not_taken_for_the_end(skep):
    query = f"SELECT assert_true(n < {COUNT - 1}) FROM numbers"
    for read in (skepdb.Result.fetchall, skepdb.Result.to_arrow):
        with pytest.raises(skepdb.DatabaseError, match=r"(?i)assert"):
            read(skep.sql(query))
    with pytest.raises(skepdb.DatabaseError, match=r"(?i)assert"):
        skep.executescript(f"{query}; CREATE TABLE t (n INT)")
    assert skep.sql("SHOW TABLES").fetchall() == []


def test_another_thread_runs_meanwhile_and_can_cancel(skep):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(skep.sql, ENDLESS_TOTAL)
        while not running.done():
            threading.Event().wait(0.1)
            skep.cancel()
    assert running.exception().code == 50010
    assert skep.sql("SELECT count(*) FROM numbers").fetchone() == (COUNT,)


@pytest.mark.parametrize(
    "wait",
    [
        lambda skep: skep.sql(ENDLESS_TOTAL),
        lambda skep: skep.sql(f"CREATE TABLE t AS {ENDLESS_TOTAL}"),
        lambda skep: skep.sql(ENDLESS_ROWS).fetchall(),
        lambda skep: skep.sql(ENDLESS_ROWS).to_arrow(),
        lambda skep: pa.table(skep.sql(ENDLESS_ROWS)),
    ],
)
def test_ctrl_c_cancels(skep, wait):
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        try:
            wait(skep)
        finally:
            signal.signal(signal.SIGINT, before)
    gc.collect()
    assert skep.sql("SHOW TABLES").fetchall() == []


def test_threads_share_a_connection(skep):
    def total(limit):
        return sum(n for (n,) in skep.sql("SELECT n FROM numbers WHERE n < ?", [limit]))

    limits = range(0, 40_000, 1000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, limits)) == [sum(range(limit)) for limit in limits]


def test_a_process_forks_and_ends_with_a_query_running(skep_warehouse):
    printed = run_python(
        skep_warehouse,
        f"""
        import os
        skep.sql("CREATE TEMPORARY TABLE kept AS SELECT 5 n")
        if os.fork() == 0:
            try:
                skep.sql("SELECT 1")
            except skepdb.OperationalError:
                own = skepdb.connect(sys.argv[1])
                print(*own.sql("SELECT sum(n) FROM (VALUES (1), (2)) v(n)").fetchone())
            sys.exit()
        print(os.wait()[1], *skep.sql("SELECT * FROM kept").fetchone())
        running = skep.sql("{ENDLESS_ROWS}")
        """,
    )
    assert printed == ["3", "0", "5"]
