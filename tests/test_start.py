"""What start.py decides, with its installers replaced. test_install.py runs the real ones."""

import ast
import os
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest

import start


class Machine:
    """Notes the steps that start.py takes, and fails or is interrupted at chosen ones."""

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.failing, self.interrupted_at = set(), None
        monkeypatch.setattr(start, "succeeds", self.succeeds)
        monkeypatch.setattr(start, "hand_over", self.hand_over)
        monkeypatch.setattr(os, "environ", {})

    def move_to(self, root):
        self.root = root
        self.monkeypatch.chdir(root.parent)
        paths = {"ROOT": "", "VENV": ".venv", "PYTHON": ".venv/python", "STAMP": ".venv/stamp"}
        for name, path in paths.items():
            self.monkeypatch.setattr(start, name, str(root / path))

    def start(self, *arguments):
        self.steps = []
        start.main(list(arguments))
        return self.steps

    def succeeds(self, python, flag, step, *rest):
        if flag == "-c" or step == "compileall":
            return "version_info" in step
        step = "fetch uv" if start.UV in rest else "clear" if "--clear" in rest else step
        self.steps.append(step)
        if step == self.interrupted_at:
            raise KeyboardInterrupt
        if step == "venv":
            Path(start.VENV).mkdir()
            Path(start.VENV, "pyvenv.cfg").touch()
            Path(start.PYTHON).touch()
        if "--target" in rest:
            Path(rest[rest.index("--target") + 1]).mkdir()
        return step not in self.failing

    def hand_over(self, command):
        self.handed_to = command[command.index("-m") + 1 :]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    root = tmp_path / "course"
    root.mkdir()
    for name in ("start.py", "requirements.txt", "pyproject.toml"):
        (root / name).write_bytes(b"# first")
    machine = Machine(monkeypatch)
    machine.move_to(root)
    return machine


def test_the_install_is_skipped_until_the_lock_changes(machine):
    assert machine.start() == ["venv", "fetch uv", "uv"]
    assert machine.start() == []
    (machine.root / "requirements.txt").write_bytes(b"# second")
    assert machine.start() == ["fetch uv", "uv"]


@pytest.mark.parametrize("failing", ["fetch uv", "uv"])
def test_pip_takes_over_from_uv(machine, failing):
    machine.failing = {failing}
    assert machine.start()[-2:] == [failing, "pip"]
    assert machine.start() == []


def test_a_failed_install_is_explained_and_tried_again(machine):
    machine.failing = {"uv", "pip"}
    with pytest.raises(SystemExit, match="needs the internet"):
        machine.start()
    machine.failing = set()
    assert machine.start() == ["fetch uv", "uv"]


def test_an_interrupted_install_starts_again_from_nothing(machine):
    machine.interrupted_at = "uv"
    with pytest.raises(SystemExit, match="Run the same command again"):
        machine.start()
    machine.interrupted_at = None
    assert machine.start() == ["clear", "fetch uv", "uv"]


def test_a_moved_folder_gets_a_new_environment(machine, tmp_path):
    machine.start()
    machine.move_to(machine.root.rename(tmp_path / "moved"))
    assert machine.start() == ["clear", "fetch uv", "uv"]


def test_a_python_without_venv_is_explained(machine):
    machine.failing = {"venv"}
    with pytest.raises(SystemExit, match="apt install python3-venv"):
        machine.start()


def test_further_options_are_passed_on(machine):
    machine.start("--port=9000")
    assert machine.handed_to == ["shoplab", "--port=9000"]
    assert os.environ["SHOPLAB_DIR"] == str(machine.root / "my_lessons")
    machine.start("test", "-k", "tools")
    assert machine.handed_to == ["pytest", "-n", ANY, "-k", "tools"]
    assert machine.root.samefile(".")


def test_the_sites_tools_are_installed_apart_on_first_use_and_when_their_pins_change(
    machine, monkeypatch
):
    tools, pins = machine.root / ".venv/site-tools", machine.root / "website/requirements.txt"
    monkeypatch.setattr(start, "SITE_TOOLS", str(tools))
    pins.parent.mkdir()
    pins.write_text("sphinx==1")
    machine.start()
    assert not tools.exists()
    assert str(tools) not in os.environ["PYTHONPATH"]
    machine.failing = {"pip"}
    with pytest.raises(SystemExit, match="first build needs the internet"):
        machine.start("site", "out")
    machine.failing = set()
    assert machine.start("site", "out") == ["pip"]
    assert machine.handed_to == ["website", "out"]
    assert os.environ["PYTHONPATH"].endswith(str(tools))
    assert machine.start("site", "out") == []
    pins.write_text("sphinx==2")
    assert machine.start("site", "out") == ["pip"]


def test_an_old_python_can_parse_the_file_and_is_told_what_to_do(machine, monkeypatch):
    ast.parse(Path(start.__file__).read_bytes(), feature_version=(3, 6))
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"3\.11 or newer"):
        patch.setattr(sys, "version_info", (3, 10, 13))
        machine.start()
    assert machine.steps == []


def test_the_path_is_shortened_without_touching_the_file_that_uv_linked_it_to(machine):
    packages = machine.root / start.PACKAGES.replace("*", "3")
    cached, installed = machine.root / "in-the-cache.pth", packages / "_shoplab.pth"
    cached.write_text(str(machine.root), encoding="utf-8")
    packages.mkdir(parents=True)
    installed.hardlink_to(cached)
    start.shorten_the_path()
    (line,) = installed.read_text("utf-8").splitlines()
    assert not os.path.isabs(line) and (packages / line).samefile(machine.root)
    assert cached.read_text("utf-8") == str(machine.root)
