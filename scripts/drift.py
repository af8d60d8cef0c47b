"""Run the lessons against the newest libraries that pyproject.toml allows, and say what drifted.

    python -m scripts.drift [PATH ...]

The paths go to pytest; the default is notebooks. A recommended model that the newest SDKs say is
being retired has drifted too. The exit status is 0 if all passed, 1 if something drifted, and 2
if the run could not be made. The lock and .venv are left alone.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from scripts.fresh import ROOT, apart, program


def main(paths: list[str]) -> int:
    if {"-h", "--help"} & set(paths):
        print(__doc__)
        return 0
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        try:
            python = _install_newest(scratch / "venv")
        except subprocess.CalledProcessError:
            print("The newest libraries could not be installed; the reason is above.")
            return 2
        installed = installed_in(python)
        results = scratch / "results.xml"
        options = ["-q", "-p", "no:cacheprovider", f"--junitxml={results}"]
        command = [python, "-m", "pytest", *options, *(paths or ["notebooks"])]
        status = subprocess.call(command, cwd=ROOT, env=apart(scratch))
        drifted = list(failures(results.read_text("utf-8"))) if results.exists() else []
        notices = [python, "-m", "scripts.retirements"]
        retired = subprocess.check_output(notices, cwd=ROOT, text=True).splitlines()

    moved = list(changes((ROOT / "requirements.txt").read_text("utf-8"), installed))
    print("\nDifferent from the lock:", *(moved or ["nothing"]), sep="\n  ")
    if status and not drifted:
        print("pytest could not run; the reason is above.")
        return 2
    drifted += retired
    print("Drifted:", *(drifted or ["nothing"]), sep="\n  ")
    return 1 if drifted else 0


def installed_in(python: str) -> dict[str, str]:
    listing = subprocess.check_output([python, "-I", "-m", "pip", "list", "--format=json"])
    return {package["name"]: package["version"] for package in json.loads(listing)}


def changes(lock: str, installed: Mapping[str, str]) -> Iterator[str]:
    pins = re.findall(r"^([\w.-]+)==(\S+)", lock, re.MULTILINE)
    for name, version in sorted(installed.items()):
        locked = [pin for pinned, pin in pins if _canonical(pinned) == _canonical(name)]
        if version not in locked and name not in ("shoplab", "pip", "setuptools", "uv"):
            yield f"{name} {locked[-1] if locked else '(new)'} -> {version}"


def failures(junit: str) -> Iterator[str]:
    failed: dict[str, list[str]] = {}
    for case in ElementTree.fromstring(junit).iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            failed.setdefault(case.get("classname", ""), []).append(case.get("name", ""))
    for file, cases in failed.items():
        yield f"{file or 'could not be loaded'}: {', '.join(cases)}"


def _install_newest(environment: Path) -> str:
    python = program(environment, "python")
    uv = [python, "-m", "uv", "pip"]
    for command in (
        [sys.executable, "-m", "venv", str(environment)],
        [python, "-m", "pip", "install", "--quiet", "uv"],
        [*uv, "install", "--quiet", "--python", python, "--upgrade", "-e", ".[test]"],
    ):
        subprocess.run(command, cwd=ROOT, check=True)
    return python


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
