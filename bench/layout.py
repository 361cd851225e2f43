"""Measures inserts into 5,000 partitions, and a join of bucketed tables that outgrows memory."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from bench import timing

OPEN_FILES = 256
PARTITIONS = 5000
BUCKETS = 32


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    processor_seconds: float
    peak_mebibytes: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:6.2f} s, {self.processor_seconds:6.2f} s of processor, "
            f"peak {self.peak_mebibytes:5.0f} MiB"
        )


def run(arguments: argparse.Namespace, warehouse: str, script: str) -> Run:
    command = [arguments.skep, "--warehouse", warehouse, "-S", "-e", script]
    for setting in (f"skep.threads={arguments.threads}", *arguments.hiveconf):
        command += ["--hiveconf", setting]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"Skep failed in {script}")
    seconds = time.perf_counter() - start
    return Run(output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def create_numbers(rows: int) -> str:
    def up_to(count: int, name: str) -> str:
        return f"LATERAL VIEW posexplode(split(space({count - 1}), ' ')) {name}s AS {name}, {name}_"

    return (
        "CREATE TABLE numbers STORED AS PARQUET AS SELECT CAST(high AS BIGINT) * 1000 + low AS i "
        f"FROM (SELECT 1) one {up_to(rows // 1000, 'high')} {up_to(1000, 'low')};"
    )


def measure_inserts(arguments: argparse.Namespace, rows: int) -> None:
    with tempfile.TemporaryDirectory() as warehouse:
        run(arguments, warehouse, create_numbers(rows))
        for storage in ("ORC", "PARQUET", "TEXTFILE"):
            insert = run(
                arguments,
                warehouse,
                f"SET skep.memory.limit={arguments.limit};"
                f"CREATE TABLE t (i BIGINT, s STRING) PARTITIONED BY (p INT) STORED AS {storage};"
                f"INSERT INTO t SELECT i, md5(CAST(i AS STRING)), i % {PARTITIONS} FROM numbers",
            )
            check = run(
                arguments, warehouse, "SELECT count(*), count(DISTINCT p) FROM t; DROP TABLE t"
            )
            if check.output != f"{rows}\t{PARTITIONS}\n":
                raise RuntimeError(f"The table holds {check.output}")
            print(f"{rows:>10} rows as {storage:8} {insert}", flush=True)


def measure_join(arguments: argparse.Namespace, rows: int) -> None:
    script = create_numbers(rows)
    for table in "ab":
        script += (
            f"CREATE TABLE {table} (k BIGINT, x BIGINT, s STRING) CLUSTERED BY (k) "
            f"INTO {BUCKETS} BUCKETS STORED AS PARQUET;"
            f"INSERT INTO {table} SELECT i * 1000003, i % 1000, concat('row ', i, ' of {table}') "
            "FROM numbers;"
        )
    query = "SELECT count(*), sum(a.x + b.x), max(a.s), max(b.s) FROM a JOIN b ON a.k = b.k"
    with tempfile.TemporaryDirectory() as warehouse:
        run(arguments, warehouse, script)
        answers = set()
        for by_buckets in ("false", "true"):
            before = (
                f"SET skep.memory.limit={arguments.limit}; SET skep.join.by.buckets={by_buckets}"
            )
            runs = [
                run(arguments, warehouse, f"{before}; {query}") for _ in range(arguments.rounds)
            ]
            answers |= {each.output for each in runs}
            best = min(runs, key=lambda each: each.seconds)
            print(f"{rows:>10} rows a side, by buckets {by_buckets:5} {best}", flush=True)
    if len(answers) != 1:
        raise RuntimeError(f"The answers differ: {answers}")


def main() -> int:
    parser = timing.argument_parser(__doc__)
    add = parser.add_argument
    add("--limit", default="256m", help="skep.memory.limit (default: 256m)")
    add("--insert-rows", nargs="*", type=timing.positive, default=[1_000_000, 10_000_000])
    add("--join-rows", nargs="*", type=timing.positive, default=[10_000_000])
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))
    print(
        f"skep.memory.limit={arguments.limit}, {arguments.threads} threads, {OPEN_FILES} open files"
    )
    for rows in arguments.insert_rows:
        measure_inserts(arguments, rows)
    for rows in arguments.join_rows:
        measure_join(arguments, rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
