"""Creates conda-forge environments, with the user's conda client or else with py-rattler."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from scripts import cache

RATTLER = "py-rattler==0.30.0"


def read_specs(declaration: Path) -> list[str]:
    """The packages that an environment file lists, named for this machine."""
    listed = declaration.read_text().partition("dependencies:")[2]
    specs = sorted(re.findall(r"^ *- (\S+)", listed, flags=re.MULTILINE))
    if platform.machine() == "aarch64":
        return [spec.replace("_linux-64", "_linux-aarch64") for spec in specs]
    return specs


def pip(*arguments: str | Path, python: str | Path = sys.executable) -> None:
    """Runs a pip command quietly."""
    command = [python, "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments]
    subprocess.run(command, check=True)


def create(prefix: Path, specs: list[str]) -> None:
    """Installs packages into a folder that does not exist yet."""
    # Where a GPU is seen, the solver would choose Arrow's far larger CUDA build.
    environment = {**os.environ, "CONDA_OVERRIDE_CUDA": ""}
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client:
        options = ["--yes", "--quiet", "--override-channels", "--channel=conda-forge"]
        subprocess.run(
            [client, "create", *options, "--prefix", prefix, *specs], env=environment, check=True
        )
        return
    rattler = cache.provide(
        "rattler", [RATTLER], lambda to: pip("install", "--target", to, RATTLER)
    )
    subprocess.run(
        [sys.executable, cache.ROOT / "scripts" / "rattler_create.py", prefix, *specs],
        env={**environment, "PYTHONPATH": str(rattler)},
        check=True,
    )


def provide(name: str, declaration: Path) -> Path:
    """The cache's environment `name`, holding what the environment file declares."""
    specs = read_specs(declaration)
    return cache.provide(name, specs, lambda prefix: create(prefix, specs))
