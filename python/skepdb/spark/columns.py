"""A table's columns as Spark sees them."""

from typing import NamedTuple

import pyarrow

from skepdb import _native
from skepdb.spark.filters import Operand, Sql
from skepdb.spark.options import Site


class Column(NamedTuple):
    field: pyarrow.Field
    hive_type: str
    value: Sql
    # Nothing if a comparison would keep other rows in Skep than in Spark.
    operand: Operand | None


def describe(site: Site, table: str) -> list[Column]:
    with site.connect() as connection:
        result = connection.sql(f"SELECT * FROM {table} LIMIT 0")
        lines = [row[0] for row in connection.sql(f"DESCRIBE {table}")]
    heading = "# Partition Information"
    partition_columns = lines[lines.index(heading) :] if heading in lines else []
    columns = []
    for field, described in zip(pyarrow.schema(result), result.description or (), strict=True):
        name = _native.quote_name(field.name)
        value = Sql(name)
        # Hive shows the name of the partition that holds NULL.
        if field.name in partition_columns and field.type == pyarrow.string():
            value = Sql(f"nullif({name}, ?)", (site.default_partition,))
        # Spark sees a CHAR with its padding.
        is_padded = described.type_code.startswith("char")
        is_cut = site.allows_truncation and pyarrow.types.is_timestamp(field.type)
        is_comparable = not (is_padded or is_cut or pyarrow.types.is_nested(field.type))
        operand = Operand(name, value) if is_comparable else None
        columns.append(Column(field, described.type_code, value, operand))
    return columns
