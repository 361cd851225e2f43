"""Skep's three interfaces and the peers, as the features benchmark calls them."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pyspark.sql import SparkSession

import skepdb
from bench import server
from bench.dataset import Table
from bench.engines import Engine, QueryError, Rows
from bench.spark_session import open_spark
from bench.trino_server import open_trino
from tests.servers import serve
from tests.servers.ports import free_port, wait_for_port

# How many rows were fetched. It is asked once the clock has stopped.
Count = Callable[[], int]


@dataclass(frozen=True)
class Client:
    run: Engine
    # Takes all of a query's rows in the cheapest way, so that the client is not what is measured.
    fetch: Callable[[str], Count]


def skep_settings(arguments: argparse.Namespace) -> dict[str, str]:
    own = {"skep.threads": str(arguments.threads), "skep.cache.size": "0"}
    given = dict(setting.split("=", 1) for setting in arguments.hiveconf)
    return own | {"hive.local.time.zone": "UTC"} | given


@contextmanager
def converse(command: Sequence[str | Path], bulk_prefix: str = "") -> Iterator[Client]:
    """With a program that takes a statement a line, and answers as `skep` does in a pipe."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as process:

        def blocks(sql: str) -> Iterator[bytes]:
            assert process.stdin is not None
            assert process.stdout is not None
            process.stdin.write(f"{' '.join(sql.splitlines())};\n".encode())
            while block := os.read(process.stdout.fileno(), 1 << 20):
                if (failure := block.find(b"FAILED:")) >= 0:
                    raise QueryError(block[failure:].decode().splitlines()[0])
                yield block
                if block.endswith(b" seconds)\n"):
                    return
            raise QueryError(f"{command[0]} ended")

        def run(sql: str) -> Rows:
            return [line.split("\t") for line in b"".join(blocks(sql)).decode().splitlines()[:-1]]

        def fetch(sql: str) -> Count:
            (last,) = deque(blocks(bulk_prefix + sql), maxlen=1)
            return lambda: int(last.splitlines()[-1].split()[0])

        yield Client(run, fetch)


def declared(client: Client, tables: Sequence[Table]) -> Client:
    for table in tables:
        client.run(table.hive_ddl())
    return client


@contextmanager
def shell(arguments: argparse.Namespace, tables: Sequence[Table]) -> Iterator[Client]:
    options = [f"--hiveconf={key}={value}" for key, value in skep_settings(arguments).items()]
    with (
        tempfile.TemporaryDirectory() as folder,
        converse([arguments.skep, "--warehouse", folder, "--force", *options]) as client,
    ):
        yield declared(client, tables)


@contextmanager
def jdbc(arguments: argparse.Namespace, tables: Sequence[Table]) -> Iterator[Client]:
    with (
        tempfile.TemporaryDirectory() as folder,
        serve.start(
            Path(folder), "--admin=bench", settings=skep_settings(arguments), skep=arguments.skep
        ) as served,
        converse(
            server.client("converse", f"{server.url(served.port)};user=bench"), "COUNT "
        ) as client,
    ):
        yield declared(client, tables)


@contextmanager
def python(arguments: argparse.Namespace, tables: Sequence[Table]) -> Iterator[Client]:
    with (
        tempfile.TemporaryDirectory() as folder,
        skepdb.connect(folder, settings=skep_settings(arguments)) as connection,
    ):

        def run(sql: str) -> Rows:
            try:
                result = connection.sql(sql)
                return result.fetchall() if result.description else []
            except skepdb.Error as error:
                raise QueryError(str(error)) from error

        yield declared(Client(run, lambda sql: connection.sql(sql).to_arrow().__len__), tables)


@contextmanager
def spark(arguments: argparse.Namespace, tables: Sequence[Table]) -> Iterator[Client]:
    with open_spark(arguments.threads, tables, {"spark.sql.session.timeZone": "UTC"}) as run:
        yield Client(run, lambda sql: SparkSession.active().sql(sql).toArrow().__len__)


@contextmanager
def spark_jdbc(arguments: argparse.Namespace, tables: Sequence[Table]) -> Iterator[Client]:
    """Spark's Thrift server, through the same driver as Skep's."""
    port = free_port()
    settings = {
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.hive.thriftServer.singleSession": "true",
        "spark.hadoop.hive.server2.thrift.bind.host": "127.0.0.1",
        "spark.hadoop.hive.server2.thrift.port": str(port),
        "spark.hadoop.hive.server2.enable.doAs": "false",
        # The server's threads cannot load Delta's classes, and no bulk case needs them.
        "spark.sql.catalog.spark_catalog": "builtin",
        "spark.sql.extensions": "",
    }
    plain = [table for table in tables if table.storage != "delta"]
    with open_spark(arguments.threads, plain, settings):
        session: Any = SparkSession.active()
        session._jvm.System.setProperty("derby.stream.error.file", os.devnull)
        thrift = session._jvm.org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
        service = thrift.startWithContext(session._jsparkSession.sqlContext())
        try:
            gateway = session.sparkContext._gateway.proc
            wait_for_port(port, gateway, Path(os.devnull), seconds=60)
            with converse(server.client("converse", server.url(port)), "COUNT ") as client:
                yield client
        finally:
            service.stop()


@contextmanager
def trino(arguments: argparse.Namespace, tables: Sequence[Table]) -> Iterator[Client]:
    headers = {"X-Trino-User": "bench", "X-Trino-Catalog": "hive", "X-Trino-Schema": "bench"}
    with open_trino(arguments.threads, tables) as run:
        address = urlsplit(run("SELECT http_uri FROM system.runtime.nodes")[0][0]).netloc

        def request(path: str, body: str | None = None) -> bytes:
            with closing(HTTPConnection(address)) as http:
                http.request("POST" if body else "GET", path, body, headers)
                return http.getresponse().read()

        def fetch(sql: str) -> Count:
            """Reads the pages of JSON, and does not parse them."""
            page = request("/v1/statement", sql)
            report = f"/v1/query/{json.loads(page)['id']}"
            while link := re.search(rb'"nextUri":"http://[^/]+(.+?)"', page[:1000]):
                page = request(link[1].decode())
            return lambda: int(json.loads(request(report))["queryStats"]["outputPositions"])

        yield Client(run, fetch)


Opener = Callable[[argparse.Namespace, Sequence[Table]], AbstractContextManager[Client]]
INTERFACES: dict[str, Opener] = {"shell": shell, "jdbc": jdbc, "python": python}
PEERS: dict[str, Opener] = {"trino": trino, "spark": spark, "spark_jdbc": spark_jdbc}
