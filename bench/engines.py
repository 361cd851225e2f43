"""The engines under test, behind one interface."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

Rows = Sequence[Sequence[Any]]
# Runs a query and fetches all of its rows.
Engine = Callable[[str], Rows]


class QueryError(Exception):
    """An engine refused a query, or failed in it."""


@contextmanager
def open_duckdb(arguments: argparse.Namespace, tables: dict[str, Path]) -> Iterator[Engine]:
    """DuckDB with a view over each table's Parquet files, sorting NULLs as Hive does."""
    config = {"threads": arguments.threads, "default_null_order": "nulls_last_on_asc_first_on_desc"}
    with duckdb.connect(config=config) as connection:
        for table, files in tables.items():
            connection.read_parquet(str(files)).create_view(table)

        def run(sql: str) -> Rows:
            try:
                rows: Rows = connection.execute(sql).fetchall()
            except duckdb.Error as error:
                raise QueryError(str(error)) from error
            return rows

        yield run


class SkepProcess:
    """Converses with `skep` over its standard input and output.

    The timing line ends each answer. SET prints none, so settings go on the command line.
    """

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._input, self._output = process.stdin, process.stdout
        self.id = process.pid

    def run(self, sql: str) -> Rows:
        self._input.write(f"{sql}\n;\n")
        self._input.flush()
        lines = []
        for line in self._output:
            if line.startswith("{"):
                lines.append(line)
            elif line.startswith("FAILED:"):
                raise QueryError(line.strip())
            elif line.endswith(" seconds)\n"):
                rows = json.loads(f"[{','.join(lines)}]", parse_float=Decimal)
                return [tuple(row.values()) for row in rows]
        raise QueryError("skep ended")


@contextmanager
def start_skep(arguments: argparse.Namespace, settings: Sequence[str]) -> Iterator[SkepProcess]:
    """One Skep process, with its data cache off, on a fresh warehouse."""
    with tempfile.TemporaryDirectory() as warehouse:
        command = [arguments.skep, "--warehouse", warehouse, "--force", "--outputformat=jsonl"]
        for setting in (
            f"skep.threads={arguments.threads}",
            "skep.cache.size=0",
            *settings,
            *arguments.hiveconf,
        ):
            command += ["--hiveconf", setting]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        ) as process:
            yield SkepProcess(process)


@contextmanager
def open_skep(
    arguments: argparse.Namespace, setup: Sequence[str] = (), settings: Sequence[str] = ()
) -> Iterator[Engine]:
    """A Skep process in which `setup` has run."""
    with start_skep(arguments, settings) as skep:
        for statement in setup:
            skep.run(statement)
        yield skep.run
