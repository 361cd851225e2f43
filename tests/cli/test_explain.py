"""What a query reads and how it joins, as EXPLAIN ANALYZE shows it."""

import re

import pytest


def numbers(count: int) -> str:
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (i, s)) numbers"


def explain(skep, query: str, *before: str) -> str:
    return skep.rows("-e", "; ".join([*before, f"EXPLAIN ANALYZE {query}"]))


def scans(plan: str) -> list[str]:
    return re.findall(r"Scan default\.(\w+)", plan)


@pytest.fixture
def bucketed(skep):
    skep.rows(
        "-e",
        "CREATE TABLE t (k INT, v STRING) PARTITIONED BY (p INT) CLUSTERED BY (k) INTO 8 BUCKETS;"
        f"INSERT INTO t SELECT i DIV 3, concat('v', i), i % 3 FROM {numbers(3000)};"
        "CREATE TABLE wanted AS SELECT explode(array(1, 5)) AS k",
    )


@pytest.mark.usefixtures("bucketed")
def test_tree(skep):
    plan = explain(skep, "SELECT v, count(*) FROM t JOIN wanted USING (k) WHERE p = 1 GROUP BY v")
    assert re.sub(r" \(expected \d+\)|\d+\.\d+", "", plan).splitlines() == [
        "Group: rows 2,  s",
        "  Inner hash join on k: rows 2,  s",
        "    Scan default.t, filtered by k: rows 2,  s",
        "      partitions read 1, skipped 2; files read 2, skipped 22; sections read 2, skipped 0; "
        "rows examined 241",
        "    Scan default.wanted: rows 2,  s",
        "      files read 1, skipped 0; sections read 1, skipped 0; rows examined 2",
        "Rows: 2, in  seconds",
    ]


@pytest.mark.usefixtures("bucketed")
@pytest.mark.parametrize(
    ("rest", "files"),
    [
        ("WHERE k = 5", 3),
        ("WHERE k IN (1, 5)", 6),
        ("WHERE k = 1 OR k = 5", 6),
        ("JOIN wanted USING (k)", 6),
        ("WHERE k > 5", 24),
        ("WHERE k = 5 OR v = 'v1'", 24),
        ("TABLESAMPLE(BUCKET 3 OUT OF 8)", 3),
        ("TABLESAMPLE(BUCKET 3 OUT OF 4 ON k)", 6),
        ("TABLESAMPLE(BUCKET 3 OUT OF 16)", 3),
        ("TABLESAMPLE(BUCKET 3 OUT OF 8 ON v)", 24),
    ],
)
def test_buckets_are_pruned(skep, rest, files):
    assert f"files read {files}, skipped {24 - files};" in explain(skep, f"SELECT v FROM t {rest}")


@pytest.mark.usefixtures("bucketed")
@pytest.mark.parametrize(("version", "files"), [(2, 1), (1, 8)])
def test_files_of_others_are_pruned_only_if_their_keys_agree(skep, version, files):
    path = skep.rows("-e", "SELECT INPUT__FILE__NAME FROM t LIMIT 1").rpartition("/")[0]
    create = (
        "CREATE EXTERNAL TABLE e (k INT, v STRING) CLUSTERED BY (k) INTO 8 BUCKETS "
        f"LOCATION '{path}' TBLPROPERTIES ('bucketing_version'='{version}')"
    )
    assert f"files read {files}," in explain(skep, "SELECT v FROM e WHERE k = 5", create)


def test_row_counts_choose_the_side_that_is_hashed(skep):
    skep.rows(
        "-e",
        f"CREATE TABLE wide AS SELECT i, space(4000) AS s FROM {numbers(100)};"
        f"CREATE TABLE narrow AS SELECT i FROM {numbers(5000)};"
        "ALTER TABLE wide UNSET TBLPROPERTIES ('numRows');"
        "ALTER TABLE narrow UNSET TBLPROPERTIES ('numRows')",
    )
    query = "SELECT count(*) FROM wide JOIN narrow USING (i)"
    assert scans(explain(skep, query)) == ["wide", "narrow"]
    analyze = [f"ANALYZE TABLE {table} COMPUTE STATISTICS" for table in ("wide", "narrow")]
    assert scans(explain(skep, query, *analyze)) == ["narrow", "wide"]


def test_distinct_counts_choose_the_order_of_joins(skep):
    skep.rows(
        "-e",
        f"CREATE TABLE facts AS SELECT concat('c', i % 2) AS colour, concat('n', i) AS name "
        f"FROM {numbers(4000)};"
        f"CREATE TABLE shades AS SELECT concat('c', i % 2) AS colour FROM {numbers(40)};"
        f"CREATE TABLE names AS SELECT concat('n', i) AS name FROM {numbers(400)}",
    )
    query = "SELECT count(*) FROM facts JOIN shades USING (colour) JOIN names USING (name)"

    def first_join(*before: str) -> str:
        return re.findall(r"join on (\w+)", explain(skep, query, *before))[-1]

    assert first_join() == "colour"
    tables = ("facts", "shades", "names")
    assert (
        first_join(*(f"ANALYZE TABLE {t} COMPUTE STATISTICS FOR COLUMNS" for t in tables)) == "name"
    )


def test_a_join_that_would_spill_runs_by_buckets(skep):
    rows = f"{numbers(1000)} LATERAL VIEW explode(split(space(299), ' ')) more AS x"
    skep.rows(
        "-e",
        f"CREATE TABLE keys AS SELECT CAST(row_number() OVER () AS INT) AS k FROM {rows};"
        "CREATE TABLE a (k INT, v STRING) CLUSTERED BY (k) INTO 8 BUCKETS STORED AS ORC;"
        "CREATE TABLE b (k INT, v STRING) CLUSTERED BY (k) INTO 16 BUCKETS STORED AS PARQUET;"
        "INSERT INTO a SELECT nullif(k, 7), concat('a', k) FROM keys;"
        "INSERT INTO b SELECT k + 1000, concat('b', k) FROM keys;"
        "SET skep.threads=1;"
        "CREATE EXTERNAL TABLE copy STORED AS ORC LOCATION 'copy' AS SELECT * FROM b;"
        "CREATE EXTERNAL TABLE relabelled (k INT, v STRING) CLUSTERED BY (k) INTO 8 BUCKETS "
        "STORED AS ORC LOCATION 'copy'",
    )
    tight = "SET skep.threads=1; SET skep.memory.limit=32m"
    for join in ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"):
        query = f"SELECT count(*), sum(hash(a.v, b.v)) FROM a {join} b ON a.k = b.k"
        assert len(scans(explain(skep, query, tight))) > 2
        assert len(scans(explain(skep, query))) == 2
        assert skep.rows("-e", f"{tight}; {query}") == skep.rows("-e", query)
    query = "SELECT max(a.v), max(r.v) FROM a JOIN relabelled r ON a.k = r.k"
    assert len(scans(explain(skep, query, tight))) == 2


@pytest.mark.parametrize("storage", ["ORC", "PARQUET"])
def test_a_small_memory_limit_gives_small_sections(skep, storage):
    rows = f"SELECT concat(sha2(CAST(i AS STRING), 512), i) AS s FROM {numbers(100_000)}"
    skep.rows(
        "-e",
        f"SET skep.threads=1; CREATE TABLE roomy STORED AS {storage} AS {rows};"
        f"SET skep.memory.limit=32m; CREATE TABLE tight STORED AS {storage} AS SELECT * FROM roomy",
    )
    assert "sections read 1," in explain(skep, "SELECT max(s) FROM roomy")
    assert "sections read 1," not in explain(skep, "SELECT max(s) FROM tight")


@pytest.fixture
def large(skep):
    skep.rows(
        "-e",
        "CREATE TABLE big STORED AS ORC AS SELECT i, i % 300 AS a, i % 101 AS b "
        f"FROM {numbers(100_000)};"
        "CREATE TABLE small STORED AS ORC AS SELECT a, b FROM big WHERE i % 997 = 0",
    )


def rows_of(plan: str, operator: str) -> tuple[int, int]:
    """Those that it gave, and those that were expected."""
    found = re.search(rf"{operator}[^:]*: rows (\d+) \(expected (\d+)\)", plan)
    return int(found[1]), int(found[2])


@pytest.mark.usefixtures("large")
def test_a_join_is_planned_by_the_rows_that_pass(skep):
    plan = explain(skep, "SELECT count(*) FROM big JOIN small USING (a) WHERE big.a < big.b")
    given, expected = rows_of(plan, "Scan default.big")
    passing = sum(i % 300 < i % 101 for i in range(100_000))
    assert given <= passing
    assert expected == pytest.approx(passing, abs=2)


@pytest.mark.usefixtures("large")
def test_a_join_on_two_keys_filters_the_scan(skep):
    plan = explain(skep, "SELECT sum(i) FROM big JOIN small USING (a, b)")
    assert rows_of(plan, "Scan default.big")[0] < 3000


@pytest.mark.usefixtures("large")
def test_a_limit_on_a_rank_spares_the_sort(skep):
    ranked = "SELECT i, rank() OVER (PARTITION BY b ORDER BY i) AS r FROM big"
    plan = explain(skep, f"SELECT * FROM ({ranked}) t WHERE r <= 3")
    assert rows_of(plan, "Window")[0] < 3000


@pytest.mark.parametrize("storage", ["ORC", "PARQUET", "DELTA"])
def test_a_long_and_prunes(skep, storage):
    skep.rows(
        "-e",
        f"CREATE TABLE t (k INT) PARTITIONED BY (p INT) STORED AS {storage};"
        f"INSERT INTO t SELECT i, i DIV 10000 FROM {numbers(40_000)}",
    )
    for column, condition in (("k", "k >= 30000"), ("p", "p > 2")):
        terms = " AND ".join(f"{column} <> {-n}" for n in range(1, 5000))
        plan = explain(skep, f"SELECT k FROM t WHERE {terms} AND {condition}")
        assert "sections read 1," in plan
        assert "Rows: 10000," in plan


@pytest.fixture
def sales(skep):
    skep.rows(
        "-e",
        "CREATE TABLE sales STORED AS ORC AS SELECT i AS id, i % 5000 AS shop, i % 7 AS amount"
        f" FROM {numbers(200_000)};"
        f"CREATE TABLE shops STORED AS ORC AS SELECT i AS id, i % 3 AS region FROM {numbers(5000)}",
    )


@pytest.mark.usefixtures("sales")
def test_a_table_is_totalled_by_key_before_its_join(skep):
    query = "SELECT region, sum(amount) FROM sales LEFT JOIN shops s ON shop = s.id GROUP BY region"
    assert re.search(r"join.*\n +Group in arrays: rows 5000 ", explain(skep, query))


@pytest.mark.usefixtures("sales")
def test_distinct_with_a_limit_stops_its_scan(skep):
    plan = explain(skep, "SELECT DISTINCT id FROM sales LIMIT 3")
    assert int(re.search(r"rows examined (\d+)", plan)[1]) < 100_000


@pytest.mark.usefixtures("sales")
def test_the_branches_of_a_union_share_their_arrays(skep):
    rows = " UNION ALL ".join(f"SELECT id FROM sales WHERE amount < {7 + n}" for n in range(80))
    query = f"SELECT sum(n) FROM (SELECT count(*) AS n FROM ({rows}) u GROUP BY id) g"
    limits = ["SET skep.threads=2", "SET skep.memory.limit=100m"]
    assert "Group in arrays: rows 200000 " in explain(skep, query, *limits)


def test_text_keys_with_small_dictionaries_are_fused(skep):
    texts = "concat('a', i % 3) AS a, concat('b', i % 5) AS b, concat('c', i % 3000) AS c"
    skep.rows("-e", f"CREATE TABLE t STORED AS ORC AS SELECT {texts} FROM {numbers(1_100_000)}")
    drawn = "SET skep.explain.operators=true; EXPLAIN SELECT count(*) FROM t GROUP BY"
    assert "skep_inserted" in skep.rows("-e", f"{drawn} a, b")
    assert "skep_inserted" not in skep.rows("-e", f"{drawn} a, c")
