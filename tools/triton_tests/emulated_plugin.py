"""The pytest plug-in with which Triton's tests run on the emulator. It writes a line of JSON for each test."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

SETTINGS = json.loads(os.environ["COMBER_TRITON_TESTS"])


def pytest_configure(config: Any) -> None:
    import comber.triton

    comber.triton.install(emulate=SETTINGS["chip"], compiler=SETTINGS["compiler"],
                          verify=SETTINGS["compiler"] == "comber")


def _name(node_id: str) -> str:
    return node_id.partition("::")[2]


def _number(name: str) -> int:
    """The same on every run, and unrelated to the test's parameters."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4])


def pytest_collection_modifyitems(items: list[Any]) -> None:
    only, done = (set(json.loads(Path(SETTINGS[key]).read_text())) for key in ("only", "done"))
    names = [_name(item.nodeid) for item in items]
    items[:] = [item for item, name in zip(items, names) if name not in done and
                (name in only if only else (_number(name) + SETTINGS["shift"]) % SETTINGS["every"] == 0)]


def _note(node_id: str, **fields: str) -> None:
    with open(SETTINGS["log"], "a") as log:
        print(json.dumps({"test": _name(node_id), **fields}), file=log)


def pytest_runtest_logstart(nodeid: str) -> None:
    _note(nodeid, outcome="failed", cause="the process ended")


def pytest_runtest_logreport(report: Any) -> None:
    if report.when != "call" and report.passed:
        return
    crash = getattr(report.longrepr, "reprcrash", None)
    cause = crash.message if crash else report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    _note(report.nodeid, outcome=report.outcome, cause=re.sub(r"\s+", " ", cause)[:600])


def pytest_warning_recorded(warning_message: Any, nodeid: str) -> None:
    if warning_message.category.__name__ == "LaunchWarning":
        _note(nodeid, warning=str(warning_message.message))
