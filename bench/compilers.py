"""Runs the two compilers from the outside, and measures them."""

from __future__ import annotations

import hashlib
import json
import os
import resource
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bench.judges import Code, Failed, describe, run
from bench.suites import Module

EMPTY_KERNEL = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n'


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Sample:
    cost: Cost
    code: Code
    binary: Path


def usage_of(argv: list[str]) -> resource.struct_rusage:
    _, status, usage = os.wait4(os.posix_spawnp(argv[0], argv, os.environ), 0)
    if status:
        raise Failed(f"{' '.join(argv)}: status {os.waitstatus_to_exitcode(status)}")
    return usage


def least_cost(argv: list[str], runs: int) -> Cost:
    """The least CPU time over the runs, all threads added up, and that run's peak memory."""
    usages = (usage_of(argv) for _ in range(runs))
    samples = [Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024) for usage in usages]
    return min(samples, key=lambda sample: sample.seconds)


@dataclass
class Compiler:
    """llc is timed up to an object file; Comber goes on to a loadable code object."""

    name: str
    program: list[str]
    binary_kind: str
    work: Path
    runs: int
    cache: Path | None = None
    runs_opt: bool = False
    """`opt -O3` goes first, and counts in the cost."""

    def command(self, module: Module, kind: str, output: Path) -> list[str]:
        flags = ["-O3", f"-mcpu={module.cpu}", f"-filetype={kind}", *module.flags]
        return [*self.program, *flags, str(module.path), "-o", str(output)]

    def compile(self, module: Module, kind: str) -> Path:
        output = self.work / f"{self.name}.{kind}"
        run(*self.command(module, kind, output))
        return output

    def cost(self, module: Module, runs: int | None = None, output: Path | None = None) -> Cost:
        first = Cost(0, 0)
        if self.runs_opt:
            optimised = self.work / "optimised.bc"
            flags = ["-O3", f"-mcpu={module.cpu}", "-amdgpu-internalize-symbols"]
            first = least_cost(["opt-22", *flags, str(module.path), "-o", str(optimised)], runs or self.runs)
            module = replace(module, path=optimised)
        last = least_cost(self.command(module, self.binary_kind, output or self.work / "timed"), runs or self.runs)
        return Cost(first.seconds + last.seconds, max(first.mebibytes, last.mebibytes))

    def instructions(self, module: Module) -> int:
        """How many the host executes, as Valgrind counts them. Other work on the machine does not change that."""
        counts, program = self.work / "counts", self.work / f"{self.name}.stripped"
        if not program.exists():  # Valgrind 3.19 cannot read clang's DWARF 5.
            run("llvm-objcopy-22", "--strip-debug", self.program[0], program)
        run("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}", program,
            *self.command(module, self.binary_kind, self.work / "timed")[1:])
        return int(counts.read_text().rpartition("summary:")[2])

    def wall_times(self, module: Module, thread_counts: tuple[int, ...]) -> list[tuple[float, ...]]:
        """Those of all runs, for each number of threads. The runs alternate, so that noise falls on all alike."""
        def measure(count: int) -> float:
            start = time.perf_counter()
            usage_of([*self.command(module, self.binary_kind, self.work / "timed"), f"-j{count}"])
            return time.perf_counter() - start

        rounds = [[measure(count) for count in thread_counts] for _ in range(self.runs)]
        return list(zip(*rounds))

    def start_up(self, cpu: str) -> float:
        (self.work / "empty.ll").write_text(EMPTY_KERNEL)
        return self.cost(Module(self.work / "empty.ll", cpu), 7).seconds

    def sample(self, module: Module) -> Sample:
        """With a cache, a module is measured once and its output kept."""
        settings = repr((module.cpu, module.flags, self.runs_opt))
        key = hashlib.sha256(module.path.read_bytes() + settings.encode()).hexdigest()[:24]
        binary = self.cache / f"{key}.o" if self.cache else self.work / f"{self.name}.bin"
        record = binary.with_suffix(".json")
        if self.cache and record.exists():
            cost, code = json.loads(record.read_text())
            return Sample(Cost(**cost), Code(**code), binary)
        binary.parent.mkdir(parents=True, exist_ok=True)
        cost = self.cost(module, output=binary)
        code = describe(binary, module.cpu)
        record.write_text(json.dumps([asdict(cost), asdict(code)]))
        return Sample(cost, code, binary)
