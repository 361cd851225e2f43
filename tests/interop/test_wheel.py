"""The wheel, in a fresh environment away from the checkout, passes the Python and Spark tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench import spark_cluster
from scripts.cache import CACHE, ROOT
from tests.interop import java_setup

SITE = Path("lib") / f"python{sys.version_info.major}.{sys.version_info.minor}" / "site-packages"


def run_python(folder, *arguments, **variables):
    environment = {
        **os.environ,
        "JAVA_HOME": str(java_setup.JAVA_17),
        "PYTHONPATH": "",
        **variables,
    }
    command = [folder / "bin" / "python", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, text=True, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The tests' own needs are borrowed from other environments, since Spark is large."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    run_python(folder, "-m", "pip", "install", *(ROOT / "dist").glob("skepdb-*.whl"))
    borrowed = (str(CACHE / name / SITE) for name in ("python-tests", "peers"))
    (folder / SITE / "borrowed.pth").write_text("\n".join(borrowed))
    for suite in ("python", "spark"):
        shutil.copytree(ROOT / "tests" / suite, folder / "tests" / suite)
    return folder


def test_it_loads_nothing_from_the_checkout_or_the_toolchain(installed):
    program = "import skepdb; print(open('/proc/self/maps').read())"
    loaded = run_python(installed, "-c", program)
    assert "libduckdb" in loaded
    for place in (ROOT / "build", CACHE / "toolchain", CACHE / "duckdb"):
        assert str(place) not in loaded


def test_the_python_tests_pass(installed):
    print(run_python(installed, "-m", "pytest", "-q", "tests/python"))


def test_the_spark_tests_pass_on_a_cluster(installed, tmp_path):
    with spark_cluster.start(tmp_path, installed / SITE, java_setup.JAVA_17) as cluster:
        cluster.start_worker()
        cluster.start_worker("localhost")
        print(
            run_python(
                installed, "-m", "pytest", "-q", "tests/spark", SKEP_SPARK_MASTER=cluster.url
            )
        )
