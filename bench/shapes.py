"""Tables and statements that are large in something other than rows."""

import datetime
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bench import cache
from bench.dataset import Table
from bench.spark_session import start_spark

ROOT = cache.DATA / "shapes"
STORAGES = ("parquet", "orc")
# Spark writes this many small files, and the tables are made of their copies.
MODELS = 100
MODEL_ROWS = 100
EVENT_COLUMNS = "id bigint, account int, kind string, amount decimal(9,2), note string"
WIDE_ROWS = 20_000
WIDE_TYPES = ("int", "bigint", "double", "string")
FIRST_DAY = datetime.date(2022, 1, 1)


@dataclass(frozen=True)
class Shape:
    """The table `t`, in each storage, and what is asked of it."""

    columns: str
    queries: dict[str, str]
    folder: Path | None = None  # None if `t` starts empty, and is written to
    partition_columns: str = ""
    # What reads the rows that a statement has written, since it returns none itself.
    checks: dict[str, str] = field(default_factory=dict)

    def table(self, storage: str) -> Table:
        assert self.folder
        return Table("t", self.columns, storage, self.folder / storage, self.partition_columns)

    def pattern(self, storage: str) -> Path:
        folders = ["*" for column in self.partition_columns.split(",") if column]
        return Path(self.table(storage).location, *folders, f"*.{storage}")


def _written_by_spark(
    name: str, rows: int, files: int, expressions: list[str], **options: str
) -> Path:
    folder = ROOT / f"{name}-{zlib.crc32(repr((rows, files, expressions, options)).encode()):08x}"
    if not folder.exists():
        with (
            cache.staged(folder) as staging,
            tempfile.TemporaryDirectory() as scratch,
            start_spark(Path(scratch)) as spark,
        ):
            frame = spark.range(0, rows, 1, files).selectExpr(*expressions)
            for storage in STORAGES:
                frame.write.format(storage).options(**options).save(str(staging / storage))
    return folder


def _copies(name: str, count: int, path_of: Callable[[int], str]) -> Path:
    expressions = [
        "id",
        "CAST(pmod(hash(id), 5000) AS int) AS account",
        "concat('kind ', id % 7) AS kind",
        "CAST(pmod(hash(id, 1), 100000) / 100 AS decimal(9,2)) AS amount",
        "substr(md5(string(id)), 1, 10) AS note",
    ]
    folder = ROOT / name
    if not folder.exists():
        written = _written_by_spark("models", MODELS * MODEL_ROWS, MODELS, expressions)
        with cache.staged(folder) as staging:
            for storage in STORAGES:
                models = [file.read_bytes() for file in sorted(written.glob(f"{storage}/part*"))]
                for number in range(count):
                    copy = staging / storage / f"{path_of(number)}.{storage}"
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(models[number % MODELS])
    return folder


_WHOLE_TABLE = {
    "count": "SELECT count(*) FROM t",
    "aggregate": "SELECT kind, count(*) AS n, sum(amount) AS total, max(account) AS highest "
    "FROM t GROUP BY kind ORDER BY kind",
}


def partitions(count: int) -> Shape:
    def path_of(number: int) -> str:
        day, region = divmod(number, MODELS)
        return f"ds={FIRST_DAY + datetime.timedelta(day)}/region={region}/part-0"

    totals = "SELECT count(*) AS n, sum(amount) AS total FROM t WHERE"
    queries = {
        "one day": f"{totals} ds = '{FIRST_DAY}'",
        "one region": f"{totals} region = 7",
        **_WHOLE_TABLE,
    }
    folder = _copies(f"partitions-{count}", count, path_of)
    return Shape(EVENT_COLUMNS, queries, folder, "ds string, region int")


def files(count: int) -> Shape:
    queries = {"one key": "SELECT count(*) AS n, max(note) FROM t WHERE id = 1234", **_WHOLE_TABLE}
    return Shape(EVENT_COLUMNS, queries, _copies(f"files-{count}", count, "part-{:06}".format))


def columns(count: int) -> Shape:
    types = {f"c{number}": WIDE_TYPES[number % len(WIDE_TYPES)] for number in range(1, count)}
    # At any width, the columns' values lie below a modulus of 1,000 to 3,000.
    expressions = [
        f"CAST(pmod(id * {number * 2 + 7919}, {1000 + 2000 * number // count}) AS {kind}) AS {name}"
        for number, (name, kind) in enumerate(types.items())
    ]
    # ORC's writer takes such chunks for 2,000 columns. With its choice for 200, a column of these
    # would take under a third of the bytes.
    chunks = {"orc.compress.size": "4096"}
    folder = _written_by_spark(f"columns-{count}", WIDE_ROWS, 2, ["id", *expressions], **chunks)
    maxima = ", ".join(f"max({name})" for name in types)
    sums = ", ".join(
        f"sum(length({name}))" if kind == "string" else f"sum({name})"
        for name, kind in types.items()
    )
    queries = {
        "count": "SELECT count(*) FROM t",
        "3 columns": "SELECT sum(c1) AS a, max(c3) AS b FROM t WHERE c4 < 500",
        "one row": "SELECT * FROM t WHERE id = 12345",
        # The files' bounds spare an engine many rows of the maxima, but none of the sums.
        "all maxima": f"SELECT {maxima} FROM t WHERE c4 % 10 <> 0",
        "all sums": f"SELECT {sums} FROM t WHERE c4 % 10 <> 0",
    }
    declared = ", ".join(f"{name} {kind}" for name, kind in {"id": "bigint", **types}.items())
    return Shape(declared, queries, folder)


def values(count: int) -> Shape:
    rows = ", ".join(
        f"({n}, {n * 7919 % 5000}, 'kind {n % 7}', {n * 31 % 1000}.{n % 100:02}, 'note {n * n}')"
        for n in range(count)
    )
    listed = f"FROM (VALUES {rows}) AS v (id, account, kind, amount, note)"
    queries = {
        "insert": f"INSERT INTO t VALUES {rows}",
        # ClickHouse takes the amounts as doubles.
        "select": f"SELECT kind, count(*), round(sum(amount), 2), max(account), max(note) {listed} "
        "GROUP BY kind ORDER BY kind",
    }
    written = "SELECT DISTINCT * FROM t ORDER BY id"
    return Shape(EVENT_COLUMNS, queries, checks={"written": written})
