"""Hive ACID tables for Spark 4.1: the format HiveAcid, and HiveAcidTable. See docs/spark.md."""

from skepdb.spark.registration import register
from skepdb.spark.table import HiveAcidTable

__all__ = ["HiveAcidTable", "register"]
