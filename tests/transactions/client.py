"""A running skep process, which takes one statement at a time."""

import os
import re
import subprocess
from pathlib import Path

PROGRAM = os.fspath(Path(os.environ.get("SKEP", "build/bin/skep")).resolve())
FINISHED = re.compile(r".* \(\d+\.\d+ seconds\)$")
CONFLICT = 50014


class FailedError(Exception):
    def __init__(self, line):
        super().__init__(line)
        self.code = int(re.search(r"\d+", line)[0])


class DiedError(Exception):
    pass


def command(warehouse, settings=()):
    """As for sql_test, $SKEP_TEST_STORAGE and $SKEP_TEST_SETTINGS put the tables elsewhere."""
    settings = [*os.environ.get("SKEP_TEST_SETTINGS", "").split(), *settings]
    if storage := os.environ.get("SKEP_TEST_STORAGE"):
        settings.append(f"hive.metastore.warehouse.dir={storage}{warehouse}")
    place = ["--warehouse", str(warehouse)] if warehouse else []
    return [PROGRAM, *place, *(f"--hiveconf={pair}" for pair in settings)]


class Client:
    def __init__(self, warehouse, settings=()):
        self.process = subprocess.Popen(
            [*command(warehouse, settings), "--force"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def send(self, statement):
        try:
            os.write(self.process.stdin.fileno(), f"{statement};\n".encode())
        except BrokenPipeError:
            raise DiedError from None

    def answer(self):
        """The rows of the statement that was sent, sorted, with integers as such."""
        rows = []
        for line in self.process.stdout:
            if line.startswith("FAILED"):
                raise FailedError(line)
            if FINISHED.match(line):
                return sorted(rows, key=repr)
            # The indented lines point into the last statement that failed.
            if not line.startswith(("  ", "WARNING")):
                cells = line.rstrip("\n").split("\t")
                rows.append(tuple(int(c) if re.fullmatch(r"-?\d+", c) else c for c in cells))
        raise DiedError

    def run(self, *statements):
        for statement in statements:
            self.send(statement)
            rows = [] if statement.startswith("SET ") else self.answer()
        return rows
