"""Generated joins, groupings, windows, set operations and subqueries must give Hive's answers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pytest

from tests.interop import outcomes, queries, skep
from tests.interop.hive import Hive
from tests.interop.outcomes import Outcome

# Two of Hive's optimisations change its answers. As an anti join, NOT EXISTS loses the rows whose
# key is NULL, and a filter on rank() that is pushed down loses some of the first rows.
HIVE_SETTINGS = [
    "hive.auto.convert.anti.join=false",
    "hive.limit.pushdown.memory.usage=0",
    "hive.optimize.topnkey=false",
]


def ask_hive(oracle: Hive, texts: Sequence[str]) -> Iterator[tuple[str, Outcome]]:
    for setting in HIVE_SETTINGS:
        oracle.rows(f"SET {setting}")
    for text in texts:
        answer = oracle.run(text)
        yield text, Outcome(", ".join(answer.types), sorted(answer.rows), answer.error)


def ask_skep(warehouse: Path, create: str, texts: Sequence[str]) -> dict[str, Outcome]:
    steps = ("CREATE OR REPLACE VIEW v AS {}", "DESCRIBE v", "{}")
    answers = skep.run(warehouse, [create, *(s.format(text) for text in texts for s in steps)])
    return {
        text: Outcome(
            ", ".join(row.split()[1] for row in columns.rows), sorted(answer.rows), answer.error
        )
        for text, columns, answer in zip(texts, answers[2::3], answers[3::3], strict=True)
    }


def test_queries(
    request: pytest.FixtureRequest, samples: str, sampled: Callable[[], Hive], tmp_path: Path
) -> None:
    texts = queries.generate(request.config.getoption("seed"), request.config.getoption("queries"))
    # Hive's correlated NOT IN keeps a row whose key is NULL, but not under a LATERAL VIEW OUTER.
    texts = [text for text in texts if not ("OUTER explode" in text and "NOT IN" in text)]
    ours = ask_skep(tmp_path / "warehouse", samples, texts)
    theirs = outcomes.remembered("queries", texts, lambda new: ask_hive(sampled(), new))
    answered = [text for text in texts if not theirs[text].error]
    print(f"\n{len(texts)} queries, of which Hive answers {len(answered)}")
    faults = []
    for text in answered:
        our, their = ours[text], theirs[text]
        if our.error or our.type != their.type:
            faults.append(f"{text}\n  {our.error or our.type}, and in Hive {their.type}")
        elif our.values != their.values:
            extra = list((Counter(our.values) - Counter(their.values)).elements())
            missing = list((Counter(their.values) - Counter(our.values)).elements())
            faults.append(f"{text}\n  only Skep has {extra[:5]}, only Hive {missing[:5]}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
    assert len(answered) > len(texts) * 0.8, "Hive is not working"
