"""Generated expressions must have Hive's types and values."""

import math
import shelve
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from scripts import cache
from tests.interop import expressions, known_differences, skep
from tests.interop.hive import Hive

BATCH = 25


@dataclass(frozen=True)
class Outcome:
    type: str = ""
    values: Sequence[str] = ()
    error: str | None = None


def ask_hive(hive: Hive, texts: Sequence[str]) -> Iterator[Outcome]:
    """Asks for many at once, and halves a batch that fails or whose cells cannot be told apart."""
    answer = hive.run(f"SELECT {', '.join(texts)} FROM samples")
    rows = [row.split("\t", -1 if len(texts) > 1 else 0) for row in answer.rows]
    if not answer.error and all(len(row) == len(texts) for row in rows):
        for column, kind in enumerate(answer.types):
            yield Outcome(kind, [row[column] for row in rows])
    elif len(texts) == 1:
        yield Outcome(error=answer.error)
    else:
        yield from ask_hive(hive, texts[: len(texts) // 2])
        yield from ask_hive(hive, texts[len(texts) // 2 :])


def hive_outcomes(
    request: pytest.FixtureRequest, create: str, texts: Sequence[str], batch_size: int
) -> dict[str, Outcome]:
    """Hive takes minutes where Skep takes seconds, so its answers are kept between runs."""
    recipe = [*expressions.COLUMNS, *expressions.table_text().splitlines()]
    recipe += cache.stamp_path("hive-jars").read_text().splitlines()
    folder = cache.provide("hive-answers", recipe, Path.mkdir)
    with shelve.open(folder / f"batches-of-{batch_size}") as known:
        if new := [text for text in texts if text not in known]:
            hive = request.getfixturevalue("oracle")
            hive.rows(create)
            for first in range(0, len(new), batch_size):
                batch = new[first : first + batch_size]
                known.update(zip(batch, map(vars, ask_hive(hive, batch)), strict=True))
        return {text: Outcome(**known[text]) for text in texts}


def skep_outcomes(warehouse: Path, create: str, texts: Sequence[str]) -> dict[str, Outcome]:
    queries = [f"SELECT typeof({text}), {text} FROM samples" for text in texts]
    created, *answers = skep.run(warehouse, [create, *queries])
    assert created.error is None
    outcomes = {}
    for text, answer in zip(texts, answers, strict=True):
        rows = [row.partition("\t") for row in answer.rows]
        outcomes[text] = Outcome(rows[0][0] if rows else "", [row[2] for row in rows], answer.error)
    return outcomes


def differ_in_last_bits(left: str, right: str) -> bool:
    return "NULL" not in (left, right) and math.isclose(float(left), float(right), rel_tol=1e-15)


def compare(ours: Outcome, theirs: Outcome) -> tuple[str, str]:
    """The verdict, and what shows it."""
    if theirs.error:
        return ("both fail" if ours.error else "only Hive fails"), theirs.error
    if ours.error:
        return "differ", ours.error
    if ours.type != theirs.type:
        return "differ", f"the type is {ours.type}, Hive's {theirs.type}"
    if len(ours.values) != len(theirs.values):
        return "differ", f"{len(ours.values)} rows, Hive's {len(theirs.values)}"
    verdict = "agree"
    for row, (our, their) in enumerate(zip(ours.values, theirs.values, strict=True)):
        if our != their:
            if ours.type != "double" or not differ_in_last_bits(our, their):
                return "differ", f"row {row} is {our!r}, Hive's {their!r}"
            verdict = "differ in a double's last bits"
    return verdict, ""


def test_expressions(request: pytest.FixtureRequest, samples: str, tmp_path: Path) -> None:
    seed = request.config.getoption("seed")
    generated = expressions.generate(seed, request.config.getoption("expressions"))
    texts = [expression.text for expression in generated]
    theirs = hive_outcomes(request, samples, texts, BATCH)
    ours = skep_outcomes(tmp_path / "warehouse", samples, texts)
    # Some of Hive's functions change their argument in place, and so the other columns of a batch.
    doubted = [text for text in texts if compare(ours[text], theirs[text])[0] == "differ"]
    theirs |= hive_outcomes(request, samples, doubted, 1)

    verdicts: dict[str, str] = {}
    unexplained = []
    for expression in generated:
        text = expression.text
        verdict, evidence = compare(ours[text], theirs[text])
        if verdict == "differ":
            if any(verdicts[operand.text] != "agree" for operand in expression.operands):
                verdict = "differ through an operand"
            elif reason := known_differences.explain(text, evidence):
                verdict = f"differ: {reason}"
            else:
                unexplained.append(f"{expression.form}\t{text}\t{evidence}")
        verdicts[text] = verdict
    print(f"\n{len(texts)} expressions from seed {seed}:")
    for verdict, count in Counter(verdicts.values()).most_common():
        print(f"{count:8} {verdict}")
    if unexplained:
        pytest.fail("\n".join(sorted(unexplained)), pytrace=False)
