"""What each release promised still holds: its names, and everything that it stored."""

import asyncio
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from functools import reduce
from importlib import import_module

import nbformat
import pytest
from nbclient import NotebookClient

from scripts.hold_release import RELEASES, parameters
from shoplab import hint, predict
from shoplab.agent_files import load_agents
from shoplab.cli import main
from shoplab.models import PolicyModel
from shoplab.progress import read_folder, stored_verdicts

PROMISES = {path.stem: json.loads(path.read_bytes()) for path in sorted(RELEASES.glob("*.json"))}
CHECK = re.compile(r'^check\(\s*"(\w+)"', re.MULTILINE)
each_release = pytest.mark.parametrize("release", PROMISES)


@pytest.fixture
def copy(release, tmp_path):
    """The working copy that the release wrote."""
    # Debian 12's Python, 3.11.2, has no `filter` for tarfile. The archive is our own.
    shutil.unpack_archive(RELEASES / f"{release}.tar.xz", tmp_path)
    return tmp_path / "my_lessons"


def broken(then, now):
    """Why a call that fitted the parameters `then` would not fit those of `now`."""
    today = {name: (kind, default) for name, kind, default in now}
    in_place = [each[0] for each in then if each[1].startswith("POSITIONAL")]
    if [each[0] for each in now[: len(in_place)]] != in_place:
        yield f"{in_place} no longer come first"
    for name, kind, default in then:
        new_kind, new_default = today.pop(name, ("gone", ""))
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD") or (default and new_default != default):
            yield f"{name} was {kind} {default}, and is {new_kind} {new_default}"
    for name, (kind, default) in today.items():
        if not default and not kind.startswith("VAR"):
            yield f"{name} is new, and has no default"


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (lambda a, b=1, *, c=2, d=3: None, True),
        (lambda a=0, b=1, c=2: None, True),
        (lambda b, a, *, c=2: None, False),
        (lambda a, b=5, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, b=1: None, False),
        (lambda a, b=1, *, c=2, d: None, False),
    ],
)
def test_the_comparison_of_signatures_allows_growth_and_nothing_else(now, fits):
    assert any(broken(parameters(lambda a, b=1, *, c=2: None), parameters(now))) != fits


@pytest.mark.parametrize(
    ("release", "path"), [(name, path) for name in PROMISES for path in PROMISES[name]["modules"]]
)
def test_a_released_path_has_its_names_and_takes_the_same_calls(release, path):
    module = import_module(path)
    for name, then in PROMISES[release]["modules"][path].items():
        value = reduce(getattr, name.split("."), module)
        assert then is None or list(broken(then, parameters(value))) == [], name
        assert not inspect.ismodule(value), name


@each_release
def test_its_flags_are_still_taken(release, capsys):
    for command, flags in PROMISES[release]["flags"].items():
        with pytest.raises(SystemExit):
            main([*command.split(), "--help"])
        assert set(flags) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))


@each_release
def test_its_exercises_and_predictions_keep_their_names(release):
    assert all(hint(name).text.startswith("Hint") for name in PROMISES[release]["exercises"])
    assert all(predict(n).text.startswith("Predict") for n in PROMISES[release]["predictions"])


def test_a_run_from_the_released_path_still_displays_itself():
    run = import_module("shoplab.runs").record(str.upper, "a17")
    assert "A17" in repr(run) and "A17" in run._repr_html_()


@each_release
def test_its_working_copy_upgrades_with_its_verdicts_and_the_learners_files(copy, capsys):
    theirs = ["00_start_here.ipynb", "second_try.ipynb", "my_desk.py", "my_desk.sqlite"]
    before = [(copy / name).read_bytes() for name in theirs]
    assert main(["init", str(copy)]) == 0
    assert capsys.readouterr().err == ""
    assert [(copy / name).read_bytes() for name in theirs] == before
    progress = read_folder(copy)
    assert (progress.status("two_refunds"), progress.problems) == ("passed", ())
    assert (progress.next.name, progress.next.lesson.number) == ("stock_tool", "01")
    assert read_folder(copy / "second_try.ipynb").status("two_refunds") == "failed"


@each_release
def test_its_agent_file_builds_agents_that_answer(copy):
    async def answers():
        agents = await load_agents(copy / "agents.yaml")
        built = [agents.build(name, PolicyModel()) for name in agents.names]
        states = [await each.ainvoke({"messages": ["What does delivery cost?"]}) for each in built]
        return [state["messages"][-1].text for state in states]

    assert "4 euros" in asyncio.run(answers())[0]


@each_release
def test_its_saved_desk_remembers_and_pays_the_refund_that_was_waiting(copy):
    said = subprocess.check_output(
        [sys.executable, "my_desk.py"], cwd=copy, input="approve\nWhere is it?\n", text=True
    )
    assert said.startswith("The desk wants to call refund_order with {'order_id': 'A17'}.")
    assert "desk> A17 refunded." in said and "desk> A17 " in said.partition("refunded.")[2]
    assert said.endswith("Refunds paid in this run: A17\n")


@pytest.mark.slow
@pytest.mark.parametrize("number", [f"{number:02}" for number in range(1, 18)])
@each_release
def test_its_lessons_run_and_their_solutions_pass(copy, number):
    solutions = json.loads((copy.parent / "solutions.json").read_bytes())
    notebook = nbformat.read(next(copy.glob(f"{number}_*.ipynb")), as_version=4)
    expected, cells = [], []
    for cell in notebook.cells:
        cells.append(cell)
        if "exercise" in cell.metadata.get("tags", []):
            names = CHECK.findall(cell.source)
            solved = solutions[names[-1]] + cell.source[CHECK.search(cell.source).start() :]
            cells.append(nbformat.v4.new_code_cell(solved))
            expected += [(name, status) for status in ("not_started", "passed") for name in names]
    notebook.cells = cells
    NotebookClient(notebook, timeout=600).execute(cwd=copy, env=dict(os.environ))
    assert [(each["exercise"], each["status"]) for each in stored_verdicts(notebook)] == expected
