"""The engines under test, behind one interface."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from bench import tpch

Rows = Sequence[Sequence[Any]]
# Runs a query and fetches all of its rows.
Engine = Callable[[str], Rows]


class QueryError(Exception):
    """An engine refused a query, or failed in it."""


@contextmanager
def open_duckdb(dataset: tpch.Dataset, threads: int) -> Iterator[Engine]:
    """DuckDB, with its default settings, on the Parquet files of the Delta tables."""
    with duckdb.connect(config={"threads": threads}) as connection:
        for table in tpch.TABLES:
            files = dataset.location("delta", table) / "*.parquet"
            connection.read_parquet(str(files)).create_view(table)
        yield lambda sql: connection.execute(sql).fetchall()


class _SkepProcess:
    """Converses with `skep` over its standard input and output."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._input, self._output = process.stdin, process.stdout

    def run(self, sql: str) -> Rows:
        self._input.write(f"{sql};\n")
        self._input.flush()
        rows = []
        for line in self._output:
            if line.startswith("{"):
                rows.append(list(json.loads(line, parse_float=Decimal).values()))
            elif line.startswith("FAILED:"):
                raise QueryError(line.strip())
            elif line.endswith(" seconds)\n"):
                return rows
        raise QueryError("skep ended")


@contextmanager
def open_skep(
    dataset: tpch.Dataset, threads: int, storage: str, program: Path, settings: Sequence[str]
) -> Iterator[Engine]:
    """One Skep process, with its data cache off, on external tables in `storage`."""
    with tempfile.TemporaryDirectory() as warehouse:
        command = [os.fspath(program), "--warehouse", warehouse, "--force", "--outputformat=jsonl"]
        for setting in (f"skep.threads={threads}", "skep.cache.size=0", *settings):
            command += ["--hiveconf", setting]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        ) as process:
            skep = _SkepProcess(process)
            for statement in (*dataset.hive_ddl(storage), f"USE tpch_{storage}"):
                skep.run(statement)
            yield skep.run
