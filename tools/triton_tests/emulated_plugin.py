"""The pytest plug-in with which Triton's tests run on the emulator. It writes a line of JSON for each test."""

import hashlib
import json
import os
import re
import signal
from collections import defaultdict
from pathlib import Path
from typing import Any

SETTINGS = json.loads(os.environ["COMBER_TRITON_TESTS"])
CPU_SECONDS = 30
TOO_LARGE = {"test_load_store_same_ptr"}  # A thousand launches of 65,536 workgroups.


def pytest_configure(config: Any) -> None:
    import comber.triton

    comber.triton.install(emulate=SETTINGS["chip"], compiler=SETTINGS["compiler"], optimiser=SETTINGS["optimiser"],
                          verify=SETTINGS["compiler"] == "comber")


def _name(node_id: str) -> str:
    return node_id.partition("::")[2]


def _sample(names: list[str]) -> set[str]:
    """A few of each function's cases, since a handful of functions have most of them. Every run takes the same."""
    cases = defaultdict(list)
    for name in sorted(names, key=lambda name: hashlib.sha256(f"{SETTINGS['seed']} {name}".encode()).digest()):
        cases[name.partition("[")[0]].append(name)
    return {name for each in cases.values() for name in each[:SETTINGS["most"]]}


def pytest_collection_modifyitems(items: list[Any]) -> None:
    only, done = (set(json.loads(Path(SETTINGS[key]).read_text())) for key in ("only", "done"))
    wanted = (only or _sample([_name(item.nodeid) for item in items])) - done - TOO_LARGE
    items[:] = [item for item in items if _name(item.nodeid) in wanted]


def _note(node_id: str, **fields: str) -> None:
    with open(SETTINGS["log"], "a") as log:
        print(json.dumps({"test": _name(node_id), **fields}), file=log)


def pytest_runtest_logstart(nodeid: str) -> None:
    _note(nodeid, outcome="failed", cause=f"the process ended, or used more than {CPU_SECONDS} s for this test")
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)


def pytest_runtest_logreport(report: Any) -> None:
    if report.when != "call" and report.passed:
        return
    crash = getattr(report.longrepr, "reprcrash", None)
    cause = crash.message if crash else report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    _note(report.nodeid, outcome=report.outcome, cause=re.sub(r"\s+", " ", cause)[:600])


def pytest_warning_recorded(warning_message: Any, nodeid: str) -> None:
    if warning_message.category.__name__ == "LaunchWarning":
        _note(nodeid, warning=str(warning_message.message).partition("\n")[0])
