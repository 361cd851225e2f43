"""Times the cases of features.ini in the shell, JDBC and Python, beside Trino and Spark.

Engines run one after another, the small size first. A case's first run only warms up. Fails if an
answer differs from that of the first engine.
"""

import argparse
import configparser
import fnmatch
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from bench import answers, cache, feature_data, goals, timing
from bench.engines import QueryError, Rows
from bench.feature_clients import INTERFACES, PEERS, Client

SIZES = {"small": 1000, "large": 2_000_000}
ENGINES = INTERFACES | PEERS


@dataclass(frozen=True)
class Case:
    keys: configparser.SectionProxy
    size: str

    def __str__(self) -> str:
        return f"{self.keys.name}, {self.size}"

    def text(self, engine: str, key: str) -> str:
        if engine == "spark_jdbc" and not self.keys.getboolean("bulk"):
            return ""
        return self.keys.get(f"{engine}.{key}", self.keys.get(key, ""))

    def interfaces_beside(self, peer: str) -> Iterable[str]:
        """To fetch many rows is mostly the client's work, so JDBC stands beside Spark's own."""
        if peer == "spark_jdbc":
            return ["jdbc"]
        return (
            ["shell", "python"] if peer == "spark" and self.keys.getboolean("bulk") else INTERFACES
        )

    def run(self, engine: str, client: Client, folder: Path) -> tuple[float, Rows]:
        """The seconds and the answer. `folder` is new, and its name serves for a new table."""
        names = {"size": self.size, "folder": folder, "t": folder.name}
        before, sql, check = (
            Template(self.text(engine, key)).safe_substitute(names)
            for key in ("before", "sql", "check")
        )
        if source := self.keys.get("copy"):
            files = feature_data.root(SIZES[self.size]) / source
            shutil.copytree(files, folder, copy_function=os.link)
        for statement in before.split(";")[:-1]:
            client.run(statement)
        start = time.perf_counter()
        result = client.fetch(sql) if self.keys.getboolean("bulk") else client.run(sql)
        seconds = time.perf_counter() - start
        rows = [[result()]] if callable(result) else client.run(check) if check else result
        return seconds, [[str(cell).replace("None", "NULL") for cell in row] for row in rows]


def measure(
    engine: str, cases: list[Case], arguments: argparse.Namespace, reference: dict[str, Rows]
) -> timing.Measurement:
    """Adds the answers that `reference` lacks."""
    print(f"Running {engine}", file=sys.stderr)
    result = timing.Measurement()
    tables = [table for size in arguments.sizes for table in feature_data.tables(size, SIZES[size])]
    with (
        tempfile.TemporaryDirectory(dir=cache.DATA) as scratch,
        ENGINES[engine](arguments, tables) as client,
    ):
        for number, case in enumerate(cases):
            if not case.text(engine, "sql"):
                continue
            try:
                runs = [
                    case.run(engine, client, Path(scratch, f"t{number}_{run}"))
                    for run in range(arguments.rounds + 1)
                ]
                rows = runs[-1][1]
                problem = answers.difference(reference.setdefault(str(case), rows), rows)
            except QueryError as error:
                problem = str(error)
            if problem:
                result.problems[str(case)] = problem
            else:
                result.seconds[str(case)] = min(seconds for seconds, _ in runs[1:])
    return result


def report(cases: list[Case], results: dict[str, timing.Measurement]) -> dict[str, list[float]]:
    """Prints a table, and returns each peer's times over Skep's slowest beside it."""
    ratios: dict[str, list[float]] = {peer: [] for peer in PEERS if peer in results}
    print(f"{'Milliseconds':40}" + "".join(f"{name:>11}" for name in [*results, *ratios]))
    for case in cases:
        times = {engine: result.seconds.get(str(case)) for engine, result in results.items()}
        cells = [
            f"{seconds * 1000:.1f}"
            if seconds
            else "failed"
            if case.text(engine, "sql")
            else ""
            if engine == "spark_jdbc"
            else "lacks"
            for engine, seconds in times.items()
        ]
        for peer, found in ratios.items():
            ours = max(times.get(interface) or 0 for interface in case.interfaces_beside(peer))
            ratio = theirs / ours if (theirs := times[peer]) and ours else None
            if ratio:
                found.append(ratio)
            cells.append(f"{ratio:.1f}x" if ratio else "")
        print(f"{case!s:40}" + "".join(f"{cell:>11}" for cell in cells))
    return {peer: found for peer, found in ratios.items() if found}


def main() -> int:
    parser = timing.argument_parser(__doc__)
    add = parser.add_argument
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    add("--only", nargs="+", default=["*"], metavar="PATTERN", help="of the cases' names")
    arguments = parser.parse_args()
    feature_data.provide([SIZES[size] for size in arguments.sizes])
    file = configparser.ConfigParser(interpolation=None)
    file.read(Path(__file__).with_suffix(".ini"), "utf-8")
    cases = [
        Case(file[name], size)
        for size in arguments.sizes
        for name in file.sections()
        if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.only)
    ]
    reference: dict[str, Rows] = {}
    results = {engine: measure(engine, cases, arguments, reference) for engine in arguments.engines}
    print(f"{arguments.threads} threads, best of {arguments.rounds}.")
    print("A ratio is the peer's time over that of Skep's slowest interface. In fetching all rows,")
    print("Spark's Arrow stands beside the shell and Python, and its Thrift server beside JDBC.")
    ratios = report(cases, results)
    for peer, found in ratios.items():
        print(f"The geometric mean for {peer} is {statistics.geometric_mean(found):.1f}.")
    problems = [
        f"{engine}, {case}: {problem}"
        for engine, result in results.items()
        for case, problem in result.problems.items()
    ]
    if problems:
        print(*problems, sep="\n")
    elif set(INTERFACES) <= set(results) and len(cases) == len(SIZES) * len(file.sections()):
        work = "The worst of all features"
        engines_of = {"Trino": ["trino"], "Spark": ["spark", "spark_jdbc"]}
        goals.record(
            [
                goals.Figure(work, peer, min(min(ratios[engine]) for engine in engines), 1)
                for peer, engines in engines_of.items()
                if set(engines) <= set(ratios)
            ]
        )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
