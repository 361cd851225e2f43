"""Skep, a Hive warehouse, in this process: DB-API 2.0 and Arrow."""

import importlib

from skepdb import _native
from skepdb.connection import Connection
from skepdb.cursor import Cursor
from skepdb.errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from skepdb.result import Column, Result
from skepdb.values import (
    BINARY,
    DATETIME,
    NUMBER,
    ROWID,
    STRING,
    Binary,
    Date,
    DateFromTicks,
    Months,
    NanoDatetime,
    NanoTimedelta,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
)

__version__ = _native.version
apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"
connect = Connection

__all__ = [
    "BINARY", "DATETIME", "NUMBER", "ROWID", "STRING", "Binary", "Column", "Connection", "Cursor",
    "DataError", "DatabaseError", "Date", "DateFromTicks", "Error", "IntegrityError",
    "InterfaceError", "InternalError", "Months", "NanoDatetime", "NanoTimedelta",
    "NotSupportedError", "OperationalError", "ProgrammingError", "Result", "Time", "TimeFromTicks",
    "Timestamp", "TimestampFromTicks", "Warning", "apilevel", "connect", "paramstyle",
    "threadsafety",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """`skepdb.spark` imports Spark, and so is loaded only when it is used."""
    if name == "spark":
        return importlib.import_module("skepdb.spark")
    raise AttributeError(f"module 'skepdb' has no attribute '{name}'")
