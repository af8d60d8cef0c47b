"""Try a learner's answer so that nothing it does takes the kernel with it."""

import faulthandler
import linecache
import os
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from shoplab.runs._deadline import within
from shoplab.runs._failures import Stopped, is_learners

MEGABYTES = 500
# What can spend minutes in one step of C, during which no other thread runs, nor does Interrupt.
_CAN_FREEZE = re.compile(r"\bre\.|\b(?:from|import) re\b|\bitertools\b|\w\s*\*\*\s*\w")


def guarded(work: Callable[[], Any], seconds: float, cell: str) -> Any:
    """What `work()` returns. `cell` is the source of the answer that it tries."""
    names = vars(sys.modules["__main__"])
    # IPython's own `exit` returns, and then shuts the kernel down.
    kept = {name: names[name] for name in ("exit", "quit") if callable(names.get(name))}
    names.update(dict.fromkeys(kept, sys.exit))
    try:
        if _CAN_FREEZE.search(cell):
            _rehearse(work, seconds)
        return within(seconds, work, megabytes=MEGABYTES)
    finally:
        names.update(kept)


def _rehearse(work: Callable[[], Any], seconds: float) -> None:
    """Run `work` in a copy of this process, which can be killed, and raise if that freezes."""
    if sys.platform == "win32":  # It has no fork.
        return
    reading, writing = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # Python warns that the copy may wait on another thread's lock. That is a time-out there.
        if not (copy := os.fork()):
            _as_the_copy(work, seconds, writing)
    os.close(writing)
    try:
        with open(reading, encoding="utf-8", errors="replace") as pipe:
            stacks = pipe.read()
    finally:
        os.kill(copy, signal.SIGKILL)
        os.waitpid(copy, 0)
    if stacks:
        raise Stopped(
            f"Stopped after {seconds:g} seconds, all spent in one step. A regular expression with"
            " one repeat inside another, such as `(a+)+`, can take years.",
            _learners_line(stacks),
        )


def _as_the_copy(work: Callable[[], Any], seconds: float, report: int) -> NoReturn:
    def put_off_the_alarm() -> None:
        while True:
            faulthandler.dump_traceback_later(seconds, exit=True, file=report)
            time.sleep(0.1)

    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        faulthandler.dump_traceback_later(seconds, exit=True, file=report)
        threading.Thread(target=put_off_the_alarm, daemon=True).start()
        within(seconds, work, megabytes=MEGABYTES)
    finally:
        os._exit(0)


def _learners_line(stacks: str) -> str:
    for file, number, function in re.findall(r'File "(.+)", line (\d+) in (.+)', stacks):
        if is_learners(file):
            return f"line {number}, in {function}: {linecache.getline(file, int(number)).strip()}"
    return ""
