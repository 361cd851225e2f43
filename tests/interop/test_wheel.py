"""The wheel, in a fresh environment away from the checkout, passes the Python and Spark tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.cache import CACHE, ROOT

SITE = Path("lib") / f"python{sys.version_info.major}.{sys.version_info.minor}" / "site-packages"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs the environment's Python. The tests' own needs are borrowed, since Spark is large."""
    folder = tmp_path_factory.mktemp("installed")
    environment = {**os.environ, "JAVA_HOME": str(CACHE / "java" / "lib" / "jvm"), "PYTHONPATH": ""}

    def run(*arguments):
        command = [folder / "bin" / "python", *arguments]
        done = subprocess.run(
            command, cwd=folder, env=environment, text=True, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    run("-m", "pip", "install", *(ROOT / "dist").glob("skepdb-*.whl"))
    (folder / SITE / "borrowed.pth").write_text(
        f"{CACHE / 'python-tests' / SITE}\n{CACHE / 'peers' / SITE}\n"
    )
    for suite in ("python", "spark"):
        shutil.copytree(ROOT / "tests" / suite, folder / "tests" / suite)
    return run


def test_it_loads_nothing_from_the_checkout_or_the_toolchain(python):
    program = "import skepdb; skepdb.connect('w').sql('SELECT count(*)'); print(open('/proc/self/maps').read())"
    loaded = python("-c", program)
    assert "libduckdb" in loaded
    assert [
        place
        for place in (ROOT / "build", CACHE / "toolchain", CACHE / "duckdb")
        if str(place) in loaded
    ] == []


@pytest.mark.parametrize("suite", ["python", "spark"])
def test_the_suite_passes(python, suite):
    print(python("-m", "pytest", "-q", f"tests/{suite}"))
