"""Times a query that needs one file of a Delta table with a large log, on Skep and delta-rs.

Skep's time is that of a whole process which also reads the file. That of delta-rs only covers
opening the table and choosing the files, in a process that has already started.
"""

import argparse
import json
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from deltalake import DeltaTable

from scripts import cache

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


def run_skep(skep: Path, warehouse: str, root: Path, condition: str) -> None:
    query = f"SELECT id FROM delta.`{root}` WHERE {condition}"
    output = subprocess.check_output([skep, "--warehouse", warehouse, "-S", "-e", query], text=True)
    if output != f"{WANTED_ID}\n":
        raise RuntimeError(f"Skep gave a wrong answer to {query}")


def plan_delta_rs(root: Path, condition: str) -> None:
    if len(DeltaTable(root).file_uris(file_pruning_predicate=condition)) != 1:
        raise RuntimeError(f"delta-rs did not choose one file for {condition}")


def best_of(rounds: int, work: Callable[[], None]) -> float:
    return min(timeit.repeat(work, number=1, repeat=rounds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skep", type=Path, default=Path("build/bin/skep"))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name, shape in LOGS.items():
        folder = "delta-log-{}x{}".format(*shape)
        root = cache.provide(folder, [repr(add_action(1))], partial(write_table, *shape))
        for kind, condition in FILTERS.items():
            with tempfile.TemporaryDirectory() as warehouse:
                ours = best_of(
                    options.rounds, partial(run_skep, options.skep, warehouse, root, condition)
                )
            theirs = best_of(options.rounds, partial(plan_delta_rs, root, condition))
            print(
                f"{name}, by {kind}: Skep {ours:.3f} s; "
                f"delta-rs {theirs:.3f} s; ratio {theirs / ours:.1f}"
            )


if __name__ == "__main__":
    main()
