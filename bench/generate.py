"""Generates TPC-H and has Spark write it, so that no engine reads files of its own making."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

from bench import cache, tpch


def start_spark(
    scratch: Path, java: Path = cache.JAVA_HOME, settings: dict[str, str] | None = None
) -> SparkSession:
    os.environ["JAVA_HOME"] = str(java)
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    builder = SparkSession.Builder().config(
        map={
            # A fixed number of tasks gives the same files on every machine.
            "spark.master": "local[2]",
            "spark.driver.memory": "4g",
            "spark.jars": ",".join(map(str, cache.SPARK_JARS.glob("*.jar"))),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.local.dir": str(scratch),
            "spark.sql.warehouse.dir": str(scratch / "warehouse"),
            "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
            "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
            "spark.sql.orc.compression.codec": "zlib",
            "spark.sql.parquet.compression.codec": "snappy",
            **(settings or {}),
        }
    )
    return builder.getOrCreate()


def generate(dataset: tpch.Dataset) -> None:
    """Writes every table in both formats. The dataset's folder appears only when complete."""
    with (
        cache.staged(dataset.root) as tables,
        tempfile.TemporaryDirectory(dir=cache.DATA) as folder,
    ):
        scratch = Path(folder)
        spark = start_spark(scratch)
        try:
            subprocess.run(
                [
                    cache.GENERATOR,
                    "tpch",
                    "parquet",
                    f"--scale-factor={dataset.scale}",
                    f"--output-dir={scratch}",
                ],
                check=True,
            )
            for table in tpch.TABLES:
                print(f"Writing {table}", file=sys.stderr)
                reader = spark.read.schema(tpch.columns(table))
                rows = reader.parquet(str(scratch / f"{table}.parquet"))
                for storage in ("orc", "delta"):
                    rows.write.format(storage).save(str(tables / storage / table))
        finally:
            spark.stop()
