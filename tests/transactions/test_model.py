"""Random statements, compactions and readers, against a list of rows.

SKEP_SEED picks other statements, and SKEP_STEPS says how many.
"""

import os
import random
from contextlib import ExitStack

import pytest

from .client import Client, FailedError
from .tables import KINDS, values

SEED = int(os.environ.get("SKEP_SEED", "1"))
STEPS = int(os.environ.get("SKEP_STEPS", "60"))
PARTITIONS = 3
KEYS = 40
CARDINALITY = 50015
# Low, so that automatic compaction joins in.
SETTINGS = ["hive.compactor.delta.num.threshold=6"]


class Statements:
    """Each method returns a statement, and the rows after it: None if it must fail."""

    def __init__(self, kind, chance):
        self.kind = kind
        self.chance = chance

    def rows(self, most=6):
        pick = self.chance.randrange
        return [(pick(KEYS), pick(1000), pick(PARTITIONS)) for _ in range(1 + pick(most))]

    def condition(self):
        number, part = self.chance.randrange(KEYS), self.chance.randrange(PARTITIONS)
        return self.chance.choice(
            [
                (f"k = {number}", lambda k, v, p: k == number),
                (f"k % 3 = {part}", lambda k, v, p: k % 3 == part),
                (f"p = {part} AND k < {number}", lambda k, v, p: p == part and k < number),
                (f"v > {number * 25}", lambda k, v, p: v > number * 25),
            ]
        )

    def insert(self, rows):
        new = self.rows()
        return f"INSERT INTO t VALUES {values(new)}", rows + new

    def insert_own_rows(self, rows):
        text, holds = self.condition()
        new = [((k + 7) % KEYS, v, p) for k, v, p in rows if holds(k, v, p)]
        return f"INSERT INTO t SELECT (k + 7) % {KEYS}, v, p FROM t WHERE {text}", rows + new

    def overwrite(self, rows):
        new = self.rows(12)
        if not self.kind.partitioned:
            return f"INSERT OVERWRITE TABLE t VALUES {values(new)}", new
        part = self.chance.randrange(PARTITIONS)
        kept = [row for row in rows if row[2] != part]
        return (
            f"INSERT OVERWRITE TABLE t PARTITION (p = {part}) VALUES {values(r[:2] for r in new)}",
            kept + [(k, v, part) for k, v, _ in new],
        )

    def truncate(self, _):
        return "TRUNCATE TABLE t", []

    def update(self, rows):
        text, holds = self.condition()
        after = [(k, (v + k + 1) % 1000 if holds(k, v, p) else v, p) for k, v, p in rows]
        return f"UPDATE t SET v = (v + k + 1) % 1000 WHERE {text}", after

    def delete(self, rows):
        text, holds = self.condition()
        return f"DELETE FROM t WHERE {text}", [row for row in rows if not holds(*row)]

    def delete_by_subquery(self, rows):
        text, holds = self.condition()
        keys = {row[0] + 1 for row in rows if holds(*row)}
        statement = f"DELETE FROM t WHERE k IN (SELECT k + 1 FROM t WHERE {text})"
        return statement, [row for row in rows if row[0] not in keys]

    def merge(self, rows):
        source = self.rows(8)
        statement = (
            f"MERGE INTO t USING (VALUES {values(source)}) s (k, v, p) ON t.k = s.k"
            " WHEN MATCHED AND s.v < 200 THEN DELETE"
            " WHEN MATCHED AND s.v < 800 THEN UPDATE SET v = s.v"
            " WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.v, s.p)"
        )
        after = [row for row in source if all(row[0] != k for k, _, _ in rows)]
        for k, v, p in rows:
            matches = [row[1] for row in source if row[0] == k]
            if len(matches) > 1:
                return statement, None
            if not matches or matches[0] >= 800:
                after.append((k, v, p))
            elif matches[0] >= 200:
                after.append((k, matches[0], p))
        return statement, after

    def any(self, rows):
        weights = {self.insert: 8, self.insert_own_rows: 2, self.overwrite: 1, self.truncate: 0.3}
        if self.kind.updates:
            weights |= {self.update: 6, self.delete: 3, self.delete_by_subquery: 1, self.merge: 6}
        return self.chance.choices(list(weights), list(weights.values()))[0](rows)


class Run:
    def __init__(self, kind, writer, readers):
        self.kind = kind
        self.chance = random.Random(f"{SEED} {kind}")
        self.statements = Statements(kind, self.chance)
        self.writer = writer
        self.rows = [(k, k * 10, k % PARTITIONS) for k in range(12)]
        # By reader: how it asks for the state that it holds on to, and the rows of that state.
        self.held = dict.fromkeys(readers)
        writer.run(*kind.create("t", self.rows))

    def expect(self, client, rows, table="t"):
        assert client.run(f"SELECT k, v, p FROM {table}") == sorted(rows, key=repr)

    def write(self, rows):
        """Returns the rows afterwards, or None if the statement failed as it had to."""
        statement, after = self.statements.any(rows)
        print(statement)
        if after is None:
            with pytest.raises(FailedError) as failure:
                self.writer.run(statement)
            assert failure.value.code == CARDINALITY
        else:
            self.writer.run(statement)
            self.expect(self.writer, after)
        return after

    def autocommit(self):
        after = self.write(self.rows)
        self.rows = self.rows if after is None else after

    def transaction(self):
        print("BEGIN")
        self.writer.run("BEGIN")
        rows = self.rows
        for _ in range(self.chance.randint(1, 4)):
            rows = self.write(rows)
            if rows is None:
                break
            self.read()
        ending = "COMMIT" if rows is not None and self.chance.random() < 0.7 else "ROLLBACK"
        print(ending)
        self.writer.run(ending)
        self.rows = rows if ending == "COMMIT" else self.rows

    def compact(self):
        choices = self.kind.compactions("t", self.chance.randrange(PARTITIONS))
        statement = self.chance.choice(choices)
        print(statement)
        self.writer.run(statement)

    def read(self):
        reader = self.chance.choice(list(self.held))
        if self.held[reader]:
            table, rows = self.held[reader]
            self.expect(reader, rows, table)
            if self.chance.random() < 0.3:
                self.held[reader] = None
                if not self.kind.delta:
                    reader.run("COMMIT")
        elif self.kind.delta:
            version = reader.run("DESCRIBE HISTORY t LIMIT 1")[0][0]
            self.held[reader] = (f"t VERSION AS OF {version}", self.rows)
        else:
            self.expect(reader, self.rows)
            reader.run("BEGIN")
            self.held[reader] = ("t", self.rows)

    def step(self):
        weights = {self.autocommit: 6, self.compact: 1.5, self.read: 3}
        if not self.kind.delta:
            weights[self.transaction] = 1.5
        self.chance.choices(list(weights), list(weights.values()))[0]()
        text, holds = self.statements.condition()
        self.expect(self.writer, [row for row in self.rows if holds(*row)], f"t WHERE {text}")
        assert self.writer.run("SELECT count(*) FROM t") == [(len(self.rows),)]


@pytest.mark.parametrize("kind", KINDS.values(), ids=str)
def test_statements_do_what_the_model_does(tmp_path, kind):
    with ExitStack() as stack:
        writer, *readers = (stack.enter_context(Client(tmp_path, SETTINGS)) for _ in range(3))
        run = Run(kind, writer, readers)
        for _ in range(STEPS):
            run.step()
