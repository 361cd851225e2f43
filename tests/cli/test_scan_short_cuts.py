"""Scans' short cuts on random tables, against the same rows read in the plain way."""

import random

import pytest

TYPES = ["INT", "BIGINT", "DOUBLE", "STRING", "DECIMAL(20,2)", "BOOLEAN", "DATE"]
WIDTH = 300


def numbers(count: int) -> str:
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (i, s)) numbers"


def random_column(rng: random.Random, kind: str) -> str:
    number = f"pmod(hash(i, {rng.randrange(1000)}), {rng.choice([2, 50, 5000])})"
    value = f"date_add('2020-01-01', {number})" if kind == "DATE" else f"CAST({number} AS {kind})"
    return f"IF(i % {rng.choice([1, 3, 10_000])} = {rng.choice([0, 0, -1])}, NULL, {value})"


@pytest.fixture(params=["ORC", "PARQUET"])
def wide(skep, request):
    """The types of the columns of `t`. `plain` has the same rows as text."""
    rng = random.Random(request.param)
    kinds = rng.choices(TYPES, k=WIDTH)
    columns = ", ".join(f"{random_column(rng, kind)} AS c{n}" for n, kind in enumerate(kinds))
    skep.rows(
        "-e",
        f"CREATE TABLE plain STORED AS TEXTFILE AS SELECT i, {columns} FROM {numbers(6000)};"
        f"CREATE TABLE t STORED AS {request.param} AS SELECT * FROM plain WHERE i < 5000;"
        "INSERT INTO t SELECT * FROM plain WHERE i >= 5000",
    )
    return kinds


@pytest.mark.usefixtures("wide")
def test_threads_share_the_columns_of_one_section(skep):
    for condition in ["i = 4321", "i % 10 <> 0 AND i < 2500"]:
        query = f"SET skep.threads=4; SELECT * FROM {{}} WHERE {condition} ORDER BY i"
        assert skep.rows("-e", query.format("t")) == skep.rows("-e", query.format("plain"))


def test_the_scan_totals_many_columns(skep, wide):
    rng = random.Random(1)
    totals = ["count(*)"]
    for n, kind in enumerate(wide):
        choices = ["min({})", "max({})", "count({})", "approx_distinct({})"]
        choices += {"STRING": ["max(length({}))"], "BOOLEAN": [], "DATE": []}.get(
            kind, ["sum({})", "avg({})"]
        )
        totals += [total.format(f"c{n}") for total in rng.sample(choices, rng.randrange(3))]
    for condition in ["TRUE", "i % 10 <> 0", "i % 1000 = 7 OR c1 IS NULL AND i < 9", "i < 0"]:
        query = f"SELECT {', '.join(totals)} FROM t WHERE {condition}"
        assert skep.rows("-e", query) == skep.rows("-e", f"{query} LIMIT 1")
    assert "Aggregate in the scan" in skep.rows("-e", f"EXPLAIN ANALYZE {query}")
    assert "in the scan" not in skep.rows("-e", f"EXPLAIN ANALYZE {query} LIMIT 1")


@pytest.mark.parametrize(
    "storage", ["PARQUET", "ORC", "ORC TBLPROPERTIES ('transactional'='true')", "DELTA"]
)
def test_totals_in_several_passes(skep, storage):
    values = [
        "hash(i, {})",
        "9223372036854775807L - i * {}",
        "-9223372036854775807L + i % {}",
        "CAST(i * {} AS DECIMAL(18,2))",
        "IF(i < 4500, i % {}, NULL)",
        "string(i % {})",
    ]
    columns = [f"{values[n % 6].format(n + 1)} AS c{n}" for n in range(400)]
    totals = [f"sum(length(c{n}))" if n % 6 == 5 else f"sum(c{n})" for n in range(400)]
    script = f"CREATE TABLE t STORED AS {storage} AS SELECT i, {', '.join(columns)}"
    script += f" FROM {numbers(5000)}"
    if storage not in ("PARQUET", "ORC"):
        script += "; DELETE FROM t WHERE i % 7 = 0"
    skep.rows("-e", script)
    for condition in ["TRUE", "c396 % 3 <> 0 AND i > 100", "i = 4000"]:
        query = f"SELECT count(*), avg(c1), {', '.join(totals)} FROM t WHERE {condition}"
        # The second fills the cache, and the third reads it.
        assert skep.rows("-e", f"{query};" * 3) == skep.rows("-e", f"{query} LIMIT 1") * 3
    assert "Aggregate in the scan" in skep.rows("-e", f"EXPLAIN ANALYZE {query}")


def test_lone_row_groups_of_large_zlib_chunks(skep):
    row = "i, hash(i) AS k, concat(md5(string(i)), repeat('x', i % 40)) AS text, i / 7 AS real"
    skep.rows(
        "-e",
        "CREATE TABLE t STORED AS ORC TBLPROPERTIES ('orc.compress' = 'ZLIB',"
        f" 'orc.row.index.stride' = '1000') AS SELECT {row} FROM {numbers(150_000)} ORDER BY i",
    )
    rng = random.Random(1)
    for length in [1, 1, 999, 1000]:
        starts = [*rng.sample(range(149_000), 5), 150_000 - length]
        condition = " OR ".join(f"i BETWEEN {start} AND {start + length - 1}" for start in starts)
        rows = skep.rows("-e", f"SELECT * FROM t WHERE {condition} ORDER BY i")
        assert rows == skep.rows("-e", f"SELECT {row} FROM {numbers(150_000)} WHERE {condition}")


def test_like_on_texts_that_lie_one_after_another(skep):
    rng = random.Random(1)
    texts = ["".join(rng.choices("ab", k=rng.choice([2, 13, 13, 14, 30]))) for _ in range(3000)]
    rows = ", ".join(f"({n}, {f'{text!r}' if n % 50 else 'NULL'})" for n, text in enumerate(texts))
    for storage in ["ORC", "PARQUET", "TEXTFILE"]:
        create = f"CREATE TABLE {storage}_texts (n INT, text STRING) STORED AS {storage}"
        skep.rows("-e", f"{create}; INSERT INTO {storage}_texts VALUES {rows}")
        for needle in ["aba", "aaaaaa", "abababab"]:
            query = f"SELECT text LIKE '%{needle}%' FROM {storage}_texts ORDER BY n"
            expected = [str(needle in t).lower() if n % 50 else "NULL" for n, t in enumerate(texts)]
            assert skep.rows("-e", query).split() == expected
