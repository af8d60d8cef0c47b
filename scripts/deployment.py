"""A private Postgres, and workers of a `shoplab new` project, for tests and the benchmark."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import psutil

PATIENCE = 180


def postgres_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(each).resolve().parent for each in found if each), None)


@contextmanager
def postgres() -> Iterator[str]:
    """The address of a new server, which listens only on a socket in its own folder."""
    if (programs := postgres_programs()) is None:
        raise RuntimeError("Postgres is not installed. On Debian: apt install postgresql")
    # Postgres refuses to run as root.
    user = "postgres" if sys.platform != "win32" and os.geteuid() == 0 else None
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *words: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=agent", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-c listen_addresses='' -k {folder}")
        try:
            yield f"postgresql://agent@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def environment(**settings: str) -> dict[str, str]:
    """This process's variables, less any that would choose a model or a database."""
    ours = ("AGENT_", "PYTEST", "PYTHONPATH", "VIRTUAL_ENV")
    return {k: v for k, v in os.environ.items() if not k.startswith(ours)} | settings


@dataclass(frozen=True)
class Worker:
    process: psutil.Popen
    log: Path

    def said(self, pattern: str, times: int = 1) -> str:
        """Wait until its output matches, and return the match's group."""
        deadline = time.monotonic() + PATIENCE
        while len(found := re.findall(pattern, text := self.log.read_text("utf-8"))) < times:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The worker never said {pattern!r}:\n{text}")
            time.sleep(0.1)
        return found[0]

    @property
    def url(self) -> str:
        return self.said(r"running on (http://\S+)")

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for each in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        self.process.wait()


@contextmanager
def worker(project: Path, settings: Mapping[str, str], *options: str) -> Iterator[Worker]:
    """`python -m service` on a free port. It returns at once, so that several start together."""
    with NamedTemporaryFile(dir=project, suffix=".log", delete=False) as log:
        process = psutil.Popen(
            [sys.executable, "-m", "service", "--port=0", *options],
            cwd=project,
            env=environment(**settings),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    running = Worker(process, Path(log.name))
    try:
        yield running
    finally:
        running.kill()
