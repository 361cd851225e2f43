"""The arguments of the functions benchmark: one uncompressed Parquet file."""

import argparse
import zlib
from pathlib import Path

from bench import cache, engines

# `h` is a hash of the row's number, and `filler` is text that depends on the shape.
COLUMNS = {
    "i": "(h % 2000000000)::INT - 1000000000",
    "n": "CASE WHEN h % 7 > 0 THEN (h % 1000003)::INT END",
    "small": "(h % 19 + 1)::INT",
    "b": "(h % 1000000000000)::BIGINT",
    "x": "(h % 999999937) / 1e9 + 1e-9",
    "y": "(h % 99999989) / 99991 + 1",
    "m": "((h % 1000000000) * 0.01)::DECIMAL(12,2)",
    "w": "((h % 1000000000000000) * 0.000001)::DECIMAL(28,6)",
    "flag": "CASE WHEN h % 11 > 0 THEN h % 3 = 0 END",
    "s": "' Honey ' || (h % 100000007) || filler || ',bee-' || (h % 997) || ' '",
    "digits": "(h % 1000000007)::VARCHAR",
    "hexed": "hex(h % 1000000007 + 4294967296 * 16)",
    "based": "to_base64(encode((h % 1000000007)::VARCHAR))",
    "doc": """'{"id":' || (h % 1000000007) || ',"tag":"bee' || filler || '"}'""",
    "d": "DATE '1950-01-01' + (h % 36500)::INT",
    "t": "make_timestamp((h % 2000000000)::BIGINT * 1000000)",
    "moment": "strftime(make_timestamp((h % 2000000000)::BIGINT * 1000000), '%Y-%m-%d %H:%M:%S')",
    "a": "[(h % 1009)::INT, (h % 101)::INT, (h % 11)::INT]",
    "a2": "[(h % 13)::INT, (h % 101)::INT]",
    "kv": "MAP {1: (h % 1009)::INT, 2: (h % 101)::INT}",
}
SHAPES = {
    "plain": "no dictionaries, short ASCII text, and NULLs only in `n` and `flag`",
    "nulls": "half of each column is NULL",
    "unicode": "text is not ASCII",
    "long": "text has 1,000 bytes",
    "repeated": "1,000 different rows, in dictionaries",
}
FILLERS = {"unicode": "Öl蜂", "long": " The swarm left 42 combs." * 40}


def _copy_statement(rows: int, shape: str) -> str:
    columns = []
    for number, (name, value) in enumerate(COLUMNS.items()):
        kept = f"CASE WHEN (h >> {32 + number}) % 2 = 0 THEN {value} END"
        columns.append(f"{kept if shape == 'nulls' else value} AS {name}")
    seed = "hash(range) % 1000" if shape == "repeated" else "range"
    source = f"SELECT hash({seed}) AS h, '{FILLERS.get(shape, '')}' AS filler FROM range({rows})"
    options = "COMPRESSION uncompressed" + (
        "" if shape == "repeated" else ", DICTIONARY_SIZE_LIMIT 0"
    )
    return f"COPY (SELECT {', '.join(columns)} FROM ({source})) TO '{{file}}' ({options})"


def arguments_file(arguments: argparse.Namespace) -> Path:
    """Writes the file unless it is cached."""
    statement = _copy_statement(arguments.rows, arguments.shape)
    folder = f"functions-{arguments.shape}-{arguments.rows}-{zlib.crc32(statement.encode()):08x}"
    file = cache.DATA / folder / "arguments.parquet"
    if not file.exists():
        with cache.staged(file.parent) as staging, engines.open_duckdb(arguments, {}) as duckdb:
            duckdb(statement.replace("{file}", str(staging / file.name).replace("'", "''")))
    return file
