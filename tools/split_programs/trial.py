"""Builds a program with each compiler on each side, links it with lld, and runs it on the emulator."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import numpy as np

from tools.split_programs.program import GROUP_SIZE, GROUPS, Program

PAIRS = (("llc", "comber"), ("comber", "llc"), ("comber", "comber"))


def _failure(*argv: str | Path) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    return "" if done.returncode == 0 else f"{Path(argv[0]).name}: {(done.stderr + done.stdout)[:600]}"


def try_program(comber: Path, seed: int, chip: str, folder: Path) -> list[str] | None:
    """Gives what went wrong, or None if llc alone gets the program wrong."""
    program = Program(seed, chip)
    np.save(folder / "want.npy", np.array(program.results(), np.uint32))
    np.save(folder / "zeros.npy", np.zeros(len(program.results()), np.uint32))
    (folder / "launch.json").write_text(json.dumps({
        "module": "comber0.ll", "kernel": "test", "groups": GROUPS, "group_size": GROUP_SIZE,
        "args": [{"buffer": "zeros.npy", "expect": "want.npy"}]}))

    def build(compiler: str, side: int) -> str:
        source = folder / f"{compiler}{side}.ll"
        source.write_text(program.module(side, compiler == "llc"))
        command: list[str | Path] = ["llc-22"] if compiler == "llc" else [comber, "compile", "--verify"]
        level = "-O0" if compiler == "comber" and seed % 4 == 0 else "-O2"
        return _failure(*command, level, f"-mcpu={chip}", "-filetype=obj", source, "-o", source.with_suffix(".o"))

    def link_and_run(first: str, second: str) -> str:
        code = folder / f"{first}_{second}.hsaco"
        failure = (_failure("ld.lld-22", "-shared", folder / f"{first}0.o", folder / f"{second}1.o", "-o", code)
                   or _failure(comber, "run", "-q", "--code", code, folder / "launch.json"))
        return failure and f"{first} with {second}: {failure}"

    if refusals := [failure for side in (0, 1) if (failure := build("comber", side))]:
        return refusals
    if build("llc", 0) or build("llc", 1):
        return None
    failures = [failure for pair in PAIRS if (failure := link_and_run(*pair))]
    if failures and not failures[-1].startswith("comber with comber") and link_and_run("llc", "llc"):
        return None
    return failures
