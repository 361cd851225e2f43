"""The user's cache folder, which every clone shares."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ["SKEP_CACHE"])


def stamp_path(name: str) -> Path:
    """The file that says which recipe the folder was made from; empty while it is unfinished."""
    return CACHE / "stamps" / name


def provide(name: str, recipe: object, make: Callable[[Path], None]) -> Path:
    """Returns the cache's folder `name`, made anew by `make` unless it came from this recipe."""
    folder, stamp = CACHE / name, stamp_path(name)
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    stamp.parent.mkdir(parents=True, exist_ok=True)
    with stamp.with_name(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if folder.exists():
            if not stamp.exists():
                sys.exit(f"{folder} was not made by this set-up. Remove it, or set SKEP_CACHE.")
            if stamp.read_text() == digest:
                return folder
        stamp.write_text("")
        print(f"Setting up {folder}", file=sys.stderr, flush=True)
        if folder.exists():
            shutil.rmtree(folder)
        make(folder)
        stamp.write_text(digest)
    return folder
