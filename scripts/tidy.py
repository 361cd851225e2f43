"""Runs clang-tidy, and remembers each pass by the contents of the file and of what it includes."""

import functools
import hashlib
import json
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from scripts.cache import CACHE, ROOT, stamp_path

TOOLS = CACHE / "tools" / "bin"
RESULTS = CACHE / "lint"
INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
# The compiler options that change what clang-tidy sees. Each takes its value in the same word.
SEMANTIC_OPTION = re.compile(r"-(D|I|isystem|std=|march=|pthread)")


@dataclass(frozen=True)
class Unit:
    """A source file, and how the build compiles it."""

    path: Path
    options: tuple[str, ...]
    precompiled: str  # the text of the header that the build precompiles for it


@functools.cache
def _compiler_options(compiler: str) -> list[str]:
    """Options that make clang use the standard library and system headers of that GCC."""
    target = Path(compiler).name.removesuffix("-g++")
    toolchain = Path(compiler).parent.parent
    return [
        f"--target={target}",
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain / target / 'sysroot'}",
    ]


def read_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        options = (*_compiler_options(words[0]), *filter(SEMANTIC_OPTION.match, words))
        header = Path(words[words.index("-include") + 1]).read_text() if "-include" in words else ""
        includes = "".join(re.findall(r"^#include .*\n", header, re.MULTILINE))
        units[Path(entry["file"])] = Unit(Path(entry["file"]), options, includes)
    return units


@functools.cache
def _included_by(path: Path) -> list[Path]:
    places = (path.parent, ROOT / "src", ROOT / "tests")
    candidates = (place / name for name in INCLUDE.findall(path.read_text()) for place in places)
    return [candidate for candidate in candidates if candidate.is_file()]


def dependencies(path: Path) -> set[Path]:
    """The file and all of the project's files that it includes, directly or not."""
    found, pending = {path}, [path]
    while pending:
        new = set(_included_by(pending.pop())) - found
        found |= new
        pending += new
    return found


def _digest(parts: Iterable[str]) -> str:
    """The same in every clone, and different after any change of tools or libraries."""
    stamps = [stamp_path("tools"), stamp_path("toolchain")]
    text = repr([*(stamp.read_text() for stamp in stamps), *parts])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def _pass_record(unit: Unit) -> Path:
    files = sorted({*dependencies(unit.path), ROOT / ".clang-tidy"})
    contents = [f"{path}\n{path.read_text()}" for path in files]
    return RESULTS / _digest([*unit.options, unit.precompiled, *contents])


def _precompile(unit: Unit) -> Path:
    """Clang's version of the unit's precompiled header, without which parsing dominates."""
    options = [option for option in unit.options if not option.startswith("-I")]
    header = RESULTS / f"{_digest([*options, unit.precompiled])}.h"
    compiled = header.with_suffix(".pch")
    if not compiled.exists():
        header.write_text(unit.precompiled)
        with tempfile.TemporaryDirectory(dir=RESULTS) as scratch:
            output = Path(scratch, compiled.name)
            mode = [
                "-x",
                "c++-header",
                "-fpch-instantiate-templates",
                "-Xclang",
                "-fno-pch-timestamp",
            ]
            subprocess.run([TOOLS / "clang-22", *options, *mode, header, "-o", output], check=True)
            output.rename(compiled)
    return compiled


def _check(unit: Unit, record: Path, precompiled: Path) -> bool:
    options = [*unit.options, "-include-pch", str(precompiled)]
    result = subprocess.run(
        [TOOLS / "clang-tidy", "--quiet", unit.path, "--", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode == 0:
        record.touch()
    else:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def check(units: list[Unit], jobs: int) -> bool:
    """Whether every unit passes. Prints the findings of those that do not."""
    RESULTS.mkdir(exist_ok=True)
    records = {unit: _pass_record(unit) for unit in units}
    stale = {unit: _precompile(unit) for unit in units if not records[unit].exists()}
    print(f"clang-tidy: checking {len(stale)} of {len(units)} files", flush=True)
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = list(pool.map(lambda unit: _check(unit, records[unit], stale[unit]), stale))
    return all(outcomes)
