"""Reads function_twins.txt, which pairs each built-in with DuckDB's nearest expression."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

# By section of the file: the query that gives the expression's values as the column `v`.
VALUES = {
    "scalar": "SELECT {} AS v FROM {}",
    "array": "SELECT {} AS v FROM {}",
    "aggregate": "SELECT {} AS v FROM {}",
    "grouped": "SELECT {} AS v FROM {} GROUP BY d",
    "window": "SELECT {} AS v FROM {}",
    "table": "SELECT {} FROM {}",
}
UNTIMED = "no twin"


@dataclass(frozen=True)
class Twin:
    name: str
    kind: str  # a key of VALUES
    hive: str
    duckdb: str
    difference: str  # why the answers differ, or empty


@dataclass
class Twins:
    timed: list[Twin] = field(default_factory=list)
    # Every name that SHOW FUNCTIONS lists and that the file accounts for.
    functions: set[str] = field(default_factory=set)

    def problems(self, built_ins: Iterable[str]) -> list[str]:
        known = set(built_ins)
        return [
            *(f"function_twins.txt lacks {name}" for name in sorted(known - self.functions)),
            *(f"{name} is no built-in" for name in sorted(self.functions - known)),
        ]


def read_twins() -> Twins:
    twins = Twins()
    kind = ""
    for line in Path(__file__).with_name("function_twins.txt").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            names, hive, duckdb, difference, *_ = [*map(str.strip, line.split(" ; ")), "", ""]
            twins.functions.update(name.split(":")[0] for name in names.split())
            if kind != UNTIMED:
                twins.timed.append(Twin(names.split()[0], kind, hive, duckdb or hive, difference))
    return twins
