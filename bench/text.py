"""Times TPC-H's queries 1 and 6 on `lineitem` as delimited text, on Skep and on DuckDB."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import duckdb

from bench import engines, generate, tpch
from bench.__main__ import measure

QUERIES = (1, 6)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench.text", description=__doc__)
    parser.add_argument("--skep", type=Path, default=Path("build/bin/skep"))
    parser.add_argument("--scale", type=float, default=3, help="the scale factor (default: 3)")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds (default: 3)")
    arguments = parser.parse_args()
    threads = len(os.sched_getaffinity(0))
    dataset = tpch.Dataset(arguments.scale)
    if not dataset.root.exists():
        generate.generate(dataset)
    queries = {number: dataset.query(number) for number in QUERIES}

    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as peer:
        path = f"{folder}/lineitem.tbl"
        source = peer.read_parquet(str(dataset.location("delta", "lineitem") / "*.parquet"))
        source.write_csv(path, sep="|", header=False)
        types = {name: str(kind) for name, kind in zip(source.columns, source.types, strict=True)}
        text = peer.read_csv(path, sep="|", header=False, columns=types, auto_detect=False)
        text.create_view("lineitem")
        reference = {number: peer.execute(sql).fetchall() for number, sql in queries.items()}
        theirs = measure(
            lambda sql: peer.execute(sql).fetchall(), queries, reference, arguments.rounds
        )
        with engines.open_skep(dataset, threads, "orc", arguments.skep, []) as skep:
            skep("USE default")
            skep(
                f"CREATE EXTERNAL TABLE lineitem ({tpch.columns('lineitem')}) "
                f"ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '{path}'"
            )
            ours = measure(skep, queries, reference, arguments.rounds)
        print(f"{Path(path).stat().st_size / 1e9:.2f} GB of text, {threads} threads")

    for number, seconds in ours.seconds.items():
        print(f"q{number:02}: Skep {seconds:.3f} s, DuckDB {theirs.seconds[number]:.3f} s")
    for number, problem in ours.problems.items():
        print(f"q{number:02}: {problem}")
    return 1 if ours.problems else 0


if __name__ == "__main__":
    sys.exit(main())
