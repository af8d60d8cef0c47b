"""GitHub's workflows run only on GitHub, so they keep to what `.ci/run` does run."""

from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
CI = (ROOT / ".ci/run").read_text("utf-8").replace('"$python"', "python").splitlines()


def steps(workflow, job):
    found = yaml.safe_load((ROOT / ".github/workflows" / workflow).read_bytes())["jobs"][job]
    return [step for step in found["steps"] if "run" in step]


def test_ci_runs_the_readmes_test_command_as_it_is_written():
    lines = (ROOT / "README.md").read_text("utf-8").splitlines()
    (command,) = [line.partition("#")[0].strip() for line in lines if "runs the tests" in line]
    assert command in CI


def test_the_tests_workflow_asks_only_for_what_ci_runs_on_the_lock_alone():
    asked = [step for step in steps("tests.yml", "test") if " test" in step["run"]]
    assert asked
    for step in asked:
        assert step == {"run": step["run"]} and step["run"] in CI


def test_the_site_workflow_installs_the_browser_and_the_tools_before_its_audit():
    first, *_, last = (step["run"] for step in steps("site.yml", "build"))
    assert first == "bash .ci/setup" and first in CI
    assert last.startswith(".venv-dev/bin/python -m tests.site_audit")
