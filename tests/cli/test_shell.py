"""The interactive shell, driven through a pseudo-terminal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest
from conftest import Skep

PROMPT = "skep (default)> "
UP = "\x1b[A"


class Shell:
    def __init__(self, terminal: pexpect.spawn) -> None:
        self._terminal = terminal

    def type(self, keys: str, *shown: str) -> None:
        """Types the keys, and waits for the texts to appear in order."""
        self._terminal.send(keys)
        for text in shown:
            self._terminal.expect_exact(text)


@contextmanager
def open_shell(skep: Skep) -> Iterator[Shell]:
    """A shell that must be back at its prompt, and able to leave, when the block ends."""
    environment = {**os.environ, "TERM": "xterm", "LC_ALL": "C"}
    with pexpect.spawn(skep.program, env=environment, encoding="utf-8", timeout=30) as terminal:
        terminal.expect_exact(PROMPT)
        yield Shell(terminal)
        terminal.sendeof()
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0


def test_statement_spans_lines_and_survives_errors(skep: Skep) -> None:
    with open_shell(skep) as shell:
        shell.type("SELECT * FROM missing;\n", "FAILED:", PROMPT)
        shell.type("SELECT 'é' ||\n", "   > ")
        shell.type("';';\n", "| é; ", "1 row selected (", PROMPT)


def test_history_outlives_the_shell_and_is_private(skep: Skep) -> None:
    with open_shell(skep) as shell:
        shell.type("SELECT 40 -- forty\n", "   > ")
        shell.type("+ 2;\n", "| 42 ", PROMPT)
    with open_shell(skep) as shell:
        shell.type(UP + "\n", "| 42 ", PROMPT)
    assert Path(".local/share/skep/history").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("SELE", "SELECT"),
        ("describe col", "describe colonies"),
        ("describe apiary.fl", "describe apiary.flowers"),
        ("use ap", "use apiary"),
        ("select 1 from colonies where queen_", "select 1 from colonies where queen_age"),
        (
            "select 1 from apiary.flowers f where f.p",
            "select 1 from apiary.flowers f where f.petals",
        ),
    ],
)
def test_completion(skep: Skep, typed: str, completed: str) -> None:
    tables = "CREATE TABLE colonies (queen_age INT); CREATE TABLE apiary.flowers (petals INT)"
    skep.rows("-e", f"CREATE DATABASE apiary; {tables}")
    with open_shell(skep) as shell:
        shell.type(typed, typed)
        shell.type("\t", completed.removeprefix(typed))
        shell.type(";\n", "skep (")
    history = Path(".local/share/skep/history").read_text()
    assert history.splitlines()[-1] == completed.replace(" ", r"\040") + ";"


def test_pasted_tab_is_not_completion(skep: Skep) -> None:
    with open_shell(skep) as shell:
        shell.type("SELECT\tlength('SELE\t');\n", "| 5 ", PROMPT)


def test_interrupt_discards_typing_or_cancels_the_statement(skep: Skep) -> None:
    query = skep.endless_query()
    with open_shell(skep) as shell:
        shell.type("SELECT 'unfinished\n", "   > ")
        shell.type("\x03", PROMPT)
        shell.type(f"{query};\n", " s\x1b[K")  # the end of the progress line
        shell.type("\x03", "FAILED:", PROMPT)
        shell.type("SELECT 6 * 7;\n", "| 42 ", PROMPT)
