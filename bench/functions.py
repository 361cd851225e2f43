"""Times built-in functions beside DuckDB's nearest ones, on one uncompressed Parquet file.

Each time includes the scan of the arguments and an aggregate over the results. The twins differ in
their edge cases, so answers are not compared.
"""

import fnmatch
import sys
from pathlib import Path

from bench import cache, engines, timing

# Nearly all values differ, so that neither engine can work on a dictionary.
COLUMNS = """
    (h % 2000000000)::INT - 1000000000 AS i,
    (h % 19 + 1)::INT AS small,
    (h % 1000000000000)::BIGINT AS b,
    (h % 999999937) / 1e9 + 1e-9 AS x,
    (h % 99999989) / 1e5 + 1 AS y,
    ((h % 1000000000) * 0.01)::DECIMAL(12,2) AS m,
    ' Honey ' || (h % 100000007) || ',bee-' || (h % 997) || ' ' AS s,
    (h % 1000000007)::VARCHAR AS digits,
    hex(h % 1000000007 + 4294967296 * 16) AS hexed,
    to_base64(encode((h % 1000000007)::VARCHAR)) AS based,
    '{"id":' || (h % 1000000007) || ',"tag":"bee"}' AS doc,
    DATE '1950-01-01' + (h % 36500)::INT AS d,
    make_timestamp((h % 2000000000)::BIGINT * 1000000) AS t,
    strftime(make_timestamp((h % 2000000000)::BIGINT * 1000000), '%Y-%m-%d %H:%M:%S') AS moment,
    [(h % 1009)::INT, (h % 101)::INT, (h % 11)::INT] AS a
"""


def read_twins() -> dict[str, tuple[str, str]]:
    """By name: the HiveQL expression and DuckDB's."""
    twins = {}
    for line in Path(__file__).with_name("function_twins.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            name, hive, *other = (cell.strip() for cell in line.split(" ; "))
            twins[name] = (hive, other[0] if other else hive)
    return twins


def main() -> int:
    twins = read_twins()
    parser = timing.argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB", help="names to time")
    parser.add_argument("--rows", type=timing.positive, default=10_000_000)
    arguments = parser.parse_args()
    names = [name for name in twins if any(fnmatch.fnmatch(name, glob) for glob in arguments.only)]
    if not names:
        parser.error("no function matches")

    file = cache.DATA / f"functions-{arguments.rows}" / "arguments.parquet"
    if not file.exists():
        with cache.staged(file.parent) as staging, engines.open_duckdb(arguments, {}) as duckdb:
            rows = f"SELECT {COLUMNS} FROM (SELECT hash(range) AS h FROM range({arguments.rows}))"
            duckdb(f"COPY ({rows}) TO '{staging / file.name}' (COMPRESSION uncompressed)")

    results = {}
    with engines.open_skep(arguments, settings=["hive.local.time.zone=UTC"]) as skep:
        queries = {name: f"SELECT {twins[name][0]} FROM parquet.`{file}`" for name in names}
        results["skep"] = timing.measure(skep, queries, arguments.rounds)
    with engines.open_duckdb(arguments, {"arguments": file}) as duckdb:
        queries = {name: f"SELECT {twins[name][1]} FROM arguments" for name in names}
        results["duckdb"] = timing.measure(duckdb, queries, arguments.rounds)
    title = f"Functions on {arguments.rows:,} rows"
    return timing.report(title, arguments, names, results, [("skep", "duckdb")])


if __name__ == "__main__":
    sys.exit(main())
