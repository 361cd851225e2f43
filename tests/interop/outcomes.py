"""What Hive and Skep make of expressions over the table `samples`, asked for many at a time."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from scripts import cache
from tests.interop import expressions, hive, skep
from tests.interop.hive import Answer, Hive

# They keep one expression's failure from the next, and skip planning that only joins need.
HIVE_SETTINGS = {
    "hive.cache.expr.evaluation": "false",
    "hive.cardinality.preserving.join.optimization.factor": "0",
    "hive.stats.fetch.column.stats": "false",
    "statement.seconds": "6",
}


@dataclass(frozen=True)
class Outcome:
    type: str = ""
    values: Sequence[str] = ()
    error: str | None = None


def batches(texts: Sequence[str], size: int) -> list[Sequence[str]]:
    return [texts[first : first + size] for first in range(0, len(texts), size)]


def select(texts: Sequence[str]) -> str:
    return f"SELECT {', '.join(texts)} FROM samples"


def columns(answer: Answer, count: int) -> list[Sequence[str]] | None:
    """None for an error, or if a tab in a cell hides where the cells end."""
    rows = [row.split("\t", -1 if count > 1 else 0) for row in answer.rows]
    if answer.error or any(len(row) != count for row in rows):
        return None
    return list(zip(*rows, strict=True))


def ask_hive(oracle: Hive, texts: Sequence[str]) -> Iterator[tuple[str, Outcome]]:
    """A query costs Hive as much as 100 expressions, so one more query finds all that throw."""
    if not texts:
        return
    answer = oracle.run(select(texts))
    if cells := columns(answer, len(texts)):
        yield from zip(texts, map(Outcome, answer.types, cells), strict=True)
        return
    if len(texts) == 1:
        yield texts[0], Outcome(error=answer.error)
        return
    thrown = None
    if "FAILED:" not in (answer.error or ""):  # it was compiled
        thrown = columns(oracle.run(select([f"error_of({text})" for text in texts])), len(texts))
    failed = {
        text: Outcome(error=error)
        for text, errors in zip(texts, thrown or [], strict=False)
        for error in errors
        if error != "NULL"
    }
    yield from failed.items()
    rest = [text for text in texts if text not in failed]
    for part in [rest] if failed else batches(rest, (len(rest) + 3) // 4):
        yield from ask_hive(oracle, part)


def remembered(
    name: str, texts: Sequence[str], ask: Callable[[Sequence[str]], Iterator[tuple[str, Outcome]]]
) -> dict[str, Outcome]:
    """Keeps Hive's answers between runs, so a run that was stopped goes on where it was."""
    recipe = [*expressions.COLUMNS, *expressions.table_text().splitlines()]
    recipe += [jar.name for jar in hive.JARS.glob("hive-exec-*.jar")]
    recipe += [str(datetime.now(UTC).date())]  # a time of day alone is cast to one of today
    with (cache.provide("hive-answers", recipe, Path.mkdir) / f"{name}.jsonl").open("a+") as kept:
        kept.seek(0)
        known = {text: Outcome(**outcome) for text, outcome in map(json.loads, kept)}
        if new := [text for text in texts if text not in known]:
            for text, outcome in ask(new):
                known[text] = outcome
                print(json.dumps([text, vars(outcome)]), file=kept, flush=True)
    return {text: known[text] for text in texts}


def of_hive(start: Callable[[], Hive], texts: Sequence[str], batch_size: int) -> dict[str, Outcome]:
    def ask(new: Sequence[str]) -> Iterator[tuple[str, Outcome]]:
        oracle = start()
        oracle.rows(select(["n + 1"]))  # the first query takes long
        for key, value in HIVE_SETTINGS.items():
            oracle.rows(f"SET {key}={value}")
        for batch in batches(new, batch_size):
            alone = [text for text in batch if oracle.run(f"TYPECHECK samples {text}").error]
            for part in [*batches(alone, 1), [text for text in batch if text not in alone]]:
                yield from ask_hive(oracle, part)
        oracle.rows(f"RESET -d {' '.join(key for key in HIVE_SETTINGS if key.startswith('hive'))}")
        oracle.rows("SET statement.seconds=3600")

    return remembered(f"batches-of-{batch_size}", texts, ask)


def of_skep(warehouse: Path, create: str, texts: Sequence[str]) -> dict[str, Outcome]:
    outcomes = {}
    for size in (32, 6, 1):
        parts = batches([text for text in texts if text not in outcomes], size)
        queries = [select([f"typeof({text}), {text}" for text in part]) for part in parts]
        created, *answers = skep.run(warehouse, [create, *queries])
        assert created.error is None
        for part, answer in zip(parts, answers, strict=True):
            if cells := columns(answer, 2 * len(part)):
                types = [column[0] for column in cells[::2]]
                outcomes.update(zip(part, map(Outcome, types, cells[1::2]), strict=True))
            elif size == 1:
                outcomes[part[0]] = Outcome(error=answer.error or "a cell holds a tab")
    return outcomes
