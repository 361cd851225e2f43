"""Times ACID tables: a scan through deltas, a MERGE beside Hive, and a very large DELETE."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench import engines, generate, timing, tpch
from tests.interop import hive

PARTS = ("scan", "merge", "delete")
DELTAS = 100
ACID = "STORED AS ORC {} TBLPROPERTIES ('transactional'='true', 'no_auto_compaction'='true')"
COLUMNS = "o_orderkey o_custkey o_orderstatus o_totalprice o_orderdate o_orderpriority o_clerk"
COLUMNS += " o_shippriority o_comment"
MAXIMA = ", ".join(f"max({name})" for name in COLUMNS.split())
SCANS = {
    # Beside a sum, no rows are skipped by their bounds.
    "every column": f"SELECT {MAXIMA}, sum(o_shippriority) FROM {{}}",
    "group by": "SELECT o_orderpriority, count(*), sum(o_totalprice) FROM {} "
    "WHERE o_orderdate >= DATE '1993-01-01' GROUP BY o_orderpriority ORDER BY o_orderpriority",
    "one column": "SELECT sum(o_totalprice) FROM {}",
}
TOTALS = "SELECT count(*), sum(o_totalprice) FROM target"


def create(name: str, location: Path | None = None) -> str:
    storage = ACID.format(f"LOCATION '{location}'" if location else "")
    return f"CREATE TABLE {name} ({tpch.columns('orders')}) {storage}"


def percent(number: int) -> str:
    """A condition that one row in a hundred meets, all through the table."""
    return f"pmod(murmur_hash(o_orderkey), 100) = {number}"


def scan(arguments: argparse.Namespace, dataset: tpch.Dataset) -> int:
    """`orders` in 100 deltas, with 10% deleted by ten statements, and the same compacted."""
    with tempfile.TemporaryDirectory() as folder:
        deltas, compacted = Path(folder, "deltas"), Path(folder, "compacted")
        with engines.open_skep(arguments, dataset.hive_ddl("orc")) as skep:
            step = skep("SELECT max(o_orderkey) FROM tpch_orc.orders")[0][0] // DELTAS + 1
            skep(create("deltas", deltas))
            for first in range(0, DELTAS * step, step):
                keys = f"o_orderkey BETWEEN {first} AND {first + step - 1}"
                skep(f"INSERT INTO deltas SELECT * FROM tpch_orc.orders WHERE {keys}")
            for number in range(10):
                skep(f"DELETE FROM deltas WHERE {percent(number)}")
            shutil.copytree(deltas, compacted)
            skep(create("compacted", compacted))
            start = time.perf_counter()
            skep("ALTER TABLE compacted COMPACT 'major' AND WAIT")
            print(f"The major compaction took {time.perf_counter() - start:.1f} seconds.")

            reference = {name: skep(sql.format("compacted")) for name, sql in SCANS.items()}
            results = {
                table: timing.measure(
                    skep,
                    {name: sql.format(table) for name, sql in SCANS.items()},
                    arguments.rounds,
                    reference,
                )
                for table in ("compacted", "deltas")
            }
    title = f"orders at scale factor {dataset.scale:g}"
    return timing.report(title, arguments, list(SCANS), results, [("compacted", "deltas")])


def merge_rounds(run: Callable[[str], object], rounds: int) -> timing.Measurement:
    """Each round merges another 1%, and the first only warms up."""
    seconds = []
    for number in range(rounds + 1):
        start = time.perf_counter()
        run(
            f"MERGE INTO target USING (SELECT * FROM changes WHERE round = {number}) s "
            "ON target.o_orderkey = s.o_orderkey "
            "WHEN MATCHED AND s.o_custkey % 10 = 0 THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET o_totalprice = s.o_totalprice + 1, o_comment = 'merged' "
            f"WHEN NOT MATCHED THEN INSERT VALUES (s.{', s.'.join(COLUMNS.split())})"
        )
        seconds.append(time.perf_counter() - start)
    return timing.Measurement({"merge": min(seconds[1:])})


def merge(arguments: argparse.Namespace, dataset: tpch.Dataset) -> int:
    """A fifth of the source's rows are new. Both programs start from the same files.

    Both get one thread: in local mode, Hive's joins fail if Tez runs two tasks at once.
    """
    arguments = argparse.Namespace(**{**vars(arguments), "threads": 1})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        changes = (
            f"CREATE EXTERNAL TABLE changes ({tpch.columns('orders')}) PARTITIONED BY (round INT) "
            f"STORED AS ORC LOCATION '{folder / 'changes'}'"
        )
        with engines.open_skep(arguments, [*dataset.hive_ddl("orc"), changes]) as skep:
            key = "IF(o_custkey % 5 = 1, -o_orderkey, o_orderkey)"
            for number in range(arguments.rounds + 1):
                skep(
                    f"INSERT INTO changes SELECT {', '.join([key, *COLUMNS.split()[1:]])}, "
                    f"{number} FROM tpch_orc.orders WHERE {percent(number)}"
                )
            skep(create("target", folder / "skep"))
            skep("INSERT OVERWRITE TABLE target SELECT * FROM tpch_orc.orders")
            shutil.copytree(folder / "skep", folder / "warehouse" / "copy")
            results = {"skep": merge_rounds(skep, arguments.rounds)}
            totals = "\t".join(map(str, skep(TOTALS)[0]))

        with hive.start(folder, transactional=True, timed=True) as peer:
            for statement in (changes, create("target", folder / "warehouse" / "copy")):
                peer.rows(statement)
            for table in ("changes", "target"):
                peer.rows(f"MSCK REPAIR TABLE {table}")
            results["hive"] = merge_rounds(peer.rows, arguments.rounds)
            if (theirs := peer.rows(TOTALS)) != [totals]:
                results["skep"].problems["merge"] = f"the totals are {totals}, and Hive's {theirs}"
    title = f"MERGE of 1% of orders at scale factor {dataset.scale:g}"
    return timing.report(title, arguments, ["merge"], results, [("skep", "hive")])


def delete(arguments: argparse.Namespace, _dataset: tpch.Dataset) -> int:
    """Ten rows of every eleven go. Each statement has a process, whose peak memory counts."""
    limit = arguments.memory_mb
    with tempfile.TemporaryDirectory() as warehouse:

        def run(label: str, sql: str) -> tuple[str, float]:
            command = [arguments.skep, "--warehouse", warehouse, "-S", "-e", sql]
            for setting in (f"skep.threads={arguments.threads}", f"skep.memory.limit={limit}m"):
                command += ["--hiveconf", setting]
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout is not None
                output = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            if status != 0:
                raise engines.QueryError(f"{label} failed")
            peak = usage.ru_maxrss / 1024
            print(f"{label:8}{time.perf_counter() - start:6.1f} s{peak:6.0f} MB", flush=True)
            return output, peak

        def numbers(count: int) -> str:
            return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (i, e))"

        print(f"Deleting 100 million rows of 110 million, with skep.memory.limit={limit}m:")
        rows = f"SELECT a.i * 10000L + b.i AS n FROM {numbers(11000)} a, {numbers(10000)} b"
        run("create", f"CREATE TABLE big {ACID.format('')} AS {rows}")
        _, deleting = run("delete", "DELETE FROM big WHERE n % 11 <> 0")
        answer, reading = run("read", "SELECT count(*), sum(n % 11) FROM big")
    if answer != "10000000\t0\n":
        print(f"The rows that are left are wrong: {answer}")
        return 1
    return int(max(deleting, reading) > limit)


def main() -> int:
    parser = timing.argument_parser(__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--scale", type=float, default=3, help="the scale factor (default: 3)")
    add("--memory-mb", type=timing.positive, default=256, help="for the DELETE (default: 256)")
    arguments = parser.parse_args()
    dataset = tpch.Dataset(arguments.scale)
    generate.provide(dataset)
    parts = {"scan": scan, "merge": merge, "delete": delete}
    return max(parts[name](arguments, dataset) for name in arguments.parts)


if __name__ == "__main__":
    sys.exit(main())
