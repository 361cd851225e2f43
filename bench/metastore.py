"""Times Hive 4.1's client as it lists and filters 100,000 partitions, in Skep's metastore and in
Hive's own on PostgreSQL. The first run loads both, and later ones use what it loaded."""

import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from bench import cache, replay, timing
from bench.engines import Engine, Rows
from tests.interop import hive, hive_metastore
from tests.servers import postgres, serve

DAYS, REGIONS = 1000, 100
DATA = cache.DATA / f"metastore-{DAYS}x{REGIONS}"
HERE = Path(__file__).resolve().parent
FILES = DATA / "files"
FILTERS = {
    "one day": 'filter ds = "2023-06-15"',
    "one region": "filter region = 42",
    "a month, 3 regions": 'filter ds >= "2023-06-01" and ds < "2023-07-01" '
    "and (region = 1 or region = 2 or region = 3)",
    "a quarter": 'filter ds >= "2023-01-01" and ds < "2023-04-01"',
}
CALLS = {"all names": "names", "all partitions": "all", **FILTERS}
WARM_UPS = 5
# Runs a metastore whose data is in the folder, and gives its URI.
Server = Callable[[Path], AbstractContextManager[str]]


@contextmanager
def open_client(uri: str) -> Iterator[Engine]:
    class_path = os.pathsep.join(map(str, hive_metastore.class_path("4.1")))
    command = [*hive.java_command(timed=True), "-Xms4g", "-Xmx4g", "-Xmn3g", "-cp", class_path]
    command += [str(HERE / "PartitionCalls.java"), uri]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def call(line: str) -> Rows:
            assert process.stdout
            print(line, file=process.stdin, flush=True)
            count, digest = process.stdout.readline().split()
            return [[int(count), int(digest)]]

        yield call


@contextmanager
def skep_metastore(program: Path, folder: Path) -> Iterator[str]:
    with serve.start(folder, "--root", FILES, skep=program) as server:
        yield server.metastore_uri


def unpack(name: str, folder: Path) -> Path:
    with tarfile.open(next(hive.JARS.glob("hive-standalone-metastore-server-*.tar.gz"))) as archive:
        member = archive.extractfile(next(m for m in archive if Path(m.name).match(name)))
        assert member
        file = folder / name.replace("*", "")
        file.write_bytes(member.read())
    return file


@contextmanager
def hives_metastore(folder: Path) -> Iterator[str]:
    is_new = not (folder / "data").exists()
    with postgres.start(folder) as database, tempfile.TemporaryDirectory() as scratch:
        if is_new:
            schema = unpack("hive-schema-4.0.0.postgres.sql", Path(scratch))
            database.run(f"\\i {schema}")
        settings = {
            "datanucleus.schema.autoCreateAll": str(is_new).lower(),
            "javax.jdo.option.ConnectionURL": f"jdbc:postgresql://127.0.0.1:{database.port}/postgres"
            "?reWriteBatchedInserts=true",
            "javax.jdo.option.ConnectionDriverName": "org.postgresql.Driver",
            "javax.jdo.option.ConnectionUserName": postgres.USER,
            "javax.jdo.option.ConnectionPassword": postgres.PASSWORD,
        }
        with hive_metastore.start(
            Path(scratch),
            settings=settings,
            java_options=["-Xms6g", "-Xmx6g", "-Xmn3g"],
            jars=[unpack("postgresql-*.jar", Path(scratch))],
            timed=True,
        ) as metastore:
            yield metastore.uri
        if is_new:
            copy = [str(postgres.BIN / "psql"), "-Xq", "-vON_ERROR_STOP=1", f"-vdays={DAYS}"]
            copy += [f"-vregions={REGIONS}", f"-f{HERE / 'copy_partitions.sql'}"]
            subprocess.run([*copy, database.uri("postgres")], check=True)
        database.run("CHECKPOINT")


def load(name: str, start: Server) -> None:
    FILES.mkdir(parents=True, exist_ok=True)
    with cache.staged(DATA / name) as folder, start(folder) as uri, open_client(uri) as client:
        # Hive adds one, which its database then copies.
        size = "1 1" if name == "hive" else f"{DAYS} {REGIONS}"
        client(f"load {size} {FILES.as_uri()}")


def measure_server(uri: str, rounds: int) -> timing.Measurement:
    """The same requests, until the last byte of each reply, which is not decoded."""
    port = int(uri.rpartition(":")[2])
    with (
        replay.recording(port) as recorder,
        open_client(f"thrift://127.0.0.1:{recorder.port}") as client,
    ):
        client("names")
        calls = {label: recorder.record(partial(client, line)) for label, line in CALLS.items()}
    with replay.connect(port) as connection:
        return timing.Measurement(
            {
                label: min(replay.seconds_to_last_byte(connection, call) for _ in range(rounds))
                for label, call in calls.items()
            }
        )


def main() -> int:
    arguments = timing.argument_parser(__doc__).parse_args()
    servers: dict[str, Server] = {
        "hive": hives_metastore,
        "skep": partial(skep_metastore, arguments.skep),
    }
    results = {}
    alone = {}
    reference: dict[str, Rows] | None = None
    for name, start in servers.items():
        if not (DATA / name).exists():
            load(name, start)
        with start(DATA / name) as uri, open_client(uri) as client:
            # Java compiles its hot code, on both ends, only after some calls.
            for line in ["names", *FILTERS.values()] * WARM_UPS:
                client(line)
            reference = reference or {label: client(line) for label, line in CALLS.items()}
            results[name] = timing.measure(client, CALLS, arguments.rounds, reference)
            alone[name] = measure_server(uri, arguments.rounds)
    title, pairs = f"{DAYS * REGIONS:,} partitions", [("skep", "hive")]
    timing.report(f"{title}, until the last byte", arguments, list(CALLS), alone, pairs)
    return timing.report(f"{title} in Hive 4.1's client", arguments, list(CALLS), results, pairs)


if __name__ == "__main__":
    sys.exit(main())
