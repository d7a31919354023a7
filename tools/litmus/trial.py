"""Builds the litmus tests for one target, and runs them or their mutants."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tools.chips import PROGRAM, chips, families
from tools.litmus.kernels import Test, tests
from tools.litmus.mutants import CACHE_OPERATION, Mutant, mutants

COMPILERS = ("comber", "llc")


@dataclass(frozen=True)
class Target:
    chip: str
    mode: str = ""  # "cumode" or "tgsplit"

    def __str__(self) -> str:
        return f"{self.chip}+{self.mode}" if self.mode else self.chip

    def tests(self) -> list[Test]:
        return list(tests(with_lds=self.mode != "tgsplit"))


def targets() -> list[Target]:
    """Each family, and each other way in which one places a workgroup's waves."""
    found = [Target(chip) for chip in families()]
    found += [Target(chip, "cumode") for chip in families() if len(chips()[chip].wave_sizes) == 2]
    return found + [Target("gfx90a", "tgsplit"), Target("gfx942", "tgsplit")]


@dataclass(frozen=True)
class Outcome:
    passed: bool
    messages: str

    @property
    def breaks_register_rule(self) -> bool:
        """A wait that also guards a register is missed without any model of memory."""
        return "has written it: a wait" in self.messages


def output_of(*words: str | Path, given: str = "") -> str:
    done = subprocess.run(words, input=given, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, words))}: {done.stderr}")
    return done.stdout


def compile_test(test: Test, target: Target, compiler: str) -> str:
    flags = [f"-mcpu={target.chip}", *([f"-mattr=+{target.mode}"] if target.mode else []), "-", "-o", "-"]
    command: list[str | Path] = ["llc-22"] if compiler == "llc" else [PROGRAM.with_name("comber-llc")]
    return output_of(*command, *flags, given=test.module())


def run_all(cases: Iterable[tuple[Test, str]], target: Target, folder: Path) -> list[Outcome]:
    """Runs each test with the assembly that is given for it. `folder` must not exist."""
    folder.mkdir(parents=True)
    stems = []
    for number, (test, assembly) in enumerate(cases):
        stems.append(f"{number:04}_{test.name}")
        test.write_launch(folder, stems[-1])
        source = folder / f"{stems[-1]}.s"
        source.write_text(assembly)
        output_of(PROGRAM, "as", f"-mcpu={target.chip}", source, "-o", source.with_suffix(".hsaco"))
    done = subprocess.run([PROGRAM, "run", "--step-limit=5000000", "--code-dir", folder, folder], capture_output=True,
                          text=True, check=False)
    passed = set(re.findall(r"^PASS .*/(\w+)\.json", done.stdout, re.M))
    lines = done.stderr.splitlines()
    return [Outcome(stem in passed, "\n".join(line for line in lines if f"/{stem}." in line)) for stem in stems]


def end_of_setup(lines: list[str], target: Target) -> int:
    """The line of the barrier after which LDS is clear, or of its invalidation where the waves may be apart."""
    is_apart = len(chips()[target.chip].wave_sizes) == 2 and target.mode != "cumode"
    last = CACHE_OPERATION if is_apart else re.compile(r"\s*s_barrier")
    return next(number for number, line in enumerate(lines) if last.match(line))


def is_needed(mutant: Mutant, test: Test, target: Target, assembly: str) -> bool:
    """Compilers order all memory at each atomic. These rules leave out what a test has no use for."""
    setting = test.setting
    if setting.flag_in_lds and (setting.data_in_lds or "DATA" not in test.pattern.body):
        return False  # A wave's LDS accesses stay in order.
    if (setting.flag_in_lds or setting.data_in_lds) and mutant.line <= end_of_setup(assembly.splitlines(), target):
        return False
    if mutant.removed == "sc0" and not target.mode:
        return False  # The waves share the cache that it would bypass.
    serves_data = CACHE_OPERATION.match(mutant.instruction) is not None
    if setting.data_in_lds:
        return not serves_data and mutant.removed not in ("load", "store")
    awaits_write_back = mutant.kind == "wait" and "_store" in mutant.instruction
    return "DATA" in test.pattern.body or not (serves_data or awaits_write_back)


def needed_mutants(cases: Iterable[tuple[Test, str]], target: Target) -> list[tuple[Test, Mutant]]:
    """The host is no party, so a test of system scope needs only what one of agent scope does, and is left out."""
    counts_stores = chips()[target.chip].generation >= 10
    return [(test, mutant) for test, assembly in cases if test.setting.scope != "system"
            for mutant in mutants(assembly, counts_stores) if is_needed(mutant, test, target, assembly)]
