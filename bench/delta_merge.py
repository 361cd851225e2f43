"""Times an upsert into a Delta table on Skep and delta-rs, which both rewrite the touched files.

delta-rs wrote the table. Each engine gets a new process for each round, has opened the table before
the clock starts, and reads the new rows from one Parquet file. Only Skep syncs its files to disk.
`skep-vectors` is Skep on the same files with deletion vectors on, which delta-rs does not write.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import duckdb
from deltalake import DeltaTable, write_deltalake
from pyarrow import parquet

from bench import cache as folders
from bench import engines, timing
from scripts import cache

# The goal of 2 times delta-rs was set against this release.
EARLIER_DELTA_RS = "deltalake==1.5.0"
FILES = 20
ROWS_PER_FILE = 250_000
ROWS = FILES * ROWS_PER_FILE
COLUMNS = """id, 'customer ' || hash(id, {0}) % 1000000 AS name,
    ['new', 'paid', 'sent'][(1 + hash(id, {0}) % 3)::INT] AS status,
    hash(id, {0}) % 100000 / 100 AS amount, DATE '2024-01-01' + (id % 365)::INT AS day"""
# Half of each source's 100,000 rows are new.
NEW_IDS = f"SELECT range AS id FROM range({ROWS}, {ROWS + 50_000})"
SOURCES = {
    "updates in every file": f"SELECT range AS id FROM range(0, {ROWS}, 100)",
    "updates in the last 2 files": f"SELECT range AS id FROM range({ROWS - 500_000}, {ROWS}, 10)",
}
MERGE = """MERGE INTO t USING parquet.`{}` s ON t.id = s.id
    WHEN MATCHED THEN UPDATE SET name = s.name, status = s.status, amount = s.amount, day = s.day
    WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.name, s.status, s.amount, s.day)"""
DIGEST = "SELECT count(*), sum(hash(id, name, status, amount, day)) FROM delta.`{}`"


def write_table(root: Path) -> None:
    for first in range(0, ROWS, ROWS_PER_FILE):
        ids = f"SELECT range AS id FROM range({first}, {first + ROWS_PER_FILE})"
        rows = duckdb.sql(f"SELECT {COLUMNS.format(0)} FROM ({ids})")
        write_deltalake(root, rows, mode="append")


def merge_skep(options: argparse.Namespace, root: Path, source: Path, vectors: bool) -> float:
    setup = [
        f"CREATE EXTERNAL TABLE t STORED AS DELTA LOCATION '{root}' "
        "TBLPROPERTIES ('skep.delta.write'='true')",
        f"ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors'='{vectors}')",
        "SELECT sum(n) FROM (VALUES (1)) t (n)",
    ]
    with engines.open_skep(options, setup) as skep:
        start = time.perf_counter()
        skep(MERGE.format(source))
        return time.perf_counter() - start


def merge_delta_rs(root: Path, source: Path) -> float:
    DeltaTable(root).file_uris()
    start = time.perf_counter()
    rows = parquet.ParquetFile(source).read()
    # Without streaming, it can skip files by the bounds of the source's keys.
    merge = DeltaTable(root).merge(
        rows, "t.id = s.id", source_alias="s", target_alias="t", streamed_exec=False
    )
    merge.when_matched_update_all().when_not_matched_insert_all().execute()
    return time.perf_counter() - start


def install_earlier_delta_rs(folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", str(folder)]
    subprocess.run([*command, EARLIER_DELTA_RS], check=True)


def time_delta_rs(root: Path, source: Path, earlier: bool) -> float:
    folder = cache.provide("earlier-delta-rs", [EARLIER_DELTA_RS], install_earlier_delta_rs)
    # The new process takes this one's path.
    with mock.patch.object(sys, "path", [str(folder), *sys.path] if earlier else sys.path):
        return timing.in_new_process(merge_delta_rs, root, source)


def main() -> int:
    parser = timing.argument_parser(__doc__)
    names = ("rs-1.8", "rs-1.5", "skep", "skep-vectors")
    parser.add_argument("--engines", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    table = cache.provide("delta-merge", [f"{FILES}x{ROWS_PER_FILE}", repr(COLUMNS)], write_table)
    results = {engine: timing.Measurement() for engine in options.engines}
    for label, updated in SOURCES.items():
        digests = []
        for engine, result in results.items():
            times = []
            for _ in range(options.rounds):
                with tempfile.TemporaryDirectory(dir=folders.CACHE) as scratch:
                    root, source = Path(scratch, "t"), Path(scratch, "source.parquet")
                    shutil.copytree(table, root, copy_function=os.link)
                    query = f"SELECT {COLUMNS.format(1)} FROM ({updated} UNION ALL {NEW_IDS})"
                    duckdb.sql(query).write_parquet(str(source))
                    if engine.startswith("rs"):
                        times.append(time_delta_rs(root, source, engine == "rs-1.5"))
                    else:
                        times.append(merge_skep(options, root, source, engine == "skep-vectors"))
                    with engines.open_skep(options) as skep:
                        digests.append(skep(DIGEST.format(root)))
            result.seconds[label] = min(times)
            if digests[-1] != digests[0] or digests[-1][0][0] != ROWS + 50_000:
                result.problems[label] = "the table has other rows"
    pairs = [("skep", "rs-1.8"), ("skep", "rs-1.5"), ("skep-vectors", "rs-1.8")]
    title = f"MERGE of 100,000 rows into {ROWS:,}"
    return timing.report(title, options, list(SOURCES), results, pairs)


if __name__ == "__main__":
    sys.exit(main())
