"""Where set-up keeps the peers, and the benchmarks their data."""

import os
from pathlib import Path

CACHE = Path(os.environ["SKEP_CACHE"])
PEERS = CACHE / "peers"
TRINO = CACHE / "trino"
JAVA_HOME = TRINO / "lib" / "jvm"
SPARK_JARS = CACHE / "spark-jars"
TPCH_QUERIES = CACHE / "duckdb-2.0.0" / "tpch"
DATA = CACHE / "bench"
