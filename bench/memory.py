"""Runs TPC-H at scale factor 30 in one process with a memory limit of 4 GiB, and measures the most
memory that the process holds in each query. The files are the generator's own Parquet, and every
answer is compared with DuckDB's.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

from bench import answers, cache, engines, generate, timing, tpch
from bench.dataset import Table

MOST_OVER_LIMIT = 1.25


def provide(dataset: tpch.Dataset) -> dict[str, Path]:
    folder = cache.DATA / f"{dataset.root.name}-generated"
    if not folder.exists():
        with cache.staged(folder) as staging:
            generate.run_generator(dataset, staging)
    return {table: folder / f"{table}.parquet" for table in tpch.TABLES}


def take_peak(process: int) -> int:
    """The most resident memory since the last call, in MiB."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    assert found
    Path(f"/proc/{process}/clear_refs").write_text("5")
    return int(found[1]) // 1024


def main() -> int:
    parser = timing.argument_parser(__doc__)
    add = parser.add_argument
    every_query = list(tpch.QUERY_NUMBERS)
    add("--queries", nargs="+", type=int, choices=every_query, default=every_query, metavar="N")
    add("--scale", type=float, default=30, help="the scale factor (default: 30)")
    add("--limit", type=timing.positive, default=4096, help="in MiB (default: 4096)")
    arguments = parser.parse_args()

    dataset = tpch.Dataset(arguments.scale)
    files = provide(dataset)
    queries = {f"q{number:02}": dataset.query(number) for number in arguments.queries}
    # The data cache has its usual share of the limit.
    settings = [f"skep.memory.limit={arguments.limit}m", f"skep.cache.size={arguments.limit // 4}m"]
    results, peaks, total = {}, {}, 0.0
    with (
        tempfile.TemporaryDirectory(dir=cache.DATA) as spill,
        engines.start_skep(arguments, [*settings, f"skep.spill.directory={spill}"]) as skep,
    ):
        for table, file in files.items():
            skep.run(Table(table, tpch.columns(table), "parquet", file).hive_ddl())
        for name, sql in queries.items():
            start = time.perf_counter()
            results[name] = skep.run(sql)
            seconds = time.perf_counter() - start
            total += seconds
            peaks[name] = take_peak(skep.id)
            print(f"{name} {seconds:7.2f} s, peak {peaks[name]:5} MiB", flush=True)

    highest = max(peaks, key=peaks.__getitem__)
    share = peaks[highest] / arguments.limit
    print(
        f"{total:.1f} s in all. The peak is {peaks[highest]} MiB, in {highest}: "
        f"{share:.2f} times the limit; the goal is at most {MOST_OVER_LIMIT}",
        flush=True,
    )
    with (
        tempfile.TemporaryDirectory(dir=cache.DATA) as spill,
        engines.open_duckdb(arguments, files) as duckdb,
    ):
        duckdb(f"SET memory_limit = '{2 * arguments.limit}MiB'; SET temp_directory = '{spill}'")
        problems = {
            name: answers.difference(duckdb(sql), results[name]) for name, sql in queries.items()
        }
    for name, problem in problems.items():
        if problem:
            print(f"{name}: {problem}")
    return 1 if any(problems.values()) or share > MOST_OVER_LIMIT else 0


if __name__ == "__main__":
    sys.exit(main())
