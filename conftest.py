"""Here, not in tests/, so that it also covers a run of the notebooks alone."""

import re
from importlib.util import find_spec

import pytest

from scripts.offline import go_offline

go_offline()

ON_REQUEST = {"slow", "install", "dev", "browser", "live_model"}
NEED_THE_DEV_TOOLS = {"dev", "browser"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    asked_for = set(re.findall(r"\w+", config.option.markexpr))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
        for mark in (marks_of(item) & ON_REQUEST) - asked_for:
            item.add_marker(pytest.mark.skip(reason=f"choose it with -m {mark}"))


def pytest_runtest_setup(item):
    if marks_of(item) & NEED_THE_DEV_TOOLS and not find_spec("playwright"):
        pytest.fail("This needs the tools in .venv-dev. See CONTRIBUTING.md.", pytrace=False)


def marks_of(item):
    return {mark.name for mark in item.iter_markers()}


def group_of(item):
    """What runs in one process: a notebook's cells, or all tests that share a run of a lesson."""
    if item.get_closest_marker("browser"):
        return "browser"  # One JupyterLab and one Chromium at a time.
    lesson = re.search(r"lesson\d\d[a-z]?\b", item.nodeid)
    return lesson[0] if lesson else item.path.name
