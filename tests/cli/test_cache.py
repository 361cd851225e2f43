"""The data cache never changes an answer, is never stale, and keeps what is worth keeping."""

import os
import random
import re
import shutil

import pytest

from tests.transactions.client import Client

ROWS = 9000
NUMBERS = f"(SELECT posexplode(split(space({ROWS - 1}), ' ')) AS (n, blank)) numbers"
COLUMNS = {
    "n": "n",
    "tiny": "CAST(hash(n, 1) * 31 AS TINYINT)",
    "wide": "CAST(n AS BIGINT) * 4611686018427387905",
    "same": "7000000000",
    "absent": "CAST(NULL AS INT)",
    "sparse": "if(n BETWEEN 2100 AND 6500 OR n % 3 = 0, NULL, 100000 - n)",
    "flag": "if(n % 5 = 0, NULL, n % 2 = 0)",
    "ratio": "if(n = 4000, CAST('NaN' AS DOUBLE), (n - 5000) / 7)",
    "single": "CAST(3000 - n AS FLOAT)",
    "price": "CAST(n / 8 - 300 AS DECIMAL(9, 2))",
    "huge": "CAST(n - 4500 AS DECIMAL(5, 0)) * 10000000000000000000000000000000BD",
    "day": "date_add(DATE '1969-01-01', n)",
    "moment": "from_utc_timestamp(n * 86000000L, 'UTC')",
    "few": "if(n % 7 = 0, NULL, elt(n % 3 + 1, '', 'short', 'longer than twelve bytes'))",
    "many": "if(n % 11 = 0, NULL, concat(repeat('é', n % 9), n))",
    "list": "array(n, n + 1)",
}
CONDITIONS = [
    *("true", "n = 4097", "n > 8191", "n % 100 = 1", "tiny < -100", "wide > 0", "same <> 1"),
    *("absent IS NULL", "sparse IS NULL", "sparse > 98000", "flag", "ratio > 500", "single < 0"),
    *("price BETWEEN -1 AND 1", "huge < 0", "day = DATE '1980-02-29'", "few = ''", "few IS NULL"),
    *("moment < TIMESTAMP '1971-01-01 00:00:00'", "many LIKE '%12'", "many IS NULL"),
]
STORAGES = {
    "orc": "STORED AS ORC",
    "parquet": "STORED AS PARQUET",
    "acid": "STORED AS ORC TBLPROPERTIES ('transactional'='true')",
    "delta": "STORED AS DELTA TBLPROPERTIES ('delta.enableDeletionVectors'='true')",
}


def age(folder):
    """Files whose clock could still hide a second write are left out of the cache."""
    for file in folder.rglob("*"):
        if file.is_file() and ".skep" not in file.parts:
            status = file.stat()
            os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns - 10**10))


def hits(client, query):
    plan = "".join(lines(client, f"EXPLAIN ANALYZE {query}"))
    return sum(map(int, re.findall(r"from the cache (\d+)", plan)))


def lines(client, query):
    """In their order."""
    client.send(query)
    found = []
    while not re.search(r"\(\d+\.\d+ seconds\)$|^FAILED", line := client.process.stdout.readline()):
        assert line
        found.append(line)
    assert not line.startswith("FAILED"), line
    return found


@pytest.mark.parametrize("storage", STORAGES)
def test_answers_are_those_of_the_files(tmp_path, storage):
    values = ", ".join(f"{value} AS `{name}`" for name, value in COLUMNS.items())
    generator = random.Random(1)
    with Client(tmp_path) as cached:
        cached.run(f"CREATE TABLE t {STORAGES[storage]} AS SELECT {values} FROM {NUMBERS}")
        if storage in ("acid", "delta"):
            cached.run("DELETE FROM t WHERE n % 13 = 0")
        age(tmp_path)
        with Client(tmp_path, ["skep.cache.size=0"]) as plain:
            for _ in range(60):
                chosen = ", ".join(f"`{name}`" for name in generator.sample(list(COLUMNS), 3))
                condition = " AND ".join(generator.sample(CONDITIONS, generator.randint(1, 2)))
                query = f"SELECT {chosen} FROM t WHERE {condition}"
                assert lines(cached, query) == lines(plain, query), query
            for _ in range(3):
                assert lines(cached, "SELECT * FROM t") == lines(plain, "SELECT * FROM t")
            assert hits(cached, "SELECT * FROM t") == len(COLUMNS) - 1
            assert hits(plain, "SELECT * FROM t") == 0


def test_a_column_is_kept_once_a_second_query_reads_it(tmp_path):
    with Client(tmp_path) as client:
        client.run(f"CREATE TABLE t STORED AS ORC AS SELECT n FROM {NUMBERS}")
        age(tmp_path)
        twice = "SELECT sum(a.n * b.n) FROM t a JOIN t b ON a.n = b.n + 1"
        assert hits(client, twice) == 0
        assert [hits(client, "SELECT sum(n) FROM t") for _ in range(2)] == [0, 1]


def test_changed_files_and_settings_are_seen(tmp_path):
    with Client(tmp_path) as client:
        for name, value in [("t", 1), ("u", 2)]:
            client.run(f"CREATE TABLE {name} STORED AS PARQUET AS SELECT {value} AS n")
        [old], [new] = ([*(tmp_path / name).glob("0*")] for name in "tu")

        def warm():
            age(tmp_path)
            rows = [client.run("SELECT n FROM t") for _ in range(3)]
            assert hits(client, "SELECT n FROM t") == 1
            return rows

        assert warm() == [[(1,)]] * 3
        shutil.copyfile(new, old)
        assert client.run("SELECT n FROM t") == [(2,)]
        assert warm() == [[(2,)]] * 3
        client.run("ALTER TABLE t CHANGE COLUMN n m INT")
        assert client.run("SELECT m IS NULL FROM t") == [("true",)]
        client.run("SET parquet.column.index.access=true")
        assert client.run("SELECT m FROM t") == [(2,)]


def test_a_scan_of_more_than_fits_leaves_what_is_in_use(tmp_path):
    with Client(tmp_path, ["skep.cache.size=1500k", "skep.threads=2"]) as client:
        client.run(f"CREATE TABLE hot STORED AS ORC AS SELECT n FROM {NUMBERS}")
        client.run(
            "CREATE TABLE large PARTITIONED BY (p) STORED AS ORC AS SELECT"
            " a.n * 4611686018427387905 AS v, b.n AS p FROM hot a, hot b WHERE b.n < 30"
        )
        age(tmp_path)
        counts = [
            (hits(client, "SELECT sum(n) FROM hot"), hits(client, "SELECT sum(v) FROM large"))
            for _ in range(5)
        ]
        hot, large = counts[-1]
        assert counts[-3:] == [counts[-1]] * 3
        assert hot == 1
        assert 5 < large < 30


def test_queries_get_its_memory(tmp_path):
    with Client(tmp_path, ["skep.memory.limit=48m", "skep.cache.size=48m", "skep.threads=2"]) as c:
        c.run(f"CREATE TABLE small STORED AS ORC AS SELECT n FROM {NUMBERS}")
        c.run(
            "CREATE TABLE t PARTITIONED BY (p) STORED AS ORC AS SELECT (a.n * 9000 + b.n)"
            " * 4611686018427387905 AS v, b.n % 10 AS p FROM small a, small b WHERE b.n < 400"
        )
        age(tmp_path)
        assert [hits(c, "SELECT max(v) FROM t") > 0 for _ in range(3)] == [False, False, True]
        for _ in range(2):
            assert c.run("SELECT count(DISTINCT v) FROM t") == [(400 * ROWS,)]


def test_a_scan_of_many_files_leaves_the_footers_in_use(tmp_path):
    with Client(tmp_path, ["skep.cache.size=1m", "skep.threads=2"]) as client:
        client.run("CREATE TABLE hot STORED AS PARQUET AS SELECT 1 AS n")
        client.run(
            "CREATE TABLE many PARTITIONED BY (p) STORED AS PARQUET AS"
            f" SELECT n, n AS p FROM {NUMBERS} WHERE n < 60"
        )
        age(tmp_path)
        for _ in range(3):
            counts = [hits(client, f"SELECT sum(n) FROM {name}") for name in ("hot", "many")]
        assert counts[0] == 1
        assert 0 < counts[1] < 60
