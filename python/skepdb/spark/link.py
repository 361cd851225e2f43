"""What one read or write asks of the keeper."""

from dataclasses import dataclass

import pyarrow

from skepdb.spark.channel import Channel
from skepdb.spark.columns import Column
from skepdb.spark.filters import Sql
from skepdb.spark.options import Options, Site


@dataclass(frozen=True)
class Link:
    """Each method is the Keeper's of the same name."""

    keeper: Channel
    site: Site
    options: Options

    def describe(self) -> list[Column]:
        return list(self.keeper.call("describe", self.site, self.options))

    def plan_read(self, query: Sql) -> list[bytes]:
        return list(self.keeper.call("plan_read", self.site, self.options, query))

    def begin_write(self, schema: pyarrow.Schema, overwrite: bool, streams: bool) -> bytes | None:
        order: bytes | None = self.keeper.call(
            "begin_write", self.site, self.options, schema, overwrite, streams
        )
        return order

    def commit_write(self, reports: list[bytes]) -> None:
        self.keeper.call("commit_write", self.options, reports)

    def abort_write(self) -> None:
        self.keeper.call("abort_write", self.options)
