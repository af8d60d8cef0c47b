"""What LangChain's own suite makes of the stand-ins is what docs/testing.md says."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.dev
def test_the_stand_ins_score_what_the_manual_says(tmp_path):
    # In a process of its own, as the suite needs plugins that the project's settings turn off.
    results = tmp_path / "results.xml"
    options = "-o addopts= --noconftest -p no:cacheprovider --asyncio-mode=auto --tb=line -q"
    options += " --benchmark-disable --allow-hosts=127.0.0.1 --allow-unix-socket"
    command = [sys.executable, "-m", "pytest", *options.split(), f"--junitxml={results}"]
    done = subprocess.run([*command, "tests/standard/suite.py"], cwd=ROOT, capture_output=True)
    assert results.exists(), done.stderr.decode()

    counts = Counter(
        (re.sub(r".*\.Test|Unit|Integration", "", case.get("classname")), outcome(case))
        for case in ElementTree.parse(results).iter("testcase")
    )
    manual = (ROOT / "docs/testing.md").read_text("utf-8")
    for model in ("ScriptedModel", "ShopModel"):
        passed, failed, skipped = (counts[model, kind] for kind in ("passed", "failed", "skipped"))
        row = f"| `{model}` | {passed} of {passed + failed} | {skipped} |"
        assert row in manual, done.stdout.decode()


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
