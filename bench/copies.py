"""Copies of TPC-H's tables in other formats, written by Spark."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager

from bench import cache, generate, tpch
from bench.dataset import Table
from bench.engines import Engine
from bench.spark_session import open_spark

# By STORED AS. For the other formats Spark has no source of its own, and uses Hive's SerDes.
SPARK_SOURCES = {"orc": "orc", "avro": "avro", "jsonfile": "json"}
WITH_HIVE = {
    "spark.sql.catalogImplementation": "hive",
    "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    "spark.driver.extraJavaOptions": "-Dderby.stream.error.file=/dev/null",
}


def open_spark_with_hive(threads: int) -> AbstractContextManager[Engine]:
    uncompressed = {
        f"spark.sql.{name}.compression.codec": "uncompressed" for name in ("orc", "avro")
    }
    return open_spark(threads, settings=WITH_HIVE | uncompressed)


def spark_ddl(table: Table) -> str:
    if table.storage not in SPARK_SOURCES:
        return table.hive_ddl()
    return (
        f"CREATE TABLE {table.name} ({table.columns}) "
        f"USING {SPARK_SOURCES[table.storage]} LOCATION '{table.location}'"
    )


def provide(dataset: tpch.Dataset, table: str, storages: Sequence[str]) -> list[Table]:
    """The table in each format, uncompressed, and named <table>_<storage>."""
    root = dataset.root.with_name(f"{dataset.root.name}-copies")
    copies = [
        Table(f"{table}_{storage}", tpch.columns(table), storage, root / f"{table}_{storage}")
        for storage in storages
    ]
    if missing := [copy for copy in copies if not copy.location.exists()]:
        generate.provide(dataset)
        with open_spark_with_hive(threads=2) as spark:
            for copy in missing:
                print(f"Writing {copy.name}", file=sys.stderr)
                with cache.staged(copy.location) as folder:
                    spark(spark_ddl(Table(copy.name, copy.columns, copy.storage, folder)))
                    source = dataset.location("orc", table)
                    spark(f"INSERT INTO {copy.name} SELECT * FROM orc.`{source}`")
                    # The metastore outlives the session, and the files outlive the table.
                    spark(f"DROP TABLE {copy.name}")
    return copies
