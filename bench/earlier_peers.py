"""The part of delta_planning that runs in a Python with earlier releases of its peers."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import duckdb_extension_delta
from deltalake import DeltaTable, QueryBuilder


def duckdb_query(root: str, condition: str, wanted: str, threads: str) -> Callable[[], bool]:
    [extension] = Path(duckdb_extension_delta.__file__).parent.rglob("delta.duckdb_extension")
    connection = duckdb.connect(config={"threads": threads})
    connection.load_extension(str(extension))
    query = f"SELECT id FROM delta_scan(?) WHERE {condition}"
    return lambda: connection.execute(query, [root]).fetchall() == [(int(wanted),)]


def delta_rs_plan(root: str, condition: str, _wanted: str, _threads: str) -> Callable[[], bool]:
    """Its own SQL is this release's quickest way to prune by statistics."""
    QueryBuilder().execute("SELECT 1").read_all()
    opened: list[DeltaTable] = []

    def plan() -> bool:
        if opened:
            opened[0].update_incremental()
        else:
            opened.append(DeltaTable(root))
        builder = QueryBuilder().register("t", opened[0])
        lines = builder.execute(f"EXPLAIN SELECT id FROM t WHERE {condition}").read_all()
        return "1 group" in lines["plan"].to_pylist()[-1]

    return plan


def main() -> None:
    engine, *arguments = sys.argv[1:]
    work = {"duckdb": duckdb_query, "delta-rs": delta_rs_plan}[engine](*arguments)
    for _ in range(3):
        start = time.perf_counter()
        if not work():
            sys.exit(f"{engine} gave a wrong answer")
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
