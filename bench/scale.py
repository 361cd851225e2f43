"""Times 100,000 partitions, 50,000 small files, 2,000 columns and 10,000 rows of VALUES, and a
tenth of each. All engines read the same Parquet files, and Skep the same rows as ORC too. Only the
fastest peer at a tenth goes on to the full size. All answers are compared.
"""

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NamedTuple

from bench import engines, goals, native_peers, shapes, spark_session, timing, trino_server
from bench.dataset import Table
from bench.engines import Engine, Rows
from bench.shapes import Shape

SKEP = ("skep-parquet", "skep-orc")
PEERS = {
    "duckdb": "DuckDB",
    "chdb": "ClickHouse",
    "polars": "Polars",
    "trino": "Trino",
    "spark": "Spark",
}
GOAL = 2
MOST_GROWTH = 12
MOST_SECONDS = 120


class Kind(NamedTuple):
    make: Callable[[int], Shape]
    size: int
    unit: str
    peers: Collection[str] = PEERS


SHAPES = {
    "partitions": Kind(shapes.partitions, 100_000, "partitions"),
    "files": Kind(shapes.files, 50_000, "small files"),
    "columns": Kind(shapes.columns, 2_000, "columns"),
    "values": Kind(shapes.values, 10_000, "rows of VALUES", ("duckdb", "chdb", "spark")),
}


@contextmanager
def prepared(opened: AbstractContextManager[Engine], *setup: str) -> Iterator[Engine]:
    with opened as engine:
        for statement in setup:
            engine(statement)
        yield engine


@contextmanager
def open_polars(threads: int, shape: Shape) -> Iterator[Engine]:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars

    types = {"ds": polars.String, "region": polars.Int32} if shape.partition_columns else None

    def run(sql: str) -> Rows:
        # A scan that is kept would not list the files again.
        scan = polars.scan_parquet(
            shape.pattern("parquet"), hive_partitioning=bool(types), hive_schema=types
        )
        rows: Rows = polars.SQLContext(t=scan).execute(sql).collect().rows()
        return rows

    yield run


@contextmanager
def open_trino(threads: int, table: Table) -> Iterator[Engine]:
    with prepared(trino_server.open_trino(threads), trino_server.create_table(table)) as engine:
        trino_server.run_once_staffed(engine, "SELECT count(*) FROM t WHERE rand() < 0 LIMIT 1")
        if table.partition_columns:
            engine("CALL system.sync_partition_metadata('bench', 't', 'ADD')")
        yield engine


def open_engine(
    name: str, shape: Shape, arguments: argparse.Namespace, scratch: Path
) -> AbstractContextManager[Engine]:
    storage = "orc" if name == "skep-orc" else "parquet"
    table = Table("t", shape.columns, storage, scratch)
    if shape.folder:
        table = shape.table(storage)
        files = shape.pattern(storage)
    if name in SKEP:
        repair = ["MSCK REPAIR TABLE t"] if shape.partition_columns else []
        return engines.open_skep(arguments, [table.hive_ddl(), *repair])
    if name == "duckdb":
        setup = [f"ATTACH '{scratch}/own.db'", "USE own", f"CREATE TABLE t ({shape.columns})"]
        if shape.folder:
            types = ", hive_types = {ds: varchar, region: int}" if shape.partition_columns else ""
            setup = [f"CREATE VIEW t AS FROM read_parquet('{files}'{types})"]
        return prepared(engines.open_duckdb(arguments, {}), *setup)
    if name == "chdb":
        # It would remember each file's count of rows.
        setup = ["SET use_cache_for_count_from_files = 0, max_query_size = 10000000"]
        if shape.folder:
            setup.append(f"CREATE VIEW t AS SELECT * FROM file('{files}')")
        else:
            target = f"File(Parquet, '{scratch}/t.parquet')"
            setup.append(
                f"CREATE TABLE t ({shape.columns.replace('string', 'text')}) ENGINE = {target}"
            )
            setup.append("SET engine_file_allow_create_multiple_files = 1")
        return prepared(native_peers.open_chdb(arguments.threads, [], MOST_SECONDS), *setup)
    if name == "polars":
        return open_polars(arguments.threads, shape)
    if name == "trino":
        return open_trino(arguments.threads, table)
    if shape.folder:
        return spark_session.open_spark(arguments.threads, [table])
    create = f"CREATE TABLE t ({shape.columns}) USING parquet"
    return prepared(spark_session.open_spark(arguments.threads), create)


def measure_engine(
    engine: Engine, shape: Shape, rounds: int, reference: dict[str, Rows]
) -> timing.Measurement:
    """Fills `reference` if it is empty."""

    def run(sql: str) -> Rows:
        rows = engine(sql)
        return [] if sql.startswith("INSERT") else rows

    if not reference:
        reference |= {name: run(sql) for name, sql in (shape.queries | shape.checks).items()}
    result = timing.measure(run, shape.queries, rounds, reference)
    result.problems |= timing.measure(run, shape.checks, 0, reference).problems
    return result


def measure(
    kind: str, size: int, peers: list[str], arguments: argparse.Namespace
) -> tuple[dict[str, float], str]:
    """By engine that got every answer right, the total time; and the fastest of the peers."""
    shape = SHAPES[kind].make(size)
    reference: dict[str, Rows] = {}
    results = {}
    for name in [*SKEP, *peers]:
        with (
            tempfile.TemporaryDirectory() as scratch,
            open_engine(name, shape, arguments, Path(scratch)) as engine,
        ):
            results[name] = measure_engine(engine, shape, arguments.rounds, reference)
    totals = {
        name: sum(result.seconds.values())
        for name, result in results.items()
        if not result.problems
    }
    best = min(peers, key=lambda peer: totals.get(peer, math.inf))
    title = f"{size:,} {SHAPES[kind].unit}"
    timing.report(title, arguments, list(shape.queries), results, [(SKEP[0], best)])
    if not {*SKEP, best} <= set(totals):
        sys.exit("Skep failed, or no peer agreed with it")
    return totals, best


def main() -> None:
    parser = timing.argument_parser(__doc__)
    add = parser.add_argument
    add("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    add("--peers", nargs="+", choices=list(PEERS), default=["duckdb", "chdb", "polars"])
    add("--only-tenth", action="store_true", help="stop after the smaller size")
    arguments = parser.parse_args()

    for kind in arguments.shapes:
        _, size, unit, able = SHAPES[kind]
        peers = [peer for peer in arguments.peers if peer in able]
        tenth, best = measure(kind, size // 10, peers, arguments)
        if arguments.only_tenth:
            continue
        whole, _ = measure(kind, size, [best], arguments)
        for skep in SKEP:
            growth = whole[skep] / tenth[skep]
            print(f"{skep}: {growth:.1f} times the time of a tenth; the goal is {MOST_GROWTH}")
        ratio = whole[best] / whole[SKEP[0]]
        goals.record([goals.Figure(f"{size:,} {unit}", PEERS[best], ratio, GOAL)])


if __name__ == "__main__":
    main()
