"""Generated statements of ordinary size run, and those past a limit are refused by its name."""

import pytest

MANY = 5000
DEPTH = 990
TABLE = "CREATE TABLE t STORED AS ORC AS SELECT explode(array(1, 4999, 7000)) AS n;"


def chain(term, separator, count=MANY):
    return separator.join(term.format(i) for i in range(count))


def nested(depth):
    return "array(" * depth + "1" + ")" * depth


def folded(term, link):
    """((a OR b) OR c), as a query builder makes it."""
    return "(" * MANY + chain(term, f") {link} ") + ")"


ORDINARY = {
    "folded_or": (f"SELECT sum(n) FROM t WHERE {folded('n = {} AND n > 1', 'OR')}", 4999),
    "folded_and": (
        f"CREATE VIEW v AS SELECT * FROM t WHERE {folded('(n < {0} OR n > {0})', 'AND')};"
        "SELECT sum(n) FROM v",
        7000,
    ),
    "or": (f"SELECT sum(n) FROM t WHERE {chain('n = {}', ' OR ')}", 5000),
    "or_of_ands": (f"SELECT sum(n) FROM t WHERE {chain('(n >= {0} AND n <= {0})', ' OR ')}", 5000),
    "and": (f"SELECT sum(n) FROM t WHERE {chain('n <> {}', ' AND ')}", 7000),
    "and_of_nots": (
        f"SELECT sum(n) FROM t WHERE {chain('NOT n BETWEEN {0} AND {0}', ' AND ')}",
        7000,
    ),
    "and_of_ors": (
        "SELECT sum(a.n) FROM t a JOIN t b ON a.n = b.n"
        f" AND {chain('(a.n < {0} OR b.n > {0})', ' AND ')}",
        7000,
    ),
    "and_with_null": (
        f"SELECT count({chain('m <> {}', ' AND ')}) FROM (SELECT nullif(n, 1) AS m FROM t) s",
        2,
    ),
    "in": (f"SELECT sum(n) FROM t WHERE n IN ({chain('{}', ', ')})", 5000),
    "case": (f"SELECT sum(CASE {chain('WHEN n = {0} THEN {0}', ' ')} END) FROM t", 5000),
    "simple_case": (f"SELECT sum(CASE n {chain('WHEN {0} THEN {0}', ' ')} END) FROM t", 5000),
    "coalesce": (f"SELECT sum(coalesce({chain('nullif(n, n)', ', ')}, n)) FROM t", 12000),
    "sum": (f"SELECT max({chain('n * {}L', ' + ', DEPTH)}) FROM t", 7000 * sum(range(DEPTH))),
    "if": (f"SELECT sum({chain('if(n = {0}, {0}, ', '', DEPTH)} 0 {')' * DEPTH}) FROM t", 1),
    "subqueries": (
        f"{'SELECT n + 1 AS n FROM (' * 330} SELECT min(n) AS n FROM t {') s' * 330}",
        331,
    ),
    "joins": (f"SELECT count(*) FROM t {chain('LEFT JOIN t t{0} ON t.n = t{0}.n', ' ', 255)}", 3),
    "union_all": (f"SELECT count(*) FROM ({chain('SELECT {} AS n', ' UNION ALL ')}) u", MANY),
    "union": (f"SELECT count(*) FROM ({chain('SELECT {} % 100 AS n', ' UNION ')}) u", 100),
    "columns": (
        f"CREATE TABLE w STORED AS ORC AS SELECT {chain('n + {0} AS c{0}', ', ')} FROM t;"
        "SELECT min(c4999) FROM w",
        5000,
    ),
}
DEEP = "nests more than 1000 levels"
EXCESSIVE = {
    "parentheses": (lambda: f"SELECT {'(' * 100_000}1{')' * 100_000}", DEEP),
    "folded_and_or": (lambda: f"SELECT {folded('n = {} OR false', 'AND')} FROM t", DEEP),
    "sum": (lambda: f"SELECT {chain('n', ' + ', 100_000)} FROM t", DEEP),
    "not": (lambda: f"SELECT {'NOT ' * 100_000} true", DEEP),
    "case": (lambda: f"SELECT {'CASE WHEN true THEN ' * 100_000} 1 {' END' * 100_000}", DEEP),
    "subqueries": (lambda: f"{'SELECT * FROM (' * 10_000} SELECT 1 {') s' * 10_000}", DEEP),
    "joins": (lambda: f"SELECT 1 FROM {chain('t t{}', ' JOIN ', 10_000)}", "255 joins"),
    "type": (lambda: f"CREATE TABLE w (a {'ARRAY<' * 10_000} INT {' >' * 10_000})", DEEP),
    "stored_type": (lambda: f"CREATE TABLE w AS SELECT {nested(65)} AS a", "64 levels"),
    "terms": (lambda: f"SELECT {'nullif(' * 60} n {', 1)' * 60} FROM t", "1000000 terms"),
    "columns": (lambda: f"CREATE TABLE w ({chain('c{} INT', ', ', 32_768)})", "32767 columns"),
    "tokens": (lambda: f"SELECT {'1,' * 4_000_000} 1", "8000000 tokens"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_a_long_statement_runs(skep, name):
    statement, answer = ORDINARY[name]
    assert skep.rows(stdin=TABLE + statement) == f"{answer}\n"


@pytest.mark.parametrize("storage", ["ORC", "PARQUET", "AVRO", "DELTA"])
def test_the_deepest_column_is_read_back(skep, storage):
    script = f"CREATE TABLE t STORED AS {storage} AS SELECT {nested(64)} AS a; SELECT a FROM t"
    assert skep.rows("-e", script) == f"{'[' * 64}1{']' * 64}\n"


@pytest.mark.parametrize("name", EXCESSIVE)
def test_a_limit_is_named_and_the_session_goes_on(skep, name):
    statement, limit = EXCESSIVE[name]
    result = skep("-S", "--force", stdin=f"{TABLE}{statement()}; SELECT count(*) FROM t")
    assert result.stderr.startswith("FAILED: [Error 50011]")
    assert limit in result.stderr
    assert (result.returncode, result.stdout) == (1, "3\n")
