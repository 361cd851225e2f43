"""Times the 22 TPC-H queries on Skep, Trino and DuckDB, and checks each answer against DuckDB's.

The engines run one after another, on the same files and with the same number of threads. Each runs
all queries once to warm up, and then in several timed rounds, of which a query's best counts.
"""

import argparse
import os
import sys
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from bench import answers, engines, generate, tpch, trino_server
from bench.engines import Engine, QueryError, Rows

ENGINES = ("skep-orc", "trino", "skep-delta", "duckdb")
# Skep, and the peer that reads the same files.
PAIRS = (("skep-orc", "trino"), ("skep-delta", "duckdb"))


@dataclass
class Measurement:
    """By query number: the best time of a right answer, or else what was wrong."""

    seconds: dict[int, float] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)


def measure(
    engine: Engine, queries: dict[int, str], reference: dict[int, Rows], rounds: int
) -> Measurement:
    result = Measurement()
    for round_number in range(rounds + 1):
        for number, sql in queries.items():
            if number in result.problems:
                continue
            try:
                start = time.perf_counter()
                rows = engine(sql)
                seconds = time.perf_counter() - start
                problem = answers.difference(reference[number], rows)
            except QueryError as error:
                problem = str(error)
            if problem:
                result.problems[number] = problem
                result.seconds.pop(number, None)
            elif round_number > 0:
                result.seconds[number] = min(seconds, result.seconds.get(number, seconds))
    return result


def report(results: dict[str, Measurement], numbers: list[int]) -> None:
    pairs = [pair for pair in PAIRS if set(pair) <= set(results)]
    headings = [*results, *(f"{peer}/{skep}" for skep, peer in pairs)]

    def print_line(label: str, cells: list[str]) -> None:
        padded = (cell.rjust(max(len(head), 8)) for cell, head in zip(cells, headings, strict=True))
        print(f"{label:<7}{'  '.join(padded)}")

    def print_sum(label: str, summed: list[int]) -> None:
        times = {
            name: sum(result.seconds[number] for number in summed)
            for name, result in results.items()
            if set(summed) <= set(result.seconds)
        }
        cells = [f"{times[name]:.3f}" if name in times else "failed" for name in results]
        for skep, peer in pairs:
            cells.append(f"{times[peer] / times[skep]:.2f}x" if {skep, peer} <= set(times) else "")
        print_line(label, cells)

    print_line("query", headings)
    for number in numbers:
        print_sum(f"q{number:02}", [number])
    print_sum("total", numbers)
    for name, result in results.items():
        for number, problem in result.problems.items():
            print(f"{name} q{number:02}: {problem}")


def open_engine(
    name: str, dataset: tpch.Dataset, arguments: argparse.Namespace
) -> AbstractContextManager[Engine]:
    if name == "duckdb":
        return engines.open_duckdb(dataset, arguments.threads)
    if name == "trino":
        return trino_server.open_trino(dataset, arguments.threads)
    storage = name.removeprefix("skep-")
    return engines.open_skep(
        dataset, arguments.threads, storage, arguments.skep, arguments.hiveconf
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("--skep", type=Path, default=Path("build/bin/skep"), help="the program to measure")
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    every_query = list(tpch.QUERY_NUMBERS)
    add("--queries", nargs="+", type=int, choices=every_query, default=every_query, metavar="N")
    add("--scale", type=float, default=3, help="the scale factor (default: 3)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="(default: all cores)")
    add("--rounds", type=int, default=3, help="timed rounds (default: 3)")
    add("--hiveconf", action="append", default=[], metavar="KEY=VALUE", help="a setting for Skep")
    arguments = parser.parse_args()
    if min(arguments.scale, arguments.threads, arguments.rounds) <= 0:
        parser.error("--scale, --threads and --rounds must be positive")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    dataset = tpch.Dataset(arguments.scale)
    if not dataset.root.exists():
        generate.generate(dataset)
    queries = {number: dataset.query(number) for number in arguments.queries}
    with engines.open_duckdb(dataset, arguments.threads) as engine:
        reference = {number: engine(sql) for number, sql in queries.items()}

    results = {}
    for name in arguments.engines:
        print(f"Measuring {name}", file=sys.stderr, flush=True)
        with open_engine(name, dataset, arguments) as engine:
            results[name] = measure(engine, queries, reference, arguments.rounds)
    print(
        f"TPC-H at scale factor {dataset.scale:g}, {arguments.threads} threads: "
        f"seconds, best of {arguments.rounds}. A ratio above 1 means that Skep is faster."
    )
    report(results, list(queries))
    return 1 if any(result.problems for result in results.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
