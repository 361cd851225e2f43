"""Four processes move money between accounts, and are killed at random.

Each transfer also leaves a record, so every snapshot can be audited: its balances must be just what
its records imply, and it must have the record of each transfer acknowledged before it began.
SKEP_TRANSFERS says how many must be acknowledged.
"""

import itertools
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from .client import CONFLICT, Client, DiedError, FailedError
from .tables import KINDS

TRANSFERS = int(os.environ.get("SKEP_TRANSFERS", "60"))
KILLS = TRANSFERS // 4
ACCOUNTS = 6
OPENING = 1000
FIRST_RECORD = 100
TELLERS = 4


def transfer_of(record):
    """The accounts and the amount that a record's key stands for."""
    chance = random.Random(record)
    return *chance.sample(range(ACCOUNTS), 2), chance.randint(1, 50)


def by_merge(record):
    payer, payee, amount = transfer_of(record)
    return [
        f"MERGE INTO t USING (VALUES ({payer}, -{amount}), ({payee}, {amount}), ({record}, 0))"
        " s (k, v) ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = t.v + s.v"
        " WHEN NOT MATCHED THEN INSERT VALUES (s.k, 0, s.k % 2)"
    ]


def by_transaction(record):
    payer, payee, amount = transfer_of(record)
    return [
        "BEGIN",
        f"UPDATE t SET v = v - {amount} WHERE k = {payer}",
        f"INSERT INTO records VALUES ({record}, 0, 0)",
        f"UPDATE t SET v = v + {amount} WHERE k = {payee}",
        "COMMIT",
    ]


class Bank:
    def __init__(self, warehouse, kind, statements_of):
        self.warehouse = warehouse
        self.kind = kind
        self.statements_of = statements_of
        self.records = itertools.count(FIRST_RECORD)
        self.acknowledged = []
        self.refused = []
        self.kills = 0
        self.tellers = [None] * TELLERS
        self.closed = threading.Event()

    def transfer(self, client):
        record = next(self.records)
        statements = self.statements_of(record)
        try:
            for statement in statements:
                client.run(statement)
        except FailedError as failure:
            # Only a transaction may lose a conflict: a statement of its own is retried.
            if failure.code != CONFLICT or len(statements) == 1:
                raise
            self.refused.append(record)
            if statement != "COMMIT":
                client.run("ROLLBACK")
            return
        self.acknowledged.append(record)
        if record % 9 == 0:
            client.run(random.choice(self.kind.compactions("t", record % 2)))

    def teller(self, number):
        while not self.closed.is_set():
            with Client(self.warehouse) as client:
                self.tellers[number] = client.process
                try:
                    while not self.closed.is_set():
                        self.transfer(client)
                except DiedError:
                    assert client.process.wait() == -signal.SIGKILL
                    self.kills += 1

    def audit(self, client):
        acknowledged = set(self.acknowledged)
        rows = client.run("SELECT k, v FROM t UNION ALL SELECT k, v FROM records")
        records = [k for k, _ in rows if k >= FIRST_RECORD]
        assert len(records) == len(set(records))
        assert acknowledged <= set(records)
        assert not set(self.refused) & set(records)
        balances = Counter(dict.fromkeys(range(ACCOUNTS), OPENING))
        for payer, payee, amount in map(transfer_of, records):
            balances.update({payer: -amount, payee: amount})
        assert [row for row in rows if row[0] < ACCOUNTS] == sorted(balances.items())


@pytest.mark.parametrize(
    ("kind", "statements_of"),
    [
        ("acid", by_transaction),
        ("acid_bucketed", by_merge),
        ("delta", by_merge),
        ("delta_vectors", by_merge),
    ],
)
def test_every_snapshot_balances_and_no_commit_is_lost(tmp_path, kind, statements_of):
    bank = Bank(tmp_path, KINDS[kind], statements_of)
    with Client(tmp_path) as auditor, ThreadPoolExecutor(TELLERS) as pool:
        auditor.run(*bank.kind.create("t", [(k, OPENING, k % 2) for k in range(ACCOUNTS)]))
        auditor.run(f"CREATE TABLE records {bank.kind.definition}")
        tellers = [pool.submit(bank.teller, number) for number in range(TELLERS)]
        try:
            killed_at = 0
            while len(bank.acknowledged) < TRANSFERS or bank.kills < KILLS:
                bank.audit(auditor)
                for teller in tellers:
                    assert not teller.done(), teller.result()
                # Kills keep pace with the work, however slow the machine.
                if len(bank.acknowledged) >= killed_at + 2:
                    killed_at = len(bank.acknowledged)
                    time.sleep(random.uniform(0, 0.05))
                    random.choice([process for process in bank.tellers if process]).kill()
        finally:
            bank.closed.set()
        for teller in tellers:
            teller.result()
        bank.audit(auditor)
