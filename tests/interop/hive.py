"""A real Hive 4.1, embedded in one JVM. As a program, it runs the script on standard input."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from scripts import cache

HERE = Path(__file__).resolve().parent
OPENED_PACKAGES = ["java.lang", "java.net", "java.nio", "java.util", "java.util.concurrent"]
OPENED_PACKAGES += ["java.io", "java.time", "java.util.concurrent.atomic", "java.util.regex"]
OPENED_PACKAGES += ["java.lang.reflect"]


@dataclass(frozen=True)
class Answer:
    """What a statement gave. A row is its cells with tabs between them."""

    types: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    error: str | None = None


def settings(folder: Path) -> dict[str, object]:
    return {
        "datanucleus.schema.autoCreateAll": "true",
        "derby.stream.error.file": folder / "derby.log",
        "fs.defaultFS": "file:///",
        "hadoop.tmp.dir": folder / "hadoop",
        "hive.exec.scratchdir": folder / "scratch",
        "hive.metastore.schema.verification": "false",
        "hive.metastore.warehouse.dir": folder / "warehouse",
        "hive.query.history.enabled": "false",
        "hive.stats.autogather": "false",
        "hive.stats.column.autogather": "false",
        "hive.user.install.directory": folder / "user",
        "hive.jar.directory": folder / "jars",
        "hive.cli.tez.session.async": "true",
        "java.io.tmpdir": folder,
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "tez.ignore.lib.uris": "true",
        "tez.local.mode": "true",
        "tez.local.mode.without.network": "true",
        "tez.runtime.optimize.local.fetch": "true",
        "file.encoding": "UTF-8",
        "user.timezone": "UTC",
    }


class Hive:
    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self._process, self._log = process, log

    def run(self, statement: str) -> Answer:
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps(statement), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"Hive stopped:\n{self._log.read_text(errors='replace')[-4000:]}")
        return Answer(**json.loads(line))

    def rows(self, statement: str) -> list[str]:
        """Runs a statement that must succeed."""
        answer = self.run(statement)
        if answer.error:
            raise RuntimeError(f"Hive failed in {statement}: {answer.error}")
        return answer.rows


@contextmanager
def start(folder: Path) -> Iterator[Hive]:
    """Keeps its warehouse and its log, hive.log, in `folder`."""
    jars = cache.CACHE / "hive-jars"
    # hive-exec holds its own copies of some libraries, which must win over the others.
    class_path = [*jars.glob("hive-exec-*.jar"), jars / "*"]
    command = ["nice", "-n", "19", str(cache.CACHE / "java" / "bin" / "java")]
    command += ["-Xmx2g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    command += [f"-D{key}={value}" for key, value in settings(folder).items()]
    command += ["-cp", os.pathsep.join(map(str, class_path)), str(HERE / "EmbeddedHive.java")]
    log = folder / "hive.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
        ) as process,
    ):
        try:
            yield Hive(process, log)
        finally:
            process.kill()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, start(Path(folder)) as hive:
        for statement in filter(str.strip, (sys.stdin.read() + "\n").split(";\n")):
            answer = hive.run(statement)
            print(
                f"> {statement.strip()}", answer.error or f"-- {', '.join(answer.types)}", sep="\n"
            )
            print(*answer.rows, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
