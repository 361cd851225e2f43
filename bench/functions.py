"""Times built-in functions beside DuckDB's nearest ones, and checks that the answers agree.

Each query takes the maximum of one expression over TPC-H's lineitem, from the same Parquet files.
The times include the scan, which the first line shows alone.
"""

import argparse
import sys
import time
from pathlib import Path

from bench import engines, generate, tpch

_JSON = """concat('{"k":', l_linenumber, ',"a":{"c":"', l_comment, '"}}')"""
_WORDS = "split(l_comment, ' ')"

# Skep's expression, and DuckDB's if it is spelled differently.
CASES: dict[str, tuple[str, ...]] = {
    "scan only": ("l_comment",),
    "like contains": ("l_comment LIKE '%green%'",),
    "like segments": ("l_comment LIKE '%special%requests%'",),
    "like prefix": ("l_comment LIKE 'the%'",),
    "like wildcard": ("l_comment LIKE '%r_q%'",),
    "substr": ("substr(l_comment, 3, 8)",),
    "concat": ("concat(l_comment, '-', l_shipmode)",),
    "concat_ws": ("concat_ws('-', l_comment, l_shipmode)",),
    "length": ("length(l_comment)",),
    "upper": ("upper(l_comment)",),
    "trim": ("trim(l_comment)",),
    "lpad": ("lpad(l_comment, 50, '*')",),
    "repeat": ("repeat(l_comment, 3)",),
    "reverse": ("reverse(l_comment)",),
    "instr": ("instr(l_comment, 'ly')",),
    "replace": ("replace(l_comment, 'the', 'a')",),
    "translate": ("translate(l_comment, 'abc', 'xy')",),
    "levenshtein": ("levenshtein(l_comment, l_shipmode)",),
    "rlike": ("l_comment RLIKE 'f[a-z]+ly d'", "regexp_matches(l_comment, 'f[a-z]+ly d')"),
    "regexp_extract": ("regexp_extract(l_comment, '([a-z]+)ly', 1)",),
    "regexp_replace": (
        "regexp_replace(l_comment, '[aeiou]+', '-')",
        "regexp_replace(l_comment, '[aeiou]+', '-', 'g')",
    ),
    "hex": ("hex(l_comment)",),
    "base64": ("base64(CAST(l_comment AS BINARY))", "base64(encode(l_comment))"),
    "md5": ("md5(l_comment)",),
    "sha2": ("sha2(l_comment, 256)", "sha256(l_comment)"),
    "printf": ("printf('%s:%08d', l_shipmode, l_orderkey)",),
    "format_number": (
        "format_number(l_extendedprice, 2)",
        "format('{:,.2f}', l_extendedprice::DOUBLE)",
    ),
    "get_json_object": (
        f"get_json_object({_JSON}, '$.a.c')",
        f"json_extract_string({_JSON}, '$.a.c')",
    ),
    "year": ("year(l_shipdate)",),
    "weekofyear": ("weekofyear(l_shipdate)",),
    "date_add": ("date_add(l_shipdate, l_linenumber)", "l_shipdate + l_linenumber"),
    "datediff": ("datediff(l_receiptdate, l_shipdate)", "l_receiptdate - l_shipdate"),
    "last_day": ("last_day(l_shipdate)",),
    "trunc": ("trunc(l_shipdate, 'MM')", "date_trunc('month', l_shipdate)::DATE"),
    "add_months": (
        "add_months(l_shipdate, 12)",
        "(l_shipdate + INTERVAL 12 MONTH)::DATE::VARCHAR",
    ),
    "date_format": ("date_format(l_shipdate, 'yyyy/MM/dd')", "strftime(l_shipdate, '%Y/%m/%d')"),
    "from_unixtime": (
        "from_unixtime(l_orderkey)",
        "strftime(make_timestamp(l_orderkey * 1000000), '%Y-%m-%d %H:%M:%S')",
    ),
    "unix_timestamp": (
        "unix_timestamp(CAST(l_shipdate AS STRING), 'yyyy-MM-dd')",
        "epoch(strptime(l_shipdate::VARCHAR, '%Y-%m-%d'))::BIGINT",
    ),
    "split": (f"size({_WORDS})", f"len({_WORDS})"),
    "index": (f"{_WORDS}[1]", f"{_WORDS}[2]"),
    "array_contains": (f"array_contains({_WORDS}, 'the')",),
    "array_distinct": (f"size(array_distinct({_WORDS}))", f"len(list_distinct({_WORDS}))"),
    "sort_array": (f"sort_array({_WORDS})[0]", f"list_sort({_WORDS})[1]"),
    "array": ("array_max(array(l_partkey, l_suppkey))", "list_max([l_partkey, l_suppkey])"),
    "map": (
        "map('p', l_partkey, 's', l_suppkey)['s']",
        "map(['p', 's'], [l_partkey, l_suppkey])['s']",
    ),
}


def _time(engine: engines.Engine, expression: str, rounds: int) -> tuple[float, str]:
    """The best time after a first run to warm up, and the answer."""
    times = []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        rows = engine(f"SELECT max({expression}) FROM lineitem")
        times.append(time.perf_counter() - start)
    return min(times[1:]), str(rows[0][0])


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.functions", description=__doc__)
    add = parser.add_argument
    add("--skep", type=Path, default=Path("build/bin/skep"), help="the program to measure")
    add("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="NAME")
    add("--scale", type=float, default=3, help="6 million rows for each unit (default: 3)")
    add("--threads", type=int, default=1, help="(default: 1)")
    add("--rounds", type=int, default=3, help="timed rounds (default: 3)")
    arguments = parser.parse_args()
    dataset = tpch.Dataset(arguments.scale)
    if not dataset.root.exists():
        generate.generate(dataset)

    status = 0
    zone = ["hive.local.time.zone=UTC"]
    with (
        engines.open_skep(dataset, arguments.threads, "delta", arguments.skep, zone) as skep,
        engines.open_duckdb(dataset, arguments.threads) as duckdb,
    ):
        print(f"{'function':<18}{'skep ms':>9}{'duckdb ms':>11}{'duckdb/skep':>13}")
        for name in arguments.cases:
            ours, answer = _time(skep, CASES[name][0], arguments.rounds)
            theirs, expected = _time(duckdb, CASES[name][-1], arguments.rounds)
            line = f"{name:<18}{ours * 1000:>9.1f}{theirs * 1000:>11.1f}{theirs / ours:>12.2f}x"
            if answer != expected:
                line += f"  {answer!r} differs from {expected!r}"
                status = 1
            print(line, flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
