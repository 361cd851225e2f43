"""Makes the wheel from the package that `make python` has built."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts import setup_duckdb
from scripts.cache import CACHE, ROOT

TOOLS = CACHE / "nanobind"
# The oldest platform tag that every supported pip knows.
OLDEST_GLIBC = 17


def platform_tag(package: Path) -> str:
    """For the newest release of the C library that any of the binaries asks for."""
    readelf = next((CACHE / "toolchain" / "bin").glob("*-readelf"))
    versions = subprocess.check_output(
        [readelf, "--version-info", *package.rglob("*.so*")], text=True
    )
    minor = max(OLDEST_GLIBC, *map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions)))
    return f"manylinux_2_{minor}_{platform.machine()}"


def describe(info: Path, version: str, tag: str) -> None:
    licenses = info / "licenses"
    licenses.mkdir(parents=True)
    duckdb = setup_duckdb.provide()
    shutil.copy(ROOT / "LICENSE", licenses)
    shutil.copy(duckdb / "LICENSE", licenses / "LICENSE.duckdb")
    shutil.copy(duckdb / "include" / "snappy" / "LICENSE", licenses / "LICENSE.snappy")
    shutil.copy(next(TOOLS.glob("nanobind-*/**/LICENSE")), licenses / "LICENSE.nanobind")
    fields = (ROOT / "python" / "METADATA.in").read_text().replace("@VERSION@", version)
    (info / "METADATA").write_text(f"{fields}\n{(ROOT / 'docs' / 'python.md').read_text()}")
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: skep\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    (info / "entry_points.txt").write_text("[pytest11]\nskepdb = skepdb.pytest_plugin\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("destination", type=Path)
    arguments = parser.parse_args()
    settings = (arguments.build / "CMakeCache.txt").read_text()
    (version,) = re.findall(r"^CMAKE_PROJECT_VERSION:\w+=(.+)", settings, re.MULTILINE)
    arguments.destination.mkdir(exist_ok=True)
    for old in arguments.destination.glob("skepdb-*.whl"):
        old.unlink()
    with tempfile.TemporaryDirectory(dir=arguments.build) as folder:
        package = Path(folder) / "skepdb"
        built = arguments.build / "python" / "skepdb"
        shutil.copytree(
            built,
            package,
            ignore=shutil.ignore_patterns("__pycache__"),
            ignore_dangling_symlinks=True,
        )
        tag = f"cp310-abi3-{platform_tag(package)}"
        describe(Path(folder) / f"skepdb-{version}.dist-info", version, tag)
        subprocess.run(
            [sys.executable, "-m", "wheel", "pack", "--dest-dir", arguments.destination, folder],
            env={**os.environ, "PYTHONPATH": str(TOOLS)},
            check=True,
        )


if __name__ == "__main__":
    main()
