"""Queries over the table `samples`, generated from a seed.

Every query has the columns a (a small integer), b (a number) and c (a text), so any can be the
input of another. None has an answer that depends on the order of rows.
"""

import random
import re

# In a form, {name} stands for one of the name's choices, and {rows} for a query.
CHOICES = {
    "key": ["n", "n", "ti % 4", "pmod(i, 5)", "size(ai)"],
    "number": ["ti", "si", "d1", "d4", "n", "id"],
    "text": ["t", "t", "upper(t)", "CAST(vc AS STRING)", "CAST(b AS STRING)"],
    "filter": ["id < 12", "id % 3 = 0", "b", "id > 20", "n > 2", "dt < '2000-01-01'"],
    "comparison": ["=", "<>", "<", "<=", ">", ">="],
    "join": ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"],
    "match": ["x.a = y.a", "x.a = y.a", "x.a <=> y.a", "x.c = y.c", "x.a = y.b"],
    "more": ["", "", " AND x.b {comparison} y.b", " AND x.b > 0", " AND y.c <> 'a'"],
    "not": ["", "NOT "],
    "total": ["count(*)", "count(b)", "count(DISTINCT c)", "sum(b)", "min(b)", "max(b)", "sum(a)"],
    "running": ["count(*)", "count(b)", "sum(b)", "min(b)", "max(b)"],
    "ranking": ["rank()", "dense_rank()"],
    "positional": ["row_number()", "ntile(3)", "lag(b)", "lead(b, 2)", "first_value(b, true)"],
    "partition": ["", "PARTITION BY a", "PARTITION BY c"],
    "direction": ["", " DESC", " NULLS FIRST", " DESC NULLS LAST"],
    "order": ["ORDER BY b{direction}, a{direction}, c{direction}"],
    "start": ["UNBOUNDED PRECEDING", "2 PRECEDING", "CURRENT ROW"],
    "end": ["UNBOUNDED FOLLOWING", "1 FOLLOWING", "CURRENT ROW"],
    "sets": ["a, c", "ROLLUP (a, c)", "CUBE (a, c)", "a, c GROUPING SETS ((a, c), a, ())"],
    "operator": ["UNION", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"],
    "related": ["", " WHERE y.a = x.a", " WHERE y.c = x.c", " WHERE y.b > 1"],
    "outer": ["", "OUTER "],
}
SCAN = "SELECT {key} a, {number} b, {text} c FROM samples WHERE {filter}"
FORMS = [
    "SELECT x.a, y.b, coalesce(x.c, y.c) c FROM {rows} x {join} {rows} y ON {match}{more}",
    "SELECT y.a, x.b, y.c FROM {rows} x {join} {rows} y ON {match} WHERE x.b IS {not}NULL",
    "SELECT x.* FROM {rows} x LEFT SEMI JOIN {rows} y ON {match}{more}",
    "SELECT x.a, y.b, x.c FROM {rows} x, {rows} y WHERE x.a < y.a",
    "SELECT a, {total} b, c FROM {rows} x GROUP BY {sets}",
    "SELECT a, {total} b, max(c) c FROM {rows} x GROUP BY a HAVING {total} {comparison} 2",
    "SELECT a, GROUPING__ID b, c FROM {rows} x GROUP BY CUBE (a, c)",
    "SELECT min(a) a, {total} b, min(c) c FROM {rows} x",
    "SELECT DISTINCT a, b % 3 b, c FROM {rows} x",
    "SELECT a, {ranking} OVER ({partition} ORDER BY b{direction}) b, c FROM {rows} x",
    "SELECT a, {positional} OVER ({partition} {order}) b, c FROM {rows} x",
    "SELECT a, {running} OVER ({partition} {order} ROWS BETWEEN {start} AND {end}) b, c "
    "FROM {rows} x",
    "SELECT a, {running} OVER ({partition} ORDER BY a{direction} RANGE BETWEEN {start} AND {end}) "
    "b, c FROM {rows} x",
    "SELECT a, b, c FROM {rows} x QUALIFY {ranking} OVER ({partition} ORDER BY b{direction}) <= 2",
    "SELECT * FROM {rows} x {operator} SELECT * FROM {rows} y",
    "SELECT a, a b, c FROM {rows} x {operator} SELECT a, a b, c FROM {rows} y",
    "SELECT * FROM {rows} x WHERE x.b {not}IN (SELECT y.b FROM {rows} y{related})",
    "SELECT * FROM {rows} x WHERE {not}EXISTS (SELECT 1 FROM {rows} y{related})",
    "SELECT * FROM {rows} x WHERE x.b {comparison} (SELECT max(y.b) FROM {rows} y{related})",
    "SELECT a, (SELECT count(*) FROM {rows} y{related}) b, c FROM {rows} x",
    "SELECT * FROM {rows} x WHERE x.b > ALL (SELECT y.a FROM {rows} y)",
    "SELECT * FROM {rows} x WHERE x.b <= ANY (SELECT y.a FROM {rows} y)",
    "SELECT a, b, e c FROM {rows} x LATERAL VIEW {outer}explode(split(c, 'b')) v AS e",
    "SELECT * FROM {rows} x {order} LIMIT 5",
]


def _fill(form: str, depth: int, dice: random.Random) -> str:
    def choose(slot: re.Match[str]) -> str:
        if slot[1] != "rows":
            return _fill(dice.choice(CHOICES[slot[1]]), depth, dice)
        inner = dice.choice(FORMS) if depth > 0 and dice.random() < 0.5 else SCAN
        return f"({_fill(inner, depth - 1, dice)})"

    return re.sub(r"\{(\w+)\}", choose, form)


def generate(seed: int, count: int) -> list[str]:
    """Takes the forms in turn, so that a few queries cover them all."""
    dice = random.Random(seed)
    return [_fill(FORMS[number % len(FORMS)], 1, dice) for number in range(count)]
