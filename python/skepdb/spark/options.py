"""The options of the format HiveAcid."""

from collections.abc import Mapping
from dataclasses import dataclass

from skepdb import _native, errors
from skepdb.connection import Connection

_PLACES = ("warehouse", "metastore")
_NAMES = ("table", *_PLACES, "numPartitions", "partitionOverwriteMode")
_SPARKS_OWN = ("checkpointLocation", "queryName", "__partition_columns")


@dataclass(frozen=True)
class Options:
    """Keys with a point are Skep's settings, except those of `spark.`, which java/spark adds."""

    values: Mapping[str, str]

    def __post_init__(self) -> None:
        known = {name.lower() for name in (*_NAMES, *_SPARKS_OWN)}
        for key in self.values:
            if "." not in key and key not in known:
                raise errors.ProgrammingError(
                    f"HiveAcid has no option '{key}', only {', '.join(_NAMES)} and Skep's settings"
                )

    def get(self, name: str) -> str | None:
        return self.values.get(name.lower())

    @property
    def table(self) -> str:
        """Quoted for a statement."""
        if not (name := self.get("table")):
            raise errors.ProgrammingError('HiveAcid needs the option table, as in table="db.t"')
        return _native.quote_table(name)

    @property
    def write_key(self) -> str:
        return self.values["spark.write"]

    @property
    def partition_count(self) -> int | None:
        text = self.get("numPartitions")
        if text is not None and not (text.isdecimal() and int(text) > 0):
            raise errors.ProgrammingError(f"numPartitions is '{text}', but must be above 0")
        return None if text is None else int(text)

    @property
    def overwrites_dynamically(self) -> bool:
        mode = self.get("partitionOverwriteMode") or "static"
        if mode.lower() not in ("static", "dynamic"):
            raise errors.ProgrammingError(
                f"partitionOverwriteMode is '{mode}', but must be static or dynamic"
            )
        return mode.lower() == "dynamic"


@dataclass(frozen=True)
class Site:
    """A warehouse and the settings for it."""

    warehouse: str | None
    metastore: str | None
    settings: tuple[tuple[str, str], ...]

    def under(self, options: Options) -> "Site":
        """What the options say, and for the rest what this does."""
        names_place = any(map(options.get, _PLACES))
        place = map(options.get, _PLACES) if names_place else (self.warehouse, self.metastore)
        warehouse, metastore = place
        if not warehouse and not metastore:
            raise errors.ProgrammingError("HiveAcid needs the option warehouse or metastore")
        settings = {
            "hive.local.time.zone": options.get("spark.zone") or "UTC",
            **dict(self.settings),
            **{k: v for k, v in options.values.items() if "." in k and not k.startswith("spark.")},
            # Spark has no other forms.
            "skep.arrow.time.unit": "us",
            "hive.variable.substitute": "false",
        }
        return Site(warehouse, metastore, tuple(sorted(settings.items())))

    @property
    def allows_truncation(self) -> bool:
        return dict(self.settings).get("skep.arrow.allow.truncation", "false").lower() != "false"

    @property
    def default_partition(self) -> str:
        return dict(self.settings).get(
            "hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"
        )

    def connect_natively(self) -> _native.Connection:
        """For an object that has a transaction, and closes the connection by being dropped."""
        return self.connect()._native

    def connect(self) -> Connection:
        return Connection(self.warehouse, self.metastore, settings=dict(self.settings))
