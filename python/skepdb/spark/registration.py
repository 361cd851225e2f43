"""Makes the format HiveAcid known to a Spark session."""

import atexit
import os
from pathlib import Path
from weakref import WeakKeyDictionary

from pyspark.sql import SparkSession

import skepdb
from skepdb.connection import Settings, as_text
from skepdb.spark import channel
from skepdb.spark.keeper import Keeper
from skepdb.spark.options import Site
from skepdb.spark.owners import Driver
from skepdb.spark.source import Source

_OLDEST_SPARK = (4, 1)
_keepers: "WeakKeyDictionary[object, channel.Channel]" = WeakKeyDictionary()
# A session names its defaults in a setting, which the copies that streams make of it inherit.
_DEFAULTS_KEY = "spark.skep.registration"
_defaults: list[Site] = []


def _load_provider(spark: SparkSession) -> None:
    """Into the class loader that all the driver's threads share. Executors do not need it."""
    jar = Path(skepdb.__file__).with_name("spark-provider.jar")
    loader = spark._jvm.Thread.currentThread().getContextClassLoader()
    shared = None
    while loader is not None:
        if (
            loader.getClass()
            .getSimpleName()
            .endswith(("MutableURLClassLoader", "ChildFirstURLClassLoader"))
        ):
            shared = loader
        loader = loader.getParent()
    if shared is None:
        raise skepdb.NotSupportedError(
            "HiveAcid needs a driver that PySpark or spark-submit started"
        )
    shared.addURL(spark._jvm.java.io.File(str(jar)).toURI().toURL())


def register(
    spark: SparkSession,
    *,
    warehouse: str | os.PathLike[str] | None = None,
    metastore: str | None = None,
    settings: Settings | None = None,
) -> None:
    """The arguments are defaults for the options. This process must outlive the queries."""
    if not hasattr(spark, "_jsparkSession"):
        raise skepdb.NotSupportedError("HiveAcid does not work through Spark Connect")
    if tuple(map(int, spark.version.split(".")[:2])) < _OLDEST_SPARK:
        raise skepdb.NotSupportedError(f"HiveAcid needs Spark 4.1, not {spark.version}")
    _load_provider(spark)
    if spark.sparkContext not in _keepers:
        keeper = Keeper(Driver(spark))
        atexit.register(keeper.close)
        _keepers[spark.sparkContext] = channel.serve(keeper)
    folder = None if warehouse is None else os.fspath(warehouse)
    defaults = Site(folder, metastore, tuple(as_text(settings).items()))
    _defaults.append(defaults)
    members = {"keeper": _keepers[spark.sparkContext], "defaults": defaults}
    spark.dataSource.register(type("RegisteredSource", (Source,), members))
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.conf.set(_DEFAULTS_KEY, str(_defaults.index(defaults)))


def defaults_of(spark: SparkSession) -> Site:
    """Registers the format if the session does not have it."""
    if spark.conf.get(_DEFAULTS_KEY, None) is None:
        register(spark)
    return _defaults[int(spark.conf.get(_DEFAULTS_KEY))]
