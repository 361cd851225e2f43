"""Times a query that needs one file of a Delta table with a large log.

Each engine gets a new process for each round, and has started before the clock does. The first
query reads the log; the third asks for the same file of a table that the engine may remember.
The times of Skep and of DuckDB's delta extension cover reading the file too, and those of delta-rs
only choosing it.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from deltalake import DeltaTable

from bench import engines, timing
from scripts import cache

# The extension is not on PyPI for the DuckDB that the other benchmarks use. The goal of 20 times
# delta-rs was set against 1.5.
EARLIER_PEERS = ["duckdb==1.5.5", "duckdb-extension-delta==1.5.5", "deltalake==1.5.0"]
COLUMNS = {"id": "long", "name": "string", "amount": "double", "code": "integer", "day": "integer"}
ROWS_PER_FILE = 1000
DAYS = 365
WANTED_FILE = 12_345
WANTED_ID = WANTED_FILE * ROWS_PER_FILE + 7
# Commits, files per commit, and whether a checkpoint follows the last commit.
LOGS = {
    "2,000 commits of 10 files": (2000, 10, False),
    "checkpoint of 500,000 files": (5, 100_000, True),
}
FILTERS = {
    "statistics": f"id = {WANTED_ID}",
    "partition too": f"id = {WANTED_ID} AND day = {WANTED_FILE % DAYS}",
}


def data_path(number: int) -> str:
    return f"day={number % DAYS}/part-00000-{number * 0x9E3779B97F4A7C15:032x}-c000.snappy.parquet"


def add_action(number: int) -> object:
    low = {"id": number * ROWS_PER_FILE, "name": f"a{number}", "amount": number / 7, "code": 0}
    high = {
        "id": (number + 1) * ROWS_PER_FILE - 1,
        "name": f"z{number}",
        "amount": number * 1.5,
        "code": 99,
    }
    statistics = {
        "numRecords": ROWS_PER_FILE,
        "minValues": low,
        "maxValues": high,
        "nullCount": dict.fromkeys(low, 0),
    }
    return {
        "add": {
            "path": data_path(number),
            "partitionValues": {"day": str(number % DAYS)},
            "size": 100_000 + number,
            "modificationTime": 1_700_000_000_000 + number,
            "dataChange": True,
            "stats": json.dumps(statistics, separators=(",", ":")),
        }
    }


def write_table(commits: int, files: int, checkpoint: bool, root: Path) -> None:
    """Only the wanted data file exists, so a query that fails to skip another one fails."""
    fields = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in COLUMNS.items()]
    metadata = {
        "id": "00000000-0000-0000-0000-000000000000",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": ["day"],
        "configuration": {},
    }
    head = [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": metadata}]
    (root / "_delta_log").mkdir(parents=True)
    for version in range(commits):
        adds = map(add_action, range(version * files, (version + 1) * files))
        lines = (json.dumps(action) + "\n" for action in (*(head if version == 0 else ()), *adds))
        (root / "_delta_log" / f"{version:020}.json").write_text("".join(lines))
    if checkpoint:
        DeltaTable(root).create_checkpoint()
    data = root / data_path(WANTED_FILE)
    data.parent.mkdir()
    duckdb.sql(f"SELECT {WANTED_ID}::BIGINT AS id").write_parquet(str(data))


def install_earlier_peers(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-q", *EARLIER_PEERS], check=True)


def seconds_of(work: Callable[[], bool]) -> float:
    start = time.perf_counter()
    if not work():
        raise RuntimeError("An engine gave a wrong answer")
    return time.perf_counter() - start


def time_skep(options: argparse.Namespace, root: Path, condition: str) -> list[float]:
    query = f"SELECT id FROM delta.`{root}` WHERE {condition}"
    with engines.open_skep(options, ["SELECT sum(n) FROM (VALUES (1)) t (n)"]) as skep:
        return [seconds_of(lambda: skep(query) == [[WANTED_ID]]) for _ in range(3)]


def plan_with_delta_rs(root: Path, condition: str) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        write_table(1, 1, True, Path(scratch))
        DeltaTable(scratch).file_uris(file_pruning_predicate=condition)
    opened: list[DeltaTable] = []

    def plan() -> bool:
        if opened:
            opened[0].update_incremental()
        else:
            opened.append(DeltaTable(root))
        return len(opened[0].file_uris(file_pruning_predicate=condition)) == 1

    return [seconds_of(plan) for _ in range(3)]


def time_delta_rs(_options: argparse.Namespace, root: Path, condition: str) -> list[float]:
    return timing.in_new_process(plan_with_delta_rs, root, condition)


def time_earlier(
    engine: str, options: argparse.Namespace, root: Path, condition: str
) -> list[float]:
    python = cache.provide("earlier-peers", EARLIER_PEERS, install_earlier_peers) / "bin" / "python"
    arguments = [engine, str(root), condition, str(WANTED_ID), str(options.threads)]
    output = subprocess.check_output([python, "-m", "bench.earlier_peers", *arguments], text=True)
    return [float(seconds) for seconds in output.split()]


def peak_megabytes(options: argparse.Namespace, root: Path, condition: str) -> float:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as warehouse,
        subprocess.Popen(
            [options.skep, "-S", "--warehouse", warehouse], stdin=pipe, stdout=pipe, text=True
        ) as skep,
    ):
        assert skep.stdout is not None
        print(f"SELECT id FROM delta.`{root}` WHERE {condition};", file=skep.stdin, flush=True)
        skep.stdout.readline()
        status = Path(f"/proc/{skep.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


ENGINES: dict[str, Callable[[argparse.Namespace, Path, str], list[float]]] = {
    "skep": time_skep,
    "rs-1.8": time_delta_rs,
    "rs-1.5": partial(time_earlier, "delta-rs"),
    "duckdb": partial(time_earlier, "duckdb"),
}


def main() -> int:
    parser = timing.argument_parser(__doc__)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    options = parser.parse_args()
    results = {engine: timing.Measurement() for engine in options.engines}
    labels = []
    peak = 0.0
    for name, shape in LOGS.items():
        folder = "delta-log-{}x{}".format(*shape)
        root = cache.provide(folder, [repr(add_action(1))], partial(write_table, *shape))
        for kind, condition in FILTERS.items():
            labels += [f"{name}, {kind}, {query} query" for query in ("first", "third")]
            peak = max(peak, peak_megabytes(options, root, condition))
            for engine, result in results.items():
                rounds = [ENGINES[engine](options, root, condition) for _ in range(options.rounds)]
                first, _, third = map(min, zip(*rounds, strict=True))
                result.seconds.update(zip(labels[-2:], (first, third), strict=True))
    print(f"Skep's process peaks at {peak:.0f} MB.")
    pairs = [("skep", peer) for peer in ENGINES if peer != "skep"]
    return timing.report("Planning on Delta logs", options, labels, results, pairs)


if __name__ == "__main__":
    sys.exit(main())
