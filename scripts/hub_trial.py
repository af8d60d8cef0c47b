"""Start a real JupyterHub on loopback, and have several learners run the server lessons at once.

    python -m scripts.hub_trial [LEARNERS]

Linux only. docs/jupyterhub.md says what to install first.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import psutil
import websocket

from scripts.fresh import ROOT, apart
from shoplab.progress._saved import source_of

LESSONS = ("07_on_the_wire.ipynb", "09_mcp_tools.ipynb")


def main(size: int) -> int:
    names = [f"learner{number}" for number in range(1, size + 1)]
    with TemporaryDirectory() as scratch, _hub(Path(scratch)) as (api, hub):
        with ThreadPoolExecutor(size) as everyone:
            list(everyone.map(partial(_start_server, api), names))
            errors = []
            _report("JupyterLab alone", hub, names)
            for lesson in LESSONS:
                for found in everyone.map(partial(_run_lesson, api, lesson), names):
                    errors += found
                _report(f"and a kernel that ran {lesson[:2]}", hub, names)
        copies = len(list(Path(scratch).glob(f"homes/*/my_lessons/{LESSONS[0]}")))
    print(f"{size} learners, {copies} working copies, {len(errors)} errors", *errors, sep="\n")
    return 1 if errors or copies != size else 0


@contextmanager
def _hub(scratch: Path) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        public, private, proxy = (f"http://127.0.0.1:{each.getsockname()[1]}" for each in sockets)
    token = secrets.token_hex()
    scopes = ["admin:users", "admin:servers", "access:servers"]
    extra = {
        "JupyterHub.bind_url": public,
        "JupyterHub.hub_bind_url": private,
        "ConfigurableHTTPProxy.api_url": proxy,
        "JupyterHub.services": [{"name": "trial", "api_token": token}],
        "JupyterHub.load_roles": [{"name": "trial", "scopes": scopes, "services": ["trial"]}],
    }
    settings = [(ROOT / "docs/jupyterhub_config.py").read_text("utf-8")]
    settings += [f"c.{name} = {value!r}" for name, value in extra.items()]
    (scratch / "jupyterhub_config.py").write_text("\n".join(settings), encoding="utf-8")
    variables = apart(scratch)
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), variables["PATH"]])
    command = [sys.executable, "-m", "jupyterhub", "--log-level=WARN"]
    hub = subprocess.Popen(command, cwd=scratch, env=variables)
    headers = {"Authorization": f"token {token}"}
    try:
        with httpx.Client(base_url=public, headers=headers, timeout=300, trust_env=False) as api:
            _wait_until(lambda: api.get("/hub/api/users").is_success)
            yield api, psutil.Process(hub.pid)
    finally:
        hub.terminate()
        hub.wait()


def _start_server(api: httpx.Client, name: str) -> None:
    api.post(f"/hub/api/users/{name}").raise_for_status()
    api.post(f"/hub/api/users/{name}/server").raise_for_status()
    _wait_until(lambda: api.get(f"/hub/api/users/{name}").json()["server"])


def _run_lesson(api: httpx.Client, lesson: str, name: str) -> list[str]:
    """Run every cell as JupyterLab would, and leave the kernel running. Returns the errors."""
    base = f"/user/{name}/api"
    cells = api.get(f"{base}/contents/{lesson}").raise_for_status().json()["content"]["cells"]
    kernel = api.post(f"{base}/kernels", json={"path": lesson}).raise_for_status().json()["id"]
    address = api.base_url.copy_with(scheme="ws", path=f"{base}/kernels/{kernel}/channels")
    header = {"Authorization": api.headers["Authorization"]}
    with closing(websocket.create_connection(str(address), header=header, timeout=300)) as line:
        replies = [_execute(line, source_of(cell)) for cell in cells if cell["cell_type"] == "code"]
    return [
        f"{name}, {lesson}: {reply.get('evalue')}" for reply in replies if reply["status"] != "ok"
    ]


def _execute(line: websocket.WebSocket, code: str) -> dict[str, Any]:
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
    content = {"code": code, "silent": False, "allow_stdin": False, "stop_on_error": False}
    parts = {"header": header, "parent_header": {}, "metadata": {}, "content": content}
    line.send(json.dumps({**parts, "channel": "shell"}))
    while True:
        frame = line.recv()
        if isinstance(frame, str) and (message := json.loads(frame))["msg_type"] == "execute_reply":
            return message["content"]


def _report(stage: str, hub: psutil.Process, names: list[str]) -> None:
    """RSS counts shared libraries once for each process; PSS shares them out."""
    if sys.platform != "linux":
        sys.exit("Only Linux measures PSS.")
    servers = [each for each in hub.children() if each.environ().get("JUPYTERHUB_USER") in names]
    sizes = [
        [process.memory_full_info() for process in (server, *server.children(recursive=True))]
        for server in servers
    ]
    rss = median(sum(size.rss for size in own) for own in sizes) / 1e6
    pss = median(sum(size.pss for size in own) for own in sizes) / 1e6
    shared = sum(each.memory_info().rss for each in (hub, *hub.children()) if each not in servers)
    print(f"{stage}: {rss:.0f} MB RSS, {pss:.0f} MB PSS each; hub and proxy {shared / 1e6:.0f} MB")


def _wait_until(ready: Callable[[], object]) -> None:
    deadline = time.monotonic() + 240
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if ready():
                return
        time.sleep(0.5)
    raise TimeoutError("The hub, or a learner's server, did not start. Its log is above.")


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 6))
