"""Times every built-in function beside DuckDB's nearest one, on one uncompressed Parquet file.

Each time includes the scan of the arguments and the maximum of the results. The engines take turns,
and the best round of each counts. Fails if answers differ or a function is not accounted for.
"""

import argparse
import ctypes
import fnmatch
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from bench import engines, function_data, timing
from bench.twins import VALUES, Twin, read_twins

GOAL = 2.0
# An expression gets no further round once it has taken this long on both engines together.
ENOUGH_SECONDS = 0.6
COMPARED_ROWS = 3000


@dataclass(frozen=True)
class Side:
    """One of the two engines."""

    run: engines.Engine
    clock: Callable[[], float]
    table: str
    array_size: str
    expression: Callable[[Twin], str]

    def values_query(self, twin: Twin) -> str:
        return VALUES[twin.kind].format(self.expression(twin), self.table)

    def timed_query(self, twin: Twin) -> str:
        measured = f"{self.array_size}(v)" if twin.kind == "array" else "v"
        return f"SELECT max({measured}) FROM ({self.values_query(twin)}) q"

    def first_values(self, twin: Twin) -> list[Any]:
        """Empty if the values come in no fixed order."""
        if twin.kind not in ("scalar", "array"):
            return []
        return [row[0] for row in self.run(f"{self.values_query(twin)} LIMIT {COMPARED_ROWS}")]


def processor_clock(process_id: int) -> Callable[[], float]:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(process_id, ctypes.byref(clock)) != 0:
        raise OSError(f"process {process_id} has no clock")
    return lambda: time.clock_gettime(clock.value)


def is_same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, int | Decimal) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9)
    return bool(ours == theirs) or str(ours) == str(theirs)


def measure(twin: Twin, skep: Side, duckdb: Side, arguments: argparse.Namespace) -> list[float]:
    """The best time of each. Raises QueryError unless both do the work and agree."""
    if "Parquet Scan" not in duckdb.run(f"EXPLAIN {duckdb.timed_query(twin)}")[0][1]:
        raise engines.QueryError("DuckDB answers from the file's statistics")
    best = [math.inf, math.inf]
    maximums = [None, None]
    spent = 0.0
    for done in range(arguments.rounds):
        for index, side in enumerate((skep, duckdb)):
            start = side.clock()
            maximums[index] = side.run(side.timed_query(twin))[0][0]
            seconds = side.clock() - start
            best[index] = min(best[index], seconds)
            spent += seconds
        # The first round also pays for memory that the process has not touched yet.
        if done > 0 and spent > ENOUGH_SECONDS:
            break
    # The dialects treat NULL arguments differently all over.
    if not twin.difference and arguments.shape != "nulls":
        ours = [maximums[0], *skep.first_values(twin)]
        for mine, other in zip(ours, [maximums[1], *duckdb.first_values(twin)], strict=True):
            if not is_same(mine, other):
                raise engines.QueryError(f"Skep gives {mine!r} and DuckDB {other!r}")
    return best


def report(twins: list[Twin], skep: Side, duckdb: Side, arguments: argparse.Namespace) -> bool:
    """Prints each line as it is measured. Returns whether all could be."""
    unit = "processor seconds" if arguments.cpu else "seconds"
    print(f"Functions on {arguments.rows:,} {arguments.shape} rows, {arguments.threads} threads.")
    print(f"Times are {unit}. A ratio above 1 means that Skep is slower.")
    print(f"{'':32}{'skep':>8}{'duckdb':>8}{'ratio':>7}")
    ratios = {}
    for twin in twins:
        try:
            ours, theirs = measure(twin, skep, duckdb, arguments)
        except engines.QueryError as error:
            print(f"{twin.name:32}FAILED: {error}", flush=True)
            continue
        ratios[twin.name] = ours / theirs
        note = f"  not compared: {twin.difference}" if twin.difference else ""
        print(f"{twin.name:32}{ours:8.3f}{theirs:8.3f}{ours / theirs:7.2f}{note}", flush=True)
    if ratios:
        worst = sorted(ratios, key=ratios.__getitem__, reverse=True)[:10]
        print(f"Geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios.values()):.2f}")
        print(f"Above {GOAL}: {sum(ratio > GOAL for ratio in ratios.values())}")
        print("Worst: " + ", ".join(f"{name} {ratios[name]:.2f}" for name in worst))
    return len(ratios) == len(twins)


def parse_arguments() -> argparse.Namespace:
    parser = timing.argument_parser(__doc__)
    shapes = "; ".join(f"{name}: {text}" for name, text in function_data.SHAPES.items())
    add = parser.add_argument
    add("--only", nargs="+", default=["*"], metavar="GLOB", help="names or sections to time")
    add("--rows", type=timing.positive, default=10_000_000)
    add("--shape", choices=function_data.SHAPES, default="plain", help=shapes)
    add("--cpu", action="store_true", help="report processor time, for a busy machine")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    twins = read_twins()
    chosen = [
        twin
        for twin in twins.timed
        if any(glob == twin.kind or fnmatch.fnmatch(twin.name, glob) for glob in arguments.only)
    ]
    if not chosen:
        sys.exit("No function matches.")
    file = function_data.arguments_file(arguments)
    with (
        engines.start_skep(arguments, settings=["hive.local.time.zone=UTC"]) as process,
        engines.open_duckdb(arguments, {"arguments": file}) as run_duckdb,
    ):
        run_duckdb("SET TimeZone = 'UTC'")
        our_clock = processor_clock(process.id) if arguments.cpu else time.perf_counter
        their_clock = time.process_time if arguments.cpu else time.perf_counter
        skep = Side(process.run, our_clock, f"parquet.`{file}`", "size", lambda twin: twin.hive)
        duckdb = Side(run_duckdb, their_clock, "arguments", "len", lambda twin: twin.duckdb)
        # Brings the file into the page cache, and starts both engines.
        with file.open("rb") as stream:
            while stream.read(1 << 24):
                pass
        for side in (skep, duckdb):
            side.run(f"SELECT sum(i) FROM {side.table}")
        is_complete = report(chosen, skep, duckdb, arguments)
        problems = twins.problems(row[0] for row in process.run("SHOW FUNCTIONS"))
    for problem in problems:
        print(problem)
    return 0 if is_complete and not problems else 1


if __name__ == "__main__":
    sys.exit(main())
