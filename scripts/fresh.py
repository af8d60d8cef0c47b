"""A fresh copy of the project and a JupyterLab started from it, for tests and the benchmark."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Lab:
    url: str
    token: str
    folder: Path

    def get(self, path: str) -> Any:
        request = Request(self.url + path, headers={"Authorization": f"token {self.token}"})
        return build_opener(ProxyHandler({})).open(request, timeout=60)


def copy_project(target: Path) -> Path:
    """What a clone would hold, with changes that are not yet committed."""
    ignored = [Path(line).name for line in (ROOT / ".gitignore").read_text("utf-8").split()]
    return shutil.copytree(ROOT, target, ignore=shutil.ignore_patterns(".git", "venv", *ignored))


def program(environment: Path, name: str) -> str:
    return str(environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}"))


# What start.py installs, with no development tool beside it.
COURSE_PYTHON = program(ROOT / ".venv", "python")


def apart(scratch: Path) -> dict[str, str]:
    """Environment variables that keep Jupyter's files in `scratch`, and this shell's own out."""
    ours = ("JUPYTER", "SHOPLAB", "PYTEST", "PYTHONPATH", "VIRTUAL_ENV")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(ours)},
        "JUPYTER_CONFIG_DIR": str(scratch / "config"),
        "JUPYTER_DATA_DIR": str(scratch / "data"),
        "JUPYTER_RUNTIME_DIR": str(scratch / "runtime"),
        "IPYTHONDIR": str(scratch / "ipython"),
        "PYTHONUTF8": "1",
    }


def output_of(*command: str | Path, folder: Path, variables: Mapping[str, str]) -> str:
    """All that `command` printed. It must succeed."""
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, encoding="utf-8", timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def serving(command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> Iterator[Lab]:
    """Run `command`, which starts JupyterLab, under `variables` from `apart`, until it serves."""
    import psutil  # Here, because scripts.drift uses this module on a bare Python.

    runtime = Path(variables["JUPYTER_RUNTIME_DIR"])
    shutil.rmtree(runtime, ignore_errors=True)
    runtime.mkdir(parents=True)
    with open(runtime / "log", "wb") as log:
        # Jupyter probes a port, lets go, and binds it later, so two at once can both pick 8888.
        process = psutil.Popen(
            [*command, "--no-browser", "--port=0"],
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + 900
        while (lab := _answering(runtime)) is None:
            if process.poll() is not None or time.monotonic() > deadline:
                said = (runtime / "log").read_text("utf-8", "replace")
                raise RuntimeError(f"JupyterLab did not start:\n{said}")
            time.sleep(0.1)
        yield lab
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def _answering(runtime: Path) -> Lab | None:
    for path in runtime.glob("jpserver-*.json"):
        with suppress(OSError, ValueError):
            server = json.loads(path.read_bytes())
            lab = Lab(server["url"], server["token"], Path(server["root_dir"]))
            lab.get("lab").close()
            return lab
    return None
