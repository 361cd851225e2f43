"""A real Hive 4.1, embedded in one JVM. As a program, it runs the script on standard input."""

import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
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
JARS = cache.CACHE / "hive-jars"
TRANSACTIONAL_SETTINGS = {
    "hive.compactor.crud.query.based": "true",
    "hive.compactor.gather.stats": "false",
    "hive.support.concurrency": "true",
    "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
}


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
        "hive.query.results.cache.enabled": "false",
        "hive.stats.autogather": "false",
        "hive.stats.column.autogather": "false",
        "hive.user.install.directory": folder / "user",
        "hive.jar.directory": folder / "jars",
        "hive.cli.tez.session.async": "true",
        "java.io.tmpdir": folder,
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "tez.counters.max": "10000",
        "tez.ignore.lib.uris": "true",
        "tez.local.mode": "true",
        "tez.local.mode.without.network": "true",
        "tez.runtime.optimize.local.fetch": "true",
        "file.encoding": "UTF-8",
        "user.timezone": "UTC",
    }


def transaction_schema() -> str:
    """The statements that create the tables which the metastore does not create for itself."""
    with tarfile.open(next(JARS.glob("hive-standalone-metastore-server-*.tar.gz"))) as archive:
        member = next(m for m in archive if m.name.endswith("/hive-schema-4.0.0.derby.sql"))
        script = archive.extractfile(member)
        assert script
        section = script.read().decode().partition("-- Transaction and Lock Tables")[2]
    statements = re.sub(r"--.*", "", section).split(";")
    mapped_by_metastore = re.compile(r"\bAPP\b|\"|SEQUENCE_TABLE|RUNTIME_STATS|NOTIFICATION_LOG")
    return ";".join(s for s in statements if s.strip() and not mapped_by_metastore.search(s))


def java_command(*, timed: bool) -> list[str]:
    command = [str(cache.CACHE / "java" / "bin" / "java"), "-Xmx2g", "-Xmn512m", "-XX:+UseSerialGC"]
    if not timed:
        command += ["-XX:TieredStopAtLevel=1"]
    return command + [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]


class Hive:
    def __init__(self, process: "subprocess.Popen[str]", log: Path) -> None:
        self._process, self._log = process, log
        self.warehouse = log.parent / "warehouse"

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
def start(
    folder: Path, *, transactional: bool = False, timed: bool = False, metastore: str = ""
) -> Iterator[Hive]:
    """Keeps its warehouse and its log, hive.log, in `folder`.

    With `transactional` it has ACID tables: ALTER TABLE ... COMPACT compacts before it returns, and
    the statement CLEAN runs the cleaner. With `timed` it is set up to run fast, not to start fast.
    With the URI of a `metastore` it has none of its own, and so no cleaner.
    """
    properties = settings(folder)
    if transactional:
        properties |= TRANSACTIONAL_SETTINGS
    if metastore:
        properties["hive.metastore.uris"] = metastore
    elif transactional:
        (folder / "schema.sql").write_text(transaction_schema())
        properties["transaction.schema"] = folder / "schema.sql"
    # hive-exec holds its own copies of some libraries, which must win over the others.
    class_path = [*JARS.glob("hive-exec-*.jar"), JARS / "*"]
    command = java_command(timed=timed)
    command += [f"-D{key}={value}" for key, value in properties.items()]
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transactional", action="store_true", help="allow ACID tables")
    transactional = parser.parse_args().transactional
    with (
        tempfile.TemporaryDirectory() as folder,
        start(Path(folder), transactional=transactional) as hive,
    ):
        for statement in filter(str.strip, (sys.stdin.read() + "\n").split(";\n")):
            answer = hive.run(statement)
            print(
                f"> {statement.strip()}", answer.error or f"-- {', '.join(answer.types)}", sep="\n"
            )
            print(*answer.rows, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
