"""A Spark standalone cluster on loopback: a master, and workers of one core each."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench import cache

PYTHON = cache.PEERS / "bin" / "python"
HOST = "127.0.0.1"


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited in vain for {what}")
        time.sleep(0.01)


class Daemon:
    """One of Spark's servers, with all that it starts. Its files are in `folder`."""

    def __init__(self, folder: Path, command: list[str], environment: dict[str, str]) -> None:
        folder.mkdir()
        self.folder = folder
        self._log = folder / "log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                env={**environment, "SPARK_LOCAL_DIRS": str(folder / "local")},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def has_logged(self, text: str) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"Spark's server has ended:\n{self._log.read_text()}")
        return text in self._log.read_text()

    def kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Cluster:
    def __init__(self, folder: Path, package: Path, java: Path) -> None:
        """`package` is the folder from which Python imports skepdb."""
        self._folder = folder
        self._home = next(cache.PEERS.glob("lib/python*/site-packages/pyspark"))
        with socket.create_server((HOST, 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"spark://{HOST}:{self._port}"
        # For Spark's own processes, and for its clients.
        self.environment = {
            "JAVA_HOME": str(java),
            "PYSPARK_PYTHON": str(PYTHON),
            "PYTHONPATH": str(package.resolve()),
            "SPARK_HOME": str(self._home),
            "SPARK_LOCAL_IP": HOST,
        }
        self.settings = {
            "spark.master": self.url,
            "spark.driver.host": HOST,
            "spark.executor.memory": "4g",
            "spark.ui.enabled": "false",
        }
        self.daemons: list[Daemon] = []

    def skep_settings(self) -> list[str]:
        spark = (f"skep.{key}={value}" for key, value in self.settings.items())
        return ["hive.execution.engine=spark", *spark]

    def start_master(self) -> None:
        options = ["--port", str(self._port)]
        self._start([], "master.Master", options, "I have been elected leader")

    def start_worker(self, host: str = HOST) -> Daemon:
        """Spark takes another name of this machine for another machine."""
        # Spark's count of cores only limits its tasks, so the worker is held to one core too.
        cores = sorted(os.sched_getaffinity(0))
        pinned = ["taskset", "--cpu-list", str(cores[len(self.daemons) % len(cores)])]
        options = ["--cores", "1", "--memory", "4g", "--work-dir", "work", self.url]
        return self._start(
            pinned, "worker.Worker", options, "Successfully registered with master", host
        )

    def _start(
        self, prefix: list[str], kind: str, options: list[str], ready: str, host: str = HOST
    ) -> Daemon:
        program = [str(self._home / "bin" / "spark-class"), f"org.apache.spark.deploy.{kind}"]
        environment = {
            **os.environ,
            **self.environment,
            "SPARK_DAEMON_JAVA_OPTS": "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
        }
        command = [*prefix, *program, "--host", host, "--webui-port", "0", *options]
        daemon = Daemon(self._folder / f"daemon{len(self.daemons)}", command, environment)
        self.daemons.append(daemon)
        wait_until(lambda: daemon.has_logged(ready), f"Spark's {kind}")
        return daemon


@contextmanager
def start(folder: Path, package: Path, java: Path = cache.JAVA_HOME) -> Iterator[Cluster]:
    """A cluster that has no workers yet."""
    cluster = Cluster(folder, package, java)
    try:
        cluster.start_master()
        yield cluster
    finally:
        for daemon in cluster.daemons:
            daemon.kill()
