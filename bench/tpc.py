"""Times TPC-H and TPC-DS on Skep and its peers, and checks each answer against DuckDB's."""

import argparse
import itertools
import random
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from bench import (
    engines,
    generate,
    goals,
    hive_peer,
    native_peers,
    spark_session,
    timing,
    tpcds,
    tpch,
    trino_server,
)
from bench.dataset import Dataset

DATASETS: dict[str, type[Dataset]] = {"tpch": tpch.Dataset, "tpcds": tpcds.Dataset}
# By Skep's way of running: what the chart calls it, and the goal against each peer.
GOALS: dict[str, tuple[str, dict[str, float]]] = {
    "skep-orc": ("ORC", {"trino": 5, "spark": 12, "clickhouse": 2}),
    # In local mode, Hive's joins fail if Tez runs two tasks at once.
    "single-orc": ("ORC, one thread", {"hive": 20}),
    "skep-delta": ("Delta", {"duckdb": 1.2, "delta-rs": 2, "polars": 2}),
    "cached-orc": ("ORC, cached", {"duckdb": 2}),
    "cached-delta": ("Delta, cached", {"duckdb": 2}),
    "first-orc": ("ORC, cache empty", {}),
    "first-delta": ("Delta, cache empty", {}),
}
# What the cache costs a first read.
OWN_PAIRS = [("first-orc", "skep-orc"), ("first-delta", "skep-delta")]
PEERS = {
    "trino": "Trino",
    "spark": "Spark",
    "clickhouse": "ClickHouse",
    "hive": "Hive",
    "duckdb": "DuckDB",
    "delta-rs": "delta-rs",
    "polars": "Polars",
}
ENGINES = [*GOALS, *PEERS]
ONLY_TPCH = {"delta-rs", "polars"}
SPEAK_HIVEQL = {*GOALS, "spark", "hive"}
# Each round of these takes minutes.
TIMED_ONCE = {"trino", "spark", "hive", "clickhouse"}
MOST_CLICKHOUSE_SECONDS = 5


@contextmanager
def emptying_cache(opened: AbstractContextManager[engines.Engine]) -> Iterator[engines.Engine]:
    """A new size empties the cache, so each query sets one."""
    megabytes = itertools.count(4096)
    with opened as engine:
        yield lambda sql: engine(f"SET skep.cache.size={next(megabytes)}m; {sql}")


def open_skep(
    name: str, dataset: Dataset, arguments: argparse.Namespace
) -> AbstractContextManager[engines.Engine]:
    kind, storage = name.split("-")
    setup = [*dataset.hive_ddl(storage), f"USE {dataset.name}_{storage}"]
    settings = ["skep.threads=1"] if kind == "single" else []
    if kind == "cached":
        settings.append(f"skep.cache.size={arguments.cache}")
        # A column enters the cache when a second query reads it.
        setup += map(dataset.hive_query, arguments.queries or dataset.query_numbers)
    opened = engines.open_skep(arguments, setup, settings)
    return emptying_cache(opened) if kind == "first" else opened


def open_engine(
    name: str, dataset: Dataset, arguments: argparse.Namespace
) -> AbstractContextManager[engines.Engine]:
    threads, orc, delta = arguments.threads, dataset.tables("orc"), dataset.tables("delta")
    parquet = {table.name: table.location / "*.parquet" for table in delta}
    patience = round(MOST_CLICKHOUSE_SECONDS * max(dataset.scale / 3, 1))
    peers = {
        "trino": lambda: trino_server.open_trino(threads, orc),
        "spark": lambda: spark_session.open_spark(threads, orc),
        "clickhouse": lambda: native_peers.open_chdb(threads, orc, patience),
        "hive": lambda: hive_peer.open_hive(orc),
        "duckdb": lambda: engines.open_duckdb(arguments, parquet),
        "delta-rs": lambda: native_peers.open_delta_rs(threads, delta),
        "polars": lambda: native_peers.open_polars(threads, delta),
    }
    return peers[name]() if name in peers else open_skep(name, dataset, arguments)


def measure(
    name: str, dataset: Dataset, arguments: argparse.Namespace, reference: dict[str, engines.Rows]
) -> timing.Measurement:
    text = dataset.hive_query if name in SPEAK_HIVEQL else dataset.query
    if name == "duckdb":
        text = dataset.reference_query
    # In this order, the queries that an engine has time for are a fair sample.
    labels = random.Random(1).sample(list(reference), len(reference))
    queries = {label: text(int(label[1:])) for label in labels}
    rounds = 1 if name in TIMED_ONCE else arguments.rounds
    with open_engine(name, dataset, arguments) as engine:
        return timing.measure(
            engine,
            queries,
            rounds,
            reference,
            patience=dict(arguments.patience).get(name),
            times_wrong_answers=name in PEERS,
        )


def run(dataset: Dataset, arguments: argparse.Namespace) -> int:
    generate.provide(dataset)
    with open_engine("duckdb", dataset, arguments) as engine:
        reference = {
            f"q{number:02}": engine(dataset.reference_query(number))
            for number in arguments.queries or dataset.query_numbers
        }
    results = {}
    for name in arguments.engines:
        if dataset.name == "tpch" or name not in ONLY_TPCH:
            print(f"Measuring {name}", file=sys.stderr, flush=True)
            results[name] = timing.in_new_process(measure, name, dataset, arguments, reference)
    pairs = [(skep, peer) for skep, (_work, peers) in GOALS.items() for peer in peers]
    title = f"{dataset.title} at scale factor {dataset.scale:g}"
    timing.report(title, arguments, list(reference), results, pairs + OWN_PAIRS)
    for skep, peer in pairs:
        if {skep, peer} <= set(results):
            ours, theirs = results[skep].seconds, results[peer].seconds
            both = ours.keys() & theirs.keys()
            times = [sum(seconds[name] for name in both) for seconds in (theirs, ours)]
            print(
                f"On {len(both)} queries, {peer} took {times[0]:.2f} s and {skep} {times[1]:.2f}."
            )
            if both and not arguments.queries:
                work, goal = f"{dataset.title} on {GOALS[skep][0]}", GOALS[skep][1][peer]
                goals.record([goals.Figure(work, PEERS[peer], times[0] / times[1], goal)])
    return 1 if any(results[name].problems for name in results.keys() & GOALS.keys()) else 0


def engine_seconds(text: str) -> tuple[str, float]:
    name, _, seconds = text.partition("=")
    if name not in ENGINES:
        raise ValueError(text)
    return name, float(seconds)


def main() -> int:
    parser = timing.argument_parser(__doc__)
    add = parser.add_argument
    add("--benchmarks", nargs="+", choices=DATASETS, default=list(DATASETS))
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    add("--queries", nargs="+", type=timing.positive, metavar="N")
    add("--scale", type=float, default=3, help="the scale factor (default: 3)")
    add("--cache", default="4g", help="the size of the warm cache (default: 4g)")
    add(
        "--patience",
        nargs="+",
        type=engine_seconds,
        default=[],
        metavar="ENGINE=SECONDS",
        help="time only the queries that its warm-up starts within this time",
    )
    arguments = parser.parse_args()
    return max(run(DATASETS[name](arguments.scale), arguments) for name in arguments.benchmarks)


if __name__ == "__main__":
    sys.exit(main())
