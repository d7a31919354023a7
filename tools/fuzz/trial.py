"""Compiles programs, runs them on the interpreter and the emulator, and compares them with the host."""
import json
import random
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..chips import chips as all_chips, families
from .generate import LANES_MEET, Machine
from .host import Host, inputs
from .program import Program, to_ir

CHIPS = tuple(families())
# LLVM's passes make the input look like a front end's. Only the last may change which lanes meet.
PIPELINES = ("verify", "mem2reg", "mem2reg", "sroa,early-cse,instcombine<no-verify-fixpoint>", "default<O2>")
HEADING = 'target triple = "amdgcn-amd-amdhsa"\n'
KEEP_SLOTS = "-disable-promote-alloca-to-vector"  # That pass of LLVM's breaks on integers of odd widths.
TIME_LIMIT = 120
STEP_LIMIT = 5_000_000


def random_flags(rng: random.Random) -> tuple[str, ...]:
    flags = [rng.choice(("-O3", "-O3", "-O3", "-O1", "-O0"))]
    if rng.random() < 0.6:
        flags.append(f"--stress-vgprs={rng.choice((4, 8, 12, 16, 24))}")
    if rng.random() < 0.6:
        flags.append(f"--stress-sgprs={rng.choice((8, 12, 16, 24, 32))}")
    if rng.random() < 0.3:
        flags.append("--reader=llvm")
    if rng.random() < 0.5:
        flags.append("--sched-direction=" + rng.choice(("top-down", "bottom-up", "bidirectional")))
    return tuple(flags)


@dataclass(frozen=True)
class Setting:
    """How a batch of programs is compiled."""
    chip: str
    wave_size: int
    pipeline: str
    flags: tuple[str, ...]
    attributes: tuple[str, ...] = ()

    @staticmethod
    def choose(seed: int, chips: list[str]) -> list["Setting"]:
        """Settings that differ only in Comber's flags, and so share the costly part of a trial. The first has none."""
        rng = random.Random(f"setting {seed}")
        chip = chips[int(rng.random() * len(chips))]
        sizes = [size for size in (32, 32, 64) if size in all_chips()[chip].wave_sizes]
        wave_size, pipeline = rng.choice(sizes), rng.choice(PIPELINES)
        attributes = rng.choice(((), (), ("-xnack",) if chip.startswith("gfx9") else ("+cumode",)))
        return [Setting(chip, wave_size, pipeline, flags, attributes)
                for flags in ((), random_flags(rng), random_flags(rng))]

    @property
    def machine(self) -> Machine:
        descriptor_flags = 0x27000 if self.chip.startswith("gfx9") else 0 if self.chip == "gfx1250" else 0x31027000
        wmma_dwords = {"gfx1100": 4, "gfx1151": 4, "gfx1201": 2}.get(all_chips()[self.chip].family, 0)
        return Machine(self.wave_size, descriptor_flags, wmma_dwords if self.wave_size == 32 else 0)

    @property
    def missing_features(self) -> frozenset[str]:
        facts = all_chips()[self.chip]
        missing = {"matrix": facts.generation != 9 or facts.family == "gfx900", "transfers": facts.generation > 10}
        missing["matrix-in-branch"] = missing["matrix"] and not self.machine.wmma_dwords
        missing["denormals"] = self.pipeline not in PIPELINES[:3]  # LLVM folds `x * 1` in any mode.
        missing |= dict.fromkeys(LANES_MEET, self.pipeline == PIPELINES[-1])
        return frozenset(feature for feature, is_missing in missing.items() if is_missing)

    @property
    def level(self) -> str:
        return next((flag for flag in self.flags if flag.startswith("-O")), "-O3")

    @property
    def target(self) -> list[str]:
        wide = self.wave_size == 64 and not self.chip.startswith("gfx9")
        attributes = ["+wavefrontsize64"] * wide + list(self.attributes)
        return [f"-mcpu={self.chip}"] + (["-mattr=" + ",".join(attributes)] if attributes else [])


@dataclass(frozen=True)
class Failure:
    stage: str  # "compile" or "run"
    message: str

    @property
    def kind(self) -> str:
        """The message without what changes from one program to the next."""
        text = re.sub(r"^.*?(error|FAIL\w*):? |`.*?`|in (function|kernel) '[^']*':? ?|\S*k\d+\S*|"
                      r" in b\d+ of .*?\):", "", self.message)
        return f"{self.stage}: " + re.sub(r"0x[0-9a-f]+|(?<![\w:])[-%]?[a-z]{0,2}\[?\d[\d:]*\]?", "N", text)[:70]


def _tool(*arguments: str | Path) -> tuple[bool, str]:
    try:
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=TIME_LIMIT, check=False)
    except subprocess.TimeoutExpired:
        return False, "error: out of time"
    crash = f"error: signal {-done.returncode}" if done.returncode < 0 else ""
    return done.returncode == 0, done.stderr + done.stdout + crash


class Trial:
    """Runs batches in `folder`. With `use_llc`, llc's code tests the generator and the emulator instead."""

    def __init__(self, comber: Path, folder: Path, use_llc: bool = False) -> None:
        self.comber, self.use_llc = comber, use_llc
        self.case = folder / "case"
        self.host = Host(folder)
        self.written: tuple[str, Setting] | None = None
        self.has_launches = False
        self.interpreted_levels: set[str] = set()

    def write_module(self, ir: str, setting: Setting) -> Path:
        shutil.rmtree(self.case, ignore_errors=True)
        self.case.mkdir()
        module = self.case / "module.ll"
        subprocess.run(["opt-22", "-S", f"-passes={setting.pipeline}", *setting.target, KEEP_SLOTS, "-o", module],
                       input=HEADING + ir, text=True, check=True)
        return module

    def write_launches(self, programs: list[Program], ir: str, setting: Setting) -> None:
        given = [inputs(program) for program in programs]
        results = self.host.run(programs, given, ir, setting.wave_size)
        for program, (data, output, scalar), expected in zip(programs, given, results):
            for suffix, array in (("in", data), ("out", output), ("want", expected)):
                np.save(self.case / f"{program.name}.{suffix}.npy", array.view(np.uint32))
            arguments = [{"buffer": f"{program.name}.in.npy"},
                         {"buffer": f"{program.name}.out.npy", "expect": f"{program.name}.want.npy"}, {"i32": scalar}]
            launch = {"module": "module.ll", "kernel": program.name, "groups": [program.groups, 1, 1],
                      "group_size": [program.group_size, 1, 1], "args": arguments}
            (self.case / f"{program.name}.json").write_text(json.dumps(launch))

    def compile(self, module: Path, setting: Setting) -> tuple[bool, str]:
        code = self.case / "module.hsaco"
        if not self.use_llc:
            assembly = code.with_suffix(".s")
            passed, log = _tool(self.comber, "compile", *setting.target, *setting.flags, "--verify", module, "-o", code,
                                "--save-assembly", assembly)
            return self.assemble(assembly, setting) if passed else (passed, log)
        passed, log = _tool("llc-22", *setting.target, KEEP_SLOTS, "-filetype=obj", module, "-o",
                            code.with_suffix(".o"))
        return _tool("ld.lld-22", "-shared", code.with_suffix(".o"), "-o", code) if passed else (passed, log)

    def assemble(self, assembly: Path, setting: Setting) -> tuple[bool, str]:
        """LLVM's assembler knows limits on operands that Comber and its emulator might both have missed."""
        passed, log = _tool("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", *setting.target, "-filetype=null", assembly)
        return passed, re.sub(r"\n\s*(.*)", r" In `\1`", log, count=1)

    def run(self, programs: list[Program], setting: Setting, compile_only: bool = False) -> dict[str, Failure]:
        """The failures, by program name."""
        return self.run_module(programs, "".join(map(to_ir, programs)), setting, compile_only)

    def run_module(self, programs: list[Program], ir: str, setting: Setting,
                   compile_only: bool = False) -> dict[str, Failure]:
        """Likewise, for a caller that has the programs' IR."""
        if self.written != (wanted := (ir, replace(setting, flags=()))):
            self.write_module(ir, setting)
            self.written, self.has_launches, self.interpreted_levels = wanted, False, set()
        passed, log = self.compile(self.case / "module.ll", setting)
        if not passed:
            return self.blame(programs, setting, log)
        if compile_only:
            return {}
        if not self.has_launches:
            self.write_launches(programs, ir, setting)
            self.has_launches = True
        # The other flags are for the machine IR, so a level that has passed the interpreter is only emulated.
        if setting.level in self.interpreted_levels and not self.launch(programs, setting, interpret=False):
            return {}
        failures = self.launch(programs, setting, interpret=not self.use_llc)
        if not failures:
            self.interpreted_levels.add(setting.level)
        return failures

    def launch(self, programs: list[Program], setting: Setting, interpret: bool) -> dict[str, Failure]:
        flags = ["--interpret", *setting.target, *setting.flags] if interpret else []
        passed, log = _tool(self.comber, "run", f"--step-limit={STEP_LIMIT}", *flags,
                            "--code", self.case / "module.hsaco", self.case)
        if passed:
            return {}
        messages = re.findall(r"(k\d+)\.json\S* (error: .*)", log)
        failures = {name: Failure("run", message) for name, message in reversed(messages)}
        return failures or {program.name: Failure("run", log.strip()) for program in programs}

    def blame(self, programs: list[Program], setting: Setting, log: str) -> dict[str, Failure]:
        """One kernel that does not compile must not hide the others."""
        line = next((line for line in log.splitlines() if "error" in line.lower()), log.strip())
        named = [program for program in programs if re.search(rf"\b{program.name}\b", line)]
        if len(programs) == 1:
            return {programs[0].name: Failure("compile", line)}
        if len(named) == 1:
            rest = [program for program in programs if program is not named[0]]
            return {named[0].name: Failure("compile", line)} | self.run(rest, setting)
        half = len(programs) // 2
        return self.run(programs[:half], setting) | self.run(programs[half:], setting)
