"""These need Spark and an installed skepdb; tests/interop/test_wheel.py runs them so.

SKEP_SPARK_MASTER names a cluster of two hosts with a core each. Without it, Spark runs locally.
"""

import os
import sys
import time

import pytest
from pyspark.sql import SparkSession

import skepdb.spark


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.master": os.environ.get("SKEP_SPARK_MASTER", "local[2,2]"),
        "spark.task.maxFailures": "2",
        "spark.speculation": str("SKEP_SPARK_MASTER" in os.environ),
        "spark.speculation.quantile": "0.5",
        "spark.speculation.efficiency.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "FATAL",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder),
    }
    with SparkSession.Builder().config(map=settings).getOrCreate() as started:
        yield started


@pytest.fixture
def spark(session, skep_warehouse):
    skepdb.spark.register(session, warehouse=skep_warehouse)
    return session


@pytest.fixture
def create(skep):
    """Makes the transactional table `t`."""

    def run(columns, clauses="STORED AS ORC", *, insert_only=False, name="t"):
        kind = ", 'transactional_properties'='insert_only'" if insert_only else ""
        skep.sql(
            f"CREATE TABLE {name} ({columns}) {clauses} "
            f"TBLPROPERTIES ('transactional'='true'{kind})"
        )

    return run


@pytest.fixture
def stored(skep):
    return lambda columns="*": sorted(skep.sql(f"SELECT {columns} FROM t"))


@pytest.fixture
def wait_for():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture
def settled(skep, skep_warehouse, wait_for):
    """Waits until no transaction is open, and checks that nothing is left staged."""

    def wait():
        wait_for(lambda: not any("OPEN" in row for row in skep.sql("SHOW TRANSACTIONS")))
        wait_for(lambda: not [p for p in skep_warehouse.rglob(".*staging*/**/*") if p.is_file()])

    return wait
