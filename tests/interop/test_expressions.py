"""Generated expressions must have Hive's types and values."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.interop import expressions, known_differences, outcomes
from tests.interop.expressions import Expression
from tests.interop.hive import Hive
from tests.interop.known_differences import Cell, Difference
from tests.interop.outcomes import Outcome

BATCH = 200
UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Verdict:
    name: str
    evidence: str = ""
    rows: frozenset[int] = frozenset()  # those that differ


def without_zeros(number: str) -> str:
    return number.rstrip("0").removesuffix(".") if "." in number else number


def judge(
    expression: Expression, excused: set[int], ours: Mapping[str, Outcome], their: Outcome
) -> Verdict:
    """`excused` are the rows in which an operand differs."""
    our = ours[expression.text]
    if their.error:
        return Verdict("both fail" if our.error else "only Hive fails")
    if our.error:
        return Verdict(UNEXPLAINED, our.error)
    pairs = list(enumerate(zip(our.values, their.values, strict=True)))
    name = "agree"
    if our.type != their.type:
        if not known_differences.only_digits_differ(expression, our.type, their.type):
            return Verdict(UNEXPLAINED, f"the type is {our.type}, Hive's {their.type}")
        name = "differ: only_digits_differ"
        pairs = [(row, (without_zeros(left), without_zeros(right))) for row, (left, right) in pairs]
    rows = frozenset(row for row, (left, right) in pairs if left != right)
    if rows and name == "agree":
        name = "differ only where an operand does"
    arguments = [(slot, ours[slot]) for slot in expression.slots if slot in ours]
    for row in sorted(rows - excused):
        difference = Difference(
            expression.text,
            expression.form,
            [Cell(got.type, got.values[row], text) for text, got in arguments if got.values],
            Cell(our.type, our.values[row]),
            Cell(their.type, their.values[row]),
        )
        kind = known_differences.explain(difference)
        if not kind:
            given = [argument.value for argument in difference.arguments]
            evidence = f"{given} gives {our.values[row]!r}, and in Hive {their.values[row]!r}"
            return Verdict(UNEXPLAINED, evidence, rows)
        name = f"differ: {kind}"
    return Verdict(name, rows=rows)


def judge_all(
    generated: Sequence[Expression], ours: Mapping[str, Outcome], theirs: Mapping[str, Outcome]
) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    for expression in generated:
        excused = {row for operand in expression.operands for row in verdicts[operand.text].rows}
        verdicts[expression.text] = judge(expression, excused, ours, theirs[expression.text])
    return verdicts


def test_expressions(
    request: pytest.FixtureRequest, samples: str, sampled: Callable[[], Hive], tmp_path: Path
) -> None:
    seed = request.config.getoption("seed")
    generated = expressions.generate(seed, request.config.getoption("expressions"))
    texts = [expression.text for expression in generated]
    ours = outcomes.of_skep(tmp_path / "warehouse", samples, [*texts, *expressions.leaves()])
    theirs = outcomes.of_hive(sampled, texts, BATCH)
    # Some of Hive's functions change their argument in place, and so the other columns of a batch.
    alone: dict[str, Outcome] = {}
    while True:
        verdicts = judge_all(generated, ours, theirs | alone)
        doubted = [t for t in texts if verdicts[t].name == UNEXPLAINED and t not in alone]
        if not doubted:
            break
        alone |= outcomes.of_hive(sampled, doubted, 1)

    print(f"\n{len(texts)} expressions from seed {seed}:")
    for name, count in Counter(verdict.name for verdict in verdicts.values()).most_common():
        print(f"{count:8} {name}")
    unexplained = [
        f"{expression.form}\t{expression.text}\t{verdict.evidence}"
        for expression in generated
        if (verdict := verdicts[expression.text]).name == UNEXPLAINED
    ]
    if unexplained:
        pytest.fail("\n".join(sorted(unexplained)), pytrace=False)
    assert sum(bool(theirs[text].error) for text in texts) < len(texts) / 10, "Hive is not working"
